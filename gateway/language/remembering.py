"""Caches for pure readings of short texts. They hold users' words, so after an erasure all that is unused leaves."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

T = TypeVar("T")
_LONGEST, _KEPT = 400, 4096
_AGERS: list[Callable[[], None]] = []


def remembered(read: Callable[[str], T]) -> Callable[[str], T]:
    """Its results are shared, so they must not be changeable."""
    cached: Callable[[str], T] = lru_cache(_KEPT)(read)
    source = [read]

    def age() -> None:
        """A new cache is filled from the last, and the one before that is let go."""
        nonlocal cached, source
        source[0] = read
        source = last = [cached]
        cached = lru_cache(_KEPT)(lambda text: last[0](text))

    _AGERS.append(age)

    @wraps(read)
    def reading(text: str) -> T:
        return cached(text) if len(text) <= _LONGEST else read(text)

    return reading


def forget_readings() -> None:
    """Of the texts that were not read since the last call."""
    for age in _AGERS:
        age()
