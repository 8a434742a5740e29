"""OpenAI's chat completions."""

from typing import Any

from gateway.dialects import content
from gateway.dialects.dialect import Api
from gateway.dialects.document import Document
from gateway.dialects.fields import object_at, objects_at, text_at, value_at
from gateway.dialects.streamed_calls import StreamedCalls, tool_call
from gateway.domain.additions import Insertions
from gateway.domain.errors import RequestError
from gateway.domain.prompts import Prompt, Role, Utterance

REASONING = ("reasoning", "reasoning_content", "reasoning_details", "thinking_blocks")


class Chat:
    api: Api = "chat"

    def read_prompt(self, body: dict[str, Any]) -> Prompt:
        messages = content.checked_messages(body)
        kind = text_at(body, "response_format", "type")
        reasoned = any(message.get(key) for message in messages if message["role"] == "assistant" for key in REASONING)
        return Prompt(
            model=text_at(body, "model"),
            messages=tuple(
                _utterance(one, content.ROLES.get(one["role"], "tool"), at) for at, one in enumerate(messages)
            ),
            tools=tuple(text_at(tool, text_at(tool, "type"), "name") for tool in objects_at(body, "tools")),
            schema=text_at(body, "response_format", "json_schema", "name") or ("" if kind == "text" else kind),
            metadata=object_at(body, "metadata"),
            tool_tokens=content.tool_tokens(body),
            reply_tokens=content.whole_number(body, "max_completion_tokens", "max_tokens"),
            binds_prefix=reasoned or content.is_marked([body, *messages]),
        )

    def insert(self, document: Document, insertions: Insertions) -> None:
        if insertions.system:
            if (position := content.system_position(document.value["messages"])) is None:
                document.prepend(("messages",), {"role": "system", "content": insertions.system})
            else:
                content.extend(document, ("messages", position), "content", insertions.system)
        content.extend_messages(document, insertions.after)

    def read_reply(self, body: Any) -> Utterance | None:
        choice = first_choice(body)
        if not isinstance(message := choice.get("message"), dict) or has_failed(body, choice):
            return None
        return _utterance(message, "assistant", None)

    def stream_reader(self) -> "ChatStream":
        return ChatStream()

    def error_body(self, error: RequestError) -> dict[str, Any]:
        return content.openai_error(error)


class ChatStream:
    id = ""

    def __init__(self) -> None:
        self.closed = False
        self._finished = self._failed = self._begun = False
        self._text: list[str] = []
        self._calls = StreamedCalls()

    def read(self, data: bytes) -> None:
        if data.strip() == b"[DONE]":
            self.closed = True
            return
        event = content.decoded(data)
        choice = first_choice(event)
        self._begun |= bool(choice)
        self._failed |= has_failed(event, choice)
        self._finished |= bool(choice.get("finish_reason"))
        delta = choice.get("delta")
        # Nearly every event is a piece of text and no more.
        if isinstance(delta, dict) and len(delta) == 1 and isinstance(piece := delta.get("content"), str):
            self._text.append(piece)
            return
        self._text += _texts(delta)
        for call in objects_at(choice, "delta", "tool_calls"):
            self._calls.add(call)

    def reply(self) -> Utterance | None:
        if self._failed or not self._begun or not (self.closed or self._finished):
            return None
        calls = tuple(tool_call(call.whole()) for call in self._calls.calls)
        return Utterance("assistant", (content.joined(self._text),), tool_calls=calls)


def first_choice(body: Any) -> dict[str, Any]:
    choices = value_at(body, "choices")
    for choice in choices if isinstance(choices, list) else ():
        if isinstance(choice, dict) and not choice.get("index"):
            return choice
    return {}


def _utterance(message: dict[str, Any], role: Role, position: int | None) -> Utterance:
    return Utterance(
        role=role,
        parts=_texts(message),
        name=text_at(message, "name"),
        tool_calls=tuple(tool_call(call) for call in objects_at(message, "tool_calls")),
        has_media=content.has_media(message),
        position=position,
    )


def _texts(message: Any) -> tuple[str, ...]:
    return content.texts(message) or content.texts(message, "refusal")


def has_failed(body: Any, choice: dict[str, Any]) -> bool:
    return bool(value_at(body, "error") or choice.get("error")) or choice.get("finish_reason") == "error"
