"""A ranking as plain data: each score, its parts, and the verdict."""

from collections.abc import Collection, Sequence
from typing import Any

from gateway.domain.recall import Item, Ranked


def explained(ranked: Sequence[Ranked[Item]], shown: Collection[str]) -> list[dict[str, Any]]:
    return [
        {
            "id": entry.item.id,
            "score": round(entry.score, 4),
            "parts": {name: round(value, 4) for name, value in entry.parts.items()},
            "kept": entry.kept,
            "reason": entry.reason,
            "shown": entry.item.id in shown,
        }
        for entry in ranked
    ]
