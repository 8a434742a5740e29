"""A ranking as plain data: each score, its parts, and the verdict."""

from collections.abc import Collection, Sequence
from typing import Any

from gateway.domain.recall import Item, Ranked

# Of what a request did not show, a trace keeps this many.
_BEST = 20


def explained(ranked: Sequence[Ranked[Item]], shown: Collection[str], everything: bool = True) -> list[dict[str, Any]]:
    return [
        {
            "id": entry.item.id,
            "score": round(entry.score, 4),
            "parts": {name: round(value, 4) for name, value in entry.parts.items()},
            "kept": entry.kept,
            "reason": entry.reason,
            "shown": entry.item.id in shown,
        }
        for at, entry in enumerate(ranked)
        if at < _BEST or entry.item.id in shown or everything
    ]
