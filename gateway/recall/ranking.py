"""Ranking: one pure function from candidates and settings to scores, their parts, and why each is kept or dropped."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, tzinfo

from gateway.domain.memories import Category, Memory
from gateway.domain.messages import Message
from gateway.domain.recall import ALWAYS, ON_TOPIC, PRIVATE, PROFILE, Candidate, Found, Question, Ranked
from gateway.language.dating import undated
from gateway.language.keywords import signed_words, term_set
from gateway.language.remembering import remembered
from gateway.language.text import folded
from gateway.recall.relevance import Gate
from gateway.recall.signals import WEIGHTS, short_answers, signals
from gateway.settings import Settings
from gateway.settings.schema import Ranking, Recipe

# The number of uses at which usage is a half. It is bounded, so that a favourite cannot bury the rest.
_HALF_USED = 3
# In case some turn out to be duplicates, or to have expired.
_SPARE = 3
_SHORT = 160
_IDLE = frozenset({"a", "an", "the", "really", "very", "just", "am", "m", "lot", "o", "um", "uma", "muito", "eu"})

_BRITISH = re.compile(r"(?<=\w{3})our")


def rank(
    found: Found,
    question: Question,
    recipe: Recipe,
    settings: Settings,
    now: datetime,
    zone: tzinfo,
    categories: Collection[Category] = (),
    profile: Sequence[Memory] = (),
) -> tuple[list[Ranked[Memory]], list[Ranked[Message]]]:
    """Each list is best first. With `categories`, only memories of those are kept."""
    rivals = {
        one.item.id
        for one in found.memories
        if one.item.status_at(now) == "active" and not _is_left_out(one.item, recipe, categories)
    }
    gate = Gate(found.memories, found.messages, rivals, question, settings)
    memories = _rank_memories(found.memories, gate, recipe, settings.ranking, now, categories)
    memories = _with_profile(memories, profile)
    outdated = {_words(undated(one.item.as_said)) for one in found.memories if one.item.status_at(now) != "active"}
    if outdated:
        outdated -= {_words(undated(one.item.as_said)) for one in memories if one.item.status_at(now) == "active"}
    quotes = _rank_messages(found.messages, gate, question, outdated, settings, zone)
    return memories, _with_questions(quotes if question.wants_history else _without_the_changed(quotes, memories))


def foremost(memories: Sequence[Memory], recipe: Recipe, settings: Ranking, now: datetime) -> list[Memory]:
    """Those with a chance of being shown when they are off topic."""
    if not settings.relevance:
        return list(memories)
    weights, counts, kept = dict(settings.weights), Counter[str](), []
    for memory in sorted(memories, key=lambda one: (-_importance(_factors(one, settings, now), weights), -one.seq)):
        counts[memory.category] += 1
        if counts[memory.category] <= recipe.always.get(memory.category, 0) + _SPARE:
            kept.append(memory)
    return kept


def _rank_memories(
    candidates: Sequence[Candidate[Memory]],
    gate: Gate,
    recipe: Recipe,
    settings: Ranking,
    now: datetime,
    categories: Collection[Category],
) -> list[Ranked[Memory]]:
    weights, ranked = dict(settings.weights), []
    for one in candidates:
        memory, parts = one.item, _factors(one.item, settings, now)
        importance = _importance(parts, weights)
        relevance, reason = gate.memory(one)
        score = settings.relevance * relevance + (1 - settings.relevance) * importance
        if (status := memory.status_at(now)) != "active":
            reason = status
        elif _is_left_out(memory, recipe, categories):
            reason = "category left out"
        elif reason != PRIVATE and not settings.relevance:
            reason = ON_TOPIC
        parts |= {
            "similarity": one.similarity,
            "keyword": one.keyword,
            "need": 1 / (1 + math.exp(-max(one.need, -30))),
            "relevance": relevance,
            "importance": importance,
        }
        ranked.append(Ranked(memory, score, parts, reason, reason == ON_TOPIC))
    ranked.sort(key=lambda entry: (-entry.score, -entry.item.seq))
    seen, shown = set[tuple[str, ...]](), Counter[str]()
    for at, entry in enumerate(ranked):
        category = entry.item.category
        # A project's own are in its brief.
        is_due = not entry.item.project and shown[category] < recipe.always.get(category, 0)
        if not (entry.kept or (entry.reason in gate.REASONS and is_due)):
            continue
        if (words := _words(entry.item.text)) in seen:
            ranked[at] = entry._replace(reason="duplicate", kept=False)
        else:
            ranked[at] = entry if entry.kept else entry._replace(reason=ALWAYS, kept=True)
            seen.add(words)
            shown[category] += 1
    return ranked


def _with_profile(ranked: list[Ranked[Memory]], profile: Sequence[Memory]) -> list[Ranked[Memory]]:
    """It comes first and in its own order, whatever the topic."""
    by_id = {entry.item.id: entry for entry in ranked if entry.kept or entry.reason in Gate.REASONS}
    first = {memory.id: by_id[memory.id] for memory in profile if memory.id in by_id}
    return [
        *(one if one.reason == ON_TOPIC else one._replace(reason=PROFILE, kept=True) for one in first.values()),
        *(entry for entry in ranked if entry.item.id not in first),
    ]


def _rank_messages(
    candidates: Sequence[Candidate[Message]],
    gate: Gate,
    question: Question,
    outdated: set[tuple[str, ...]],
    settings: Settings,
    zone: tzinfo,
) -> list[Ranked[Message]]:
    ranked, ordering = [], {(one.item.conversation, one.item.turn) for one in candidates if one.item.kind == "order"}
    for one, values in zip(candidates, signals(candidates, question, zone), strict=True):
        parts = {name: WEIGHTS[name] * value for name, value in values.items() if value}
        reason = gate.message(one, values)
        # An order has its own section, and its own time: quoted, it could be acted on early, or after its end.
        if (one.item.conversation, one.item.turn) in ordering and not question.looks_back:
            reason = "an instruction or order"
        elif reason == ON_TOPIC and len(one.item.content) <= _SHORT:
            if outdated and _words(one.item.content) in outdated and not question.wants_history:
                reason = "no longer true"
            elif not one.item.tells and _says_nothing(one.item, question, settings):
                reason = "says nothing new"
        score, parts["similarity"] = sum(parts.values()), one.similarity
        ranked.append(Ranked(one.item, score, parts, reason, reason == ON_TOPIC, one.passage))
    ranked.sort(key=lambda entry: (-entry.score, -entry.item.seq))
    seen = set()
    for at, entry in enumerate(ranked):
        if entry.kept and (words := _words(entry.item.content[:2000])) in seen:
            ranked[at] = entry._replace(reason="duplicate", kept=False)
        elif entry.kept:
            seen.add(words)
    return ranked


def _without_the_changed(quotes: list[Ranked[Message]], memories: Sequence[Ranked[Memory]]) -> list[Ranked[Message]]:
    """A value that has changed is quoted beside what replaced it, or not at all."""
    told = {entry.item.id for entry in memories if entry.kept or entry.reason == "superseded"}
    old = [
        undated(memory.as_said)[1:].rstrip(".")
        for memory in (entry.item for entry in memories)
        if memory.status == "superseded" and memory.superseded_by not in told
    ]
    return [
        entry._replace(reason="no longer true", kept=False)
        if entry.kept and any(text in entry.item.content for text in old)
        else entry
        for entry in quotes
    ]


def _with_questions(quotes: list[Ranked[Message]]) -> list[Ranked[Message]]:
    """A short answer's question comes straight after it, unless it was ahead already."""
    asking, by_id = short_answers([entry.item for entry in quotes]), {entry.item.id: entry for entry in quotes}
    found: dict[str, Ranked[Message]] = {}
    for entry in quotes if asking else ():
        found.setdefault(entry.item.id, entry)
        if entry.kept and (lead := by_id.get(asking.get(entry.item.id, ""))) and lead.reason != PRIVATE:
            found[lead.item.id] = lead._replace(reason=ON_TOPIC, kept=True)
    return list(found.values()) or quotes


def _is_left_out(memory: Memory, recipe: Recipe, categories: Collection[Category]) -> bool:
    return memory.category not in categories if categories else memory.category in recipe.leaves_out


def _importance(factors: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return sum([weight * factors[name] for name, weight in weights.items()]) / sum(weights.values())


def _factors(memory: Memory, settings: Ranking, now: datetime) -> dict[str, float]:
    days = max(0, (now - memory.updated_at).total_seconds() / 86400)
    return {
        "confidence": memory.confidence,
        "recency": 0.5 ** (days / settings.half_life_days),
        "usage": memory.uses / (memory.uses + _HALF_USED),
        "category": settings.categories[memory.category],
        "source": settings.sources[memory.source],
    }


@remembered
def _words(text: str) -> tuple[str, ...]:
    """What near-duplicates share. One word more can turn the sense, so only idle ones are left out."""
    plain = folded(text)
    words = [word for word in signed_words(plain.replace("'", " ")) if word not in _IDLE]
    return tuple([_BRITISH.sub("or", word) for word in words] if "our" in plain else words)


def _says_nothing(message: Message, question: Question, settings: Settings) -> bool:
    """The same question asked before, or a bare "Noted."."""
    own = term_set(message.content, settings.stop_words)
    is_question = message.content.endswith(("?", "？")) and not re.search(r"[.!。] ?\w", message.content)
    return len(own.difference(question.terms)) < (3 if is_question else 1) or (
        len(own) < 2 and message.role == "assistant"
    )
