"""Ranking: a pure function of candidates and settings."""

from collections.abc import Sequence
from datetime import datetime

from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.recall import Candidate, Item, Ranked
from gateway.settings.schema import Ranking

ALWAYS_SHOWN = ("priority", "constraint")
# The number of uses at which usage is a half. It is bounded, so that a favourite cannot bury the rest.
_HALF_USED = 3


def rank_memories(
    candidates: Sequence[Candidate[Memory]], settings: Ranking, floor: float, now: datetime
) -> list[Ranked[Memory]]:
    ranked = []
    for candidate, relevance in zip(candidates, _relevances(candidates, floor), strict=True):
        parts = _factors(candidate.item, settings, now)
        importance = sum(weight * parts[name] for name, weight in settings.weights) / sum(
            w for _, w in settings.weights
        )
        score = settings.relevance * relevance + (1 - settings.relevance) * importance
        wanted = relevance or not settings.relevance or candidate.item.category in ALWAYS_SHOWN
        parts |= {"relevance": relevance, "importance": importance}
        ranked.append(Ranked(candidate.item, score, parts, None if wanted else "off topic"))
    return sorted(ranked, key=lambda entry: -entry.score)


def rank_messages(candidates: Sequence[Candidate[Message]], floor: float) -> list[Ranked[Message]]:
    ranked = [
        Ranked(candidate.item, relevance, {"relevance": relevance}, None if relevance else "off topic")
        for candidate, relevance in zip(candidates, _relevances(candidates, floor), strict=True)
    ]
    return sorted(ranked, key=lambda entry: -entry.score)


def _relevances(candidates: Sequence[Candidate[Item]], floor: float) -> list[float]:
    best = max((candidate.keyword for candidate in candidates), default=0) or 1
    return [0.6 * max(0, c.similarity - floor) / (1 - floor) + 0.4 * c.keyword / best for c in candidates]


def _factors(memory: Memory, settings: Ranking, now: datetime) -> dict[str, float]:
    days = max(0, (now - memory.updated_at).total_seconds() / 86400)
    return {
        "confidence": memory.confidence,
        "recency": 0.5 ** (days / settings.half_life_days),
        "usage": memory.uses / (memory.uses + _HALF_USED),
        "category": settings.categories[memory.category],
        "source": settings.sources[memory.source],
    }
