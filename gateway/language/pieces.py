"""Reading a long text a piece at a time: no other thread runs during one call of `re` or of a `str` method."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
PIECE = 2**15
# The longest match of a cue, with what it looks ahead at.
_REACH = 100
# Seconds.
_TURN = 0.002


def piece_starts(length: int) -> Iterator[int]:
    for start in range(0, length, PIECE):
        if start:
            _give_way()
        yield start


def _give_way() -> None:
    """Unasked, a thread keeps the interpreter for 5 ms, and a request needs it back dozens of times."""
    time.sleep(0)


def paced(items: Iterable[T]) -> Iterator[T]:
    """For many small steps, each of some microseconds."""
    since = time.monotonic()
    for count, item in enumerate(items, 1):
        if count % 32 == 0 and time.monotonic() - since > _TURN:
            _give_way()
            since = time.monotonic()
        yield item


def pieces(text: str) -> Iterator[str]:
    return (text[start : start + PIECE] for start in piece_starts(len(text)))


def piecewise(change: Callable[[str], str], text: str) -> str:
    """For a change that treats each character by itself."""
    return change(text) if len(text) <= PIECE else "".join(map(change, pieces(text)))


def matches(pattern: re.Pattern[str], cue: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """As `pattern.finditer(text)`, given a short `cue` that matches wherever the pattern does."""
    return pattern.finditer(text) if len(text) <= _REACH else _cued(pattern, cue, text)


def _cued(pattern: re.Pattern[str], cue: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    at = 0
    for start in piece_starts(len(text)):
        end, at = start + PIECE, max(at, start)
        while (cued := cue.search(text, at, end + _REACH)) and cued.start() < end:
            found = pattern.match(text, cued.start())
            at = found.end() if found else cued.start() + 1
            if found:
                yield found
