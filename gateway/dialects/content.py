"""What the three formats have in common: a message's content is a string or a list of parts."""

import json
from collections.abc import Mapping, Sequence
from itertools import dropwhile
from typing import Any

from gateway.dialects.document import Document, Path
from gateway.dialects.fields import objects_at, text_at, value_at
from gateway.dialects.json_reader import read_json
from gateway.domain.errors import RequestError
from gateway.domain.prompts import Role

ROLES: dict[str, Role] = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
_TEXT_PARTS = ("text", "input_text", "output_text")


def checked_messages(body: Mapping[str, Any]) -> list[dict[str, Any]]:
    messages = body.get("messages")
    if not isinstance(messages, list):
        raise RequestError("'messages' must be a list of messages.")
    for position, message in enumerate(messages):
        if not text_at(message, "role"):
            raise RequestError(f"'messages[{position}]' must be an object with a 'role'.")
        check_content(message.get("content"), f"messages[{position}].content")
    return messages


def check_content(content: Any, name: str) -> None:
    if not isinstance(content, str | list | None):
        raise RequestError(f"'{name}' must be a string or a list of parts.")


def texts(holder: Any, key: str = "content") -> tuple[str, ...]:
    if text := text_at(holder, key):
        return (text,)
    return tuple(text_at(part, "text") for part in objects_at(holder, key) if part.get("type") in _TEXT_PARTS)


def has_media(message: Any) -> bool:
    return any(part.get("type") not in (*_TEXT_PARTS, "tool_result") for part in objects_at(message, "content"))


def is_marked(holders: Sequence[Any], key: str = "content") -> bool:
    """Whether any of them, or of their parts, is a cache breakpoint."""
    parts = (part for holder in holders for part in (holder, *objects_at(holder, key)))
    return any(value_at(part, "cache_control") or value_at(part, "prompt_cache_breakpoint") for part in parts)


def extend(document: Document, holder: Path, key: str, text: str, part_type: str = "text") -> None:
    """Add `text` in the client's own shape: a string stays one, and a list gains a part after any cache marker."""
    content: Any = document.value
    for step in holder:
        content = content[step]
    content = content.get(key)
    if isinstance(content, str):
        document.extend_string((*holder, key), f"\n\n{text}" if content else text)
    elif isinstance(content, list):
        document.append((*holder, key), {"type": part_type, "text": text})
    else:
        document.put(holder, key, text)


def extend_messages(document: Document, after: Mapping[int, str]) -> None:
    messages = document.value["messages"]
    # To mark a message, a client turns that string into a list, and back once the marker has moved on. A provider
    # reads both alike, so what we add must be a part of its own both times.
    marker_moves = bool(after) and is_marked(list(dropwhile(_is_system, messages)))
    for position, text in after.items():
        # The result of an old-style function call can only be a string.
        if (
            marker_moves
            and messages[position]["role"] != "function"
            and (own := text_at(messages[position], "content"))
        ):
            document.put(("messages", position), "content", [{"type": "text", "text": part} for part in (own, text)])
        else:
            extend(document, ("messages", position), "content", text)


def system_position(messages: Sequence[Any], leading_only: bool = False) -> int | None:
    """The last of the leading system messages; or else the first one anywhere."""
    is_system = list(map(_is_system, messages))
    leading = next((at for at, found in enumerate(is_system) if not found), len(messages))
    if leading or leading_only or not any(is_system):
        return leading - 1 if leading else None
    return is_system.index(True)


def _is_system(message: Any) -> bool:
    return ROLES.get(text_at(message, "role")) == "system"


def whole_number(body: Mapping[str, Any], *keys: str) -> int:
    return next((body[key] for key in keys if type(body.get(key)) is int and body[key] > 0), 0)


def tool_tokens(body: Mapping[str, Any]) -> float:
    return len(json.dumps(body["tools"])) / 4 if body.get("tools") else 0


def decoded(data: bytes) -> Any:
    """None if it is not JSON. What only passes through is not held to our limits."""
    try:
        return read_json(data, limited=False)
    except RequestError:
        return None


def joined(pieces: Sequence[str]) -> str:
    # Some providers split a surrogate pair between two events.
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def openai_error(error: RequestError) -> dict[str, Any]:
    kind = "invalid_request_error" if error.status < 500 else "api_error"
    return {"error": {"message": str(error), "type": kind, "param": None, "code": error.code}}
