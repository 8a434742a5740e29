"""A JSON request that can be added to without touching a byte of what the client wrote.

Parsing and serialising again would round big numbers, turn 1e400 into Infinity and copy every image.
"""

import json
import re
from collections.abc import Collection
from typing import Any

from gateway.dialects.json_reader import read_json
from gateway.domain.errors import RequestError

_GAP = re.compile(r"[ \t\r\n,:]*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_DECODER = json.JSONDecoder()

Path = tuple[str | int, ...]
Span = tuple[int, int]


class Document:
    def __init__(self, body: bytes) -> None:
        self.body = body
        self.value: dict[str, Any] = read_json(body, "The request body is {}.")
        if not isinstance(self.value, dict):
            raise RequestError("The request body must be a JSON object.")
        self._text = body.decode("utf-8-sig")
        self._children: dict[Path, dict[str | int, Span]] = {}
        self._edits: list[tuple[int, int, str]] = []

    def extend_string(self, path: Path, text: str) -> None:
        end = self._span(path)[1] - 1
        self._edits.append((end, end, _encoded(text)[1:-1]))

    def append(self, path: Path, item: Any) -> None:
        end = self._span(path)[1] - 1
        self._edits.append((end, end, ("," if self._spans_in(path) else "") + _encoded(item)))

    def prepend(self, path: Path, item: Any) -> None:
        start = self._span(path)[0] + 1
        self._edits.append((start, start, _encoded(item) + ("," if self._spans_in(path) else "")))

    def put(self, path: Path, key: str, value: Any) -> None:
        """Set a member of the object at `path`."""
        if span := self._spans_in(path).get(key):
            self._edits.append((*span, _encoded(value)))
        else:
            end = self._span(path)[1] - 1
            self._edits.append((end, end, f"{',' if self._spans_in(path) else ''}{_encoded(key)}:{_encoded(value)}"))

    def edited(self) -> bytes:
        if not self._edits:
            return self.body
        pieces, at = [], 0
        for start, end, text in sorted(self._edits, key=lambda edit: edit[0]):
            pieces += [self._text[at:start].encode(), text.encode()]
            at = end
        return b"".join([*pieces, self._text[at:].encode()])

    def without(self, keys: Collection[str]) -> bytes:
        """The body as it came, less these members."""
        kept = (f"{_encoded(key)}:{self._text[a:b]}" for key, (a, b) in self._spans_in(()).items() if key not in keys)
        return f"{{{','.join(kept)}}}".encode()

    def _span(self, path: Path) -> Span:
        return self._spans_in(path[:-1])[path[-1]] if path else (self._skip(0), len(self._text.rstrip()))

    def _spans_in(self, path: Path) -> dict[str | int, Span]:
        if path not in self._children:
            spans: dict[str | int, Span] = {}
            start = self._span(path)[0]
            at = self._skip(start + 1)
            while self._text[at] not in "]}":
                key: str | int = len(spans)
                if self._text[start] == "{":
                    key, at = _DECODER.raw_decode(self._text, at)
                    at = self._skip(at)
                spans[key] = at, _DECODER.raw_decode(self._text, at)[1]
                at = self._skip(spans[key][1])
            self._children[path] = spans
        return self._children[path]

    def _skip(self, at: int) -> int:
        gap = _GAP.match(self._text, at)
        return gap.end() if gap else at


def _encoded(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    # Half a surrogate pair can only be written as an escape.
    return json.dumps(value) if _SURROGATE.search(text) else text
