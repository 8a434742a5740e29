"""Ranking: a pure function of candidates and settings."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.recall import Candidate, Item, Ranked
from gateway.language.sentences import sentences
from gateway.settings.schema import Ranking

ALWAYS_SHOWN = ("priority", "constraint")
# The number of uses at which usage is a half. It is bounded, so that a favourite cannot bury the rest.
_HALF_USED = 3
_NEAR_BEST = 0.4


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
        Ranked(candidate.item, relevance, {"relevance": relevance}, _fault(candidate.item, relevance))
        for candidate, relevance in zip(candidates, _relevances(candidates, floor), strict=True)
    ]
    return sorted(ranked, key=lambda entry: -entry.score)


def _fault(message: Message, relevance: float) -> str | None:
    if all(sentence.endswith("?") for sentence in sentences(message.content[:500])):
        return "only a question"
    return None if relevance else "off topic"


def without_the_outshone(ranked: Sequence[Ranked[Item]], best: float) -> list[Ranked[Item]]:
    """Beside a clear answer, loose matches only distract."""
    return [
        replace(entry, dropped="outshone") if 0 < entry.parts["relevance"] < _NEAR_BEST * best else entry
        for entry in ranked
    ]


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
