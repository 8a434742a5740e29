"""Reading JSON from outside, within limits on depth and values. Parsed, a value takes up to 30 times its bytes."""

import json
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from gateway.domain.errors import RequestError

MAX_DEPTH = 200
MAX_VALUES = 1_000_000
TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"
TOO_MANY = f"made of more than {MAX_VALUES:,} JSON values"
_PIECE = 2**16
_STEPS = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_NOT_BRACKETS = bytes(set(range(256)) - _STEPS.keys())


def read_json(data: bytes, subject: str = "{}", limited: bool = True) -> Any:
    """Raises `RequestError`. `subject` is a sentence with a place for what is wrong."""
    if limited:
        check_extent(data, subject)
    try:
        value = json.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        fault = f"not UTF-8, at byte {error.start}"
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if error.lineno > 1 else ""
        fault = f"not valid JSON: {error.msg.removesuffix(' at')} at {line}column {error.colno}"
    except ValueError as error:
        fault = f"not valid JSON: {error}"
    except RecursionError:
        fault = TOO_DEEP
    else:
        if not (limited and isinstance(value, dict) and _is_too_deep(value)):
            return value
        fault = TOO_DEEP
    raise RequestError(subject.format(fault))


def check_extent(data: bytes, subject: str = "{}") -> None:
    if len(data) <= MAX_VALUES or sum(map(_values, _pieces(data))) <= MAX_VALUES:
        return
    values = depth = 0
    for outline in _outside_strings(data):
        depths = list(accumulate(map(_STEPS.__getitem__, outline.translate(None, _NOT_BRACKETS)), initial=depth))
        values, depth = values + _values(outline), depths[-1]
        if max(depths) > MAX_DEPTH:
            raise RequestError(subject.format(TOO_DEEP))
        if values > MAX_VALUES:
            raise RequestError(subject.format(TOO_MANY), 413, "request_too_large")
        if depth < 0:
            # The parser will stop here too, and say why.
            return


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        inner = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in inner if isinstance(child, (dict, list))]
        if not level:
            return False
    return True


def _values(data: bytes) -> int:
    """One of these comes before each value."""
    return data.count(b",") + data.count(b"[") + data.count(b"{")


def _pieces(data: bytes) -> Iterator[bytes]:
    return (data[start : start + _PIECE] for start in range(0, len(data), _PIECE))


def _outside_strings(data: bytes) -> Iterator[bytes]:
    inside, escape = False, b""
    for raw in _pieces(data):
        piece = (escape + raw).replace(b"\\\\", b"").replace(b'\\"', b"")
        escape = b"\\" if piece.endswith(b"\\") else b""
        parts = piece.split(b'"')
        yield b"".join(parts[inside::2])
        inside ^= len(parts) % 2 == 0
