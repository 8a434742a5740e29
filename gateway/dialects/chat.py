"""OpenAI's chat completions."""

import json
from typing import Any

from gateway.dialects.document import Document
from gateway.dialects.fields import objects_at, text_at, value_at
from gateway.domain.errors import RequestError
from gateway.domain.exchange import Insertions, Prompt, Role, ToolCall, Utterance

_ROLES: dict[str, Role] = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}


class Chat:
    def read_prompt(self, body: dict[str, Any]) -> Prompt:
        messages = body.get("messages")
        if not isinstance(messages, list):
            raise RequestError("'messages' must be a list of messages.")
        for position, message in enumerate(messages):
            if not text_at(message, "role"):
                raise RequestError(f"'messages[{position}]' must be an object with a 'role'.")
            if not isinstance(message.get("content"), str | list | None):
                raise RequestError(f"'messages[{position}].content' must be a string or a list of parts.")
        kind = text_at(body, "response_format", "type")
        metadata = body.get("metadata")
        return Prompt(
            model=text_at(body, "model"),
            messages=tuple(_utterance(message, _ROLES.get(message["role"], "tool")) for message in messages),
            tools=tuple(text_at(tool, text_at(tool, "type"), "name") for tool in objects_at(body, "tools")),
            schema=text_at(body, "response_format", "json_schema", "name") or ("" if kind == "text" else kind),
            metadata=metadata if isinstance(metadata, dict) else {},
        )

    def insert(self, document: Document, insertions: Insertions) -> None:
        if insertions.system:
            roles = [_ROLES.get(message["role"]) for message in document.value["messages"]]
            leading = next((at for at, role in enumerate(roles) if role != "system"), len(roles))
            if leading:
                _extend(document, leading - 1, insertions.system)
            elif "system" in roles:
                _extend(document, roles.index("system"), insertions.system)
            else:
                document.prepend(("messages",), {"role": "system", "content": insertions.system})
        for position, text in insertions.after.items():
            _extend(document, position, text)

    def read_reply(self, body: Any) -> Utterance | None:
        choice = _first_choice(body)
        if not isinstance(message := choice.get("message"), dict) or _failed(body, choice):
            return None
        return _utterance(message, "assistant")

    def stream_reader(self) -> "ChatStream":
        return ChatStream()

    def error_body(self, error: RequestError) -> dict[str, Any]:
        kind = "invalid_request_error" if error.status < 500 else "api_error"
        return {"error": {"message": str(error), "type": kind, "param": None, "code": error.code}}


class ChatStream:
    def __init__(self) -> None:
        self.closed = False
        self._finished = self._failed = self._begun = False
        self._text: list[str] = []
        self._calls: dict[str, tuple[list[str], list[str]]] = {}

    def read(self, data: bytes) -> None:
        if data.strip() == b"[DONE]":
            self.closed = True
            return
        try:
            event = json.loads(data)
        except (ValueError, RecursionError):
            return
        choice = _first_choice(event)
        self._begun |= bool(choice)
        self._failed |= _failed(event, choice)
        self._finished |= bool(choice.get("finish_reason"))
        self._text += _texts(choice.get("delta"))
        for call in objects_at(choice, "delta", "tool_calls"):
            # Some providers send whole calls, with no index.
            name, arguments = self._calls.setdefault(str(call.get("index", len(self._calls))), ([], []))
            piece = _tool_call(call)
            if [piece.name] != name[:1]:
                name.append(piece.name)
            arguments.append(piece.arguments)

    def reply(self) -> Utterance | None:
        if self._failed or not self._begun or not (self.closed or self._finished):
            return None
        calls = tuple(ToolCall("".join(name), "".join(arguments)) for name, arguments in self._calls.values())
        # Some providers split a surrogate pair between two events.
        text = "".join(self._text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return Utterance("assistant", (text,), tool_calls=calls)


def _extend(document: Document, position: int, text: str) -> None:
    content, path = document.value["messages"][position].get("content"), ("messages", position, "content")
    if isinstance(content, str):
        document.extend_string(path, f"\n\n{text}" if content else text)
    elif isinstance(content, list):
        document.append(path, {"type": "text", "text": text})
    else:
        document.put(path[:2], "content", text)


def _utterance(message: dict[str, Any], role: Role) -> Utterance:
    return Utterance(
        role=role,
        parts=tuple(_texts(message)),
        name=text_at(message, "name"),
        tool_calls=tuple(_tool_call(call) for call in objects_at(message, "tool_calls")),
        has_media=any(part.get("type") != "text" for part in objects_at(message, "content")),
    )


def _texts(message: Any) -> list[str]:
    if text := text_at(message, "content") or text_at(message, "refusal"):
        return [text]
    return [text_at(part, "text") for part in objects_at(message, "content") if part.get("type") == "text"]


def _tool_call(call: dict[str, Any]) -> ToolCall:
    inner = call.get("function") or call.get("custom")
    arguments = value_at(inner, "arguments") or text_at(inner, "input")
    return ToolCall(text_at(inner, "name"), arguments if isinstance(arguments, str) else json.dumps(arguments))


def _first_choice(body: Any) -> dict[str, Any]:
    return next((choice for choice in objects_at(body, "choices") if not choice.get("index")), {})


def _failed(body: Any, choice: dict[str, Any]) -> bool:
    return bool(value_at(body, "error") or choice.get("error")) or choice.get("finish_reason") == "error"
