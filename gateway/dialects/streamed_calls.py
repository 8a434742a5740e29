"""The tool calls of a streamed chat completion, put together from their pieces."""

import json
from dataclasses import dataclass, field
from typing import Any

from gateway.dialects import content
from gateway.dialects.fields import text_at, value_at
from gateway.domain.prompts import ToolCall


def tool_call(call: dict[str, Any]) -> ToolCall:
    inner = call.get("function") or call.get("custom")
    arguments = value_at(inner, "arguments") or text_at(inner, "input")
    return ToolCall(text_at(inner, "name"), arguments if isinstance(arguments, str) else json.dumps(arguments))


@dataclass(slots=True, eq=False)
class StreamedCall:
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    # Its id and type, and whatever else came with it, such as Gemini's signature.
    fields: dict[str, Any] = field(default_factory=dict)

    def whole(self) -> dict[str, Any]:
        kind, key = ("custom", "input") if "custom" in self.fields else ("function", "arguments")
        return {"type": kind, **self.fields, kind: {"name": self.name, key: content.joined(self.arguments)}}

    def is_followed_by(self, part: ToolCall, id: str) -> bool:
        """Gemini gives every call index 0, and at times no id: then only the end of the arguments tells them apart."""
        is_other = bool(part.name and id and id != (self.fields.get("id") or id))
        if not self.arguments:
            return is_other
        opens = is_other or part.name not in ("", self.name) or part.arguments.lstrip().startswith("{")
        if not opens or "custom" in self.fields or not self.arguments[-1].rstrip().endswith("}"):
            return False
        return content.decoded(content.joined(self.arguments).encode()) is not None


class StreamedCalls:
    def __init__(self) -> None:
        self.calls: list[StreamedCall] = []
        self._open: dict[str, StreamedCall] = {}

    def add(self, piece: dict[str, Any]) -> StreamedCall:
        """The call that this piece is of."""
        index, part = str(piece.get("index")), tool_call(piece)
        call = self._open.get(index)
        # Some providers send whole calls, with no index.
        if not call or (part.name and piece.get("index") is None) or call.is_followed_by(part, text_at(piece, "id")):
            call = self._open[index] = StreamedCall(part.name or (call.name if call else ""))
            self.calls.append(call)
        elif part.name != call.name:
            call.name += part.name
        call.arguments += filter(None, [part.arguments])
        call.fields |= {
            key: value
            for key, value in piece.items()
            if key != "index" and value is not None and not call.fields.get(key)
        }
        return call
