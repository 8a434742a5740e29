"""A ranking as plain data: each score, its parts, and the verdict."""

from collections.abc import Collection, Sequence
from typing import Any

from pydantic_core import to_json

from gateway.domain.recall import Item, Ranked, Recollection

# Of what a request did not show, a trace keeps this many.
_BEST = 12


def scores(found: Recollection, shown: Collection[str], all_of_them: bool) -> bytes:
    def kept(ranked: Sequence[Ranked[Item]]) -> list[dict[str, Any]]:
        return explained([e for at, e in enumerate(ranked) if all_of_them or at < _BEST or e.item.id in shown], shown)

    return to_json({"memories": kept(found.memories), "quotes": kept(found.quotes)})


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
