"""A ranking as plain data: each score, its parts, and the verdict."""

from collections.abc import Collection, Sequence
from typing import Any

from gateway.domain.recall import Item, Ranked

# Of what a request did not show, a trace keeps this many.
_BEST = 12


def best(ranked: Sequence[Ranked[Item]], shown: Collection[str]) -> list[Ranked[Item]]:
    return [entry for at, entry in enumerate(ranked) if at < _BEST or entry.item.id in shown]


def explained(ranked: Sequence[Ranked[Item]], shown: Collection[str]) -> list[dict[str, Any]]:
    return [
        {
            "id": entry.item.id,
            "score": _rounded(entry.score),
            "parts": {name: _rounded(value) for name, value in entry.parts.items()},
            "kept": entry.kept,
            "reason": entry.reason,
            "shown": entry.item.id in shown,
        }
        for entry in ranked
    ]


def _rounded(value: float) -> float:
    """`round` with a number of places goes through decimal text, and takes three times as long."""
    return round(value * 10_000) / 10_000
