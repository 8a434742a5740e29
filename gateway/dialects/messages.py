"""Anthropic's messages."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gateway.dialects import content
from gateway.dialects.dialect import Api
from gateway.dialects.document import Document
from gateway.dialects.fields import object_at, objects_at, text_at, value_at
from gateway.domain.additions import Insertions
from gateway.domain.errors import RequestError
from gateway.domain.prompts import Prompt, ToolCall, Utterance

_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


class Messages:
    api: Api = "messages"

    def read_prompt(self, body: dict[str, Any]) -> Prompt:
        messages = content.checked_messages(body)
        content.check_content(body.get("system"), "system")
        system = [Utterance("system", content.texts(body, "system"))] if body.get("system") else []
        blocks = (block for message in messages for block in objects_at(message, "content"))
        reasoned = any(block.get("type") in ("thinking", "redacted_thinking") for block in blocks)
        marked = content.is_marked([body], "system") or content.is_marked([*messages, *objects_at(body, "tools")])
        thinks = text_at(body, "thinking", "type") not in ("", "disabled")
        is_thread, previous = bool(body.get("thread")), _continued(body)
        return Prompt(
            model=text_at(body, "model"),
            messages=(*system, *(said for at, message in enumerate(messages) for said in _utterances(message, at))),
            tools=tuple(text_at(tool, "name") for tool in objects_at(body, "tools")),
            schema=text_at(body, "output_config", "format", "type") or text_at(body, "output_format", "type"),
            metadata=object_at(body, "metadata"),
            tool_tokens=content.tool_tokens(body),
            reply_tokens=content.whole_number(body, "max_tokens"),
            # With thinking on, this reply's own blocks will be bound to what is sent now. So will a thread.
            binds_prefix=reasoned or marked or thinks or is_thread,
            provider_keeps=bool(previous),
            follows=previous,
            provider_stores=is_thread,
        )

    def insert(self, document: Document, insertions: Insertions) -> None:
        # A thread keeps the system text that it began with, and the provider refuses another.
        if insertions.system and not _continued(document.value):
            content.extend(document, (), "system", insertions.system)
        content.extend_messages(document, insertions.after)

    def read_reply(self, body: Any) -> Utterance | None:
        is_reply = isinstance(value_at(body, "content"), list)
        return replace(_answer(body, None), id=text_at(body, "id")) if is_reply else None

    def stream_reader(self) -> "MessagesStream":
        return MessagesStream()

    def error_body(self, error: RequestError) -> dict[str, Any]:
        kind = _ERROR_TYPES.get(error.status, "invalid_request_error" if error.status < 500 else "api_error")
        return {"type": "error", "error": {"type": kind, "message": str(error)}}


class MessagesStream:
    def __init__(self) -> None:
        self.closed, self.id = False, ""
        self._finished = self._failed = False
        self._blocks: dict[str, tuple[dict[str, Any], list[str]]] = {}

    def read(self, data: bytes) -> None:
        event = content.decoded(data)
        kind, index = text_at(event, "type"), str(value_at(event, "index"))
        if kind == "content_block_start" and isinstance(block := event.get("content_block"), dict):
            self._blocks[index] = block, [text_at(block, "text")]
        elif kind == "content_block_delta" and index in self._blocks:
            self._blocks[index][1].append(text_at(event, "delta", "text") or text_at(event, "delta", "partial_json"))
        elif kind == "message_start":
            self.id = text_at(event, "message", "id")
        self._finished |= kind == "message_delta" and bool(value_at(event, "delta", "stop_reason"))
        self._failed |= kind == "error"
        self.closed |= kind == "message_stop"

    def reply(self) -> Utterance | None:
        if self._failed or not (self.closed or self._finished):
            return None
        blocks = [(block, content.joined(pieces)) for block, pieces in self._blocks.values()]
        calls = (
            ToolCall(text_at(block, "name"), text or json.dumps(block.get("input", {})))
            for block, text in blocks
            if block.get("type") == "tool_use"
        )
        parts = tuple(text for block, text in blocks if block.get("type") == "text")
        return Utterance("assistant", parts, tool_calls=tuple(calls), id=self.id)


def _continued(body: dict[str, Any]) -> str:
    return text_at(body, "thread", "previous_message_id")


def _utterances(message: dict[str, Any], position: int) -> Iterator[Utterance]:
    role = content.ROLES.get(message["role"], "tool")
    if role == "assistant":
        yield _answer(message, position)
        return
    results = [block for block in objects_at(message, "content") if block.get("type") == "tool_result"]
    for result in results:
        parts = content.texts(result)
        yield Utterance("tool", ("Error:", *parts) if result.get("is_error") else parts, position=position)
    if content.texts(message) or not results:
        yield Utterance(role, content.texts(message), has_media=content.has_media(message), position=position)


def _answer(message: dict[str, Any], position: int | None) -> Utterance:
    uses = (block for block in objects_at(message, "content") if block.get("type") == "tool_use")
    calls = tuple(ToolCall(text_at(block, "name"), json.dumps(block.get("input", {}))) for block in uses)
    return Utterance("assistant", content.texts(message), tool_calls=calls, position=position)
