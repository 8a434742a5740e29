"""Caches for pure readings of short texts. They hold users' words, so an erasure empties them all."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

T = TypeVar("T")
_LONGEST, _KEPT = 400, 4096
_EMPTIERS: list[Callable[[], None]] = []


def remembered(read: Callable[[str], T]) -> Callable[[str], T]:
    """Its results are shared, so they must not be changeable."""
    cached = lru_cache(_KEPT)(read)
    _EMPTIERS.append(cached.cache_clear)

    @wraps(read)
    def reading(text: str) -> T:
        return cached(text) if len(text) <= _LONGEST else read(text)

    return reading


def forget_readings() -> None:
    for empty in _EMPTIERS:
        empty()
