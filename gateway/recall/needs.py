"""What a request needs, though it does not resemble it."""

from collections.abc import Sequence
from dataclasses import replace

from gateway.domain.caller import Caller
from gateway.domain.memories import Memory
from gateway.domain.recall import Candidate, Found, Question
from gateway.language.dating import undated
from gateway.language.passages import THEN, passage_spans, searched
from gateway.storage import links
from gateway.storage.database import Session
from gateway.storage.messages import MESSAGES

# The log-odds that will do, less the more the answer depends on who asks; and how many may pass for that alone.
_LEAST, _BY_THE_REQUEST, _SUREST, _FEW, _MANY = -0.9, 0.55, 3.5, 3, 11
# Log-odds for each unit of plain similarity above the rest; and for a taste or a limit, which apply widely.
_SIMILARITY, _WIDELY = 10, 1.5
# How far behind the likeliest one may be.
_BEHIND = 6


def needed(candidates: Sequence[Candidate[Memory]], question: Question) -> dict[str, float]:
    """By id, each with its standing: 1 for the likeliest, and over a half for all."""
    if question.looks_back and len(question.terms) <= 1 and not (question.is_lookup or question.follows_up):
        # "What do you know about me?"
        return {one.item.id: 0.6 for one in candidates if one.item.status == "active" and not one.item.sensitive}
    personal = min(0 if question.follows_up else _SUREST, question.personal)
    least, most = _LEAST - _BY_THE_REQUEST * personal, _MANY if question.is_about_the_user and personal else _FEW
    usual = min((one.similarity for one in candidates if one.similarity), default=0)

    def odds_of(one: Candidate[Memory]) -> float:
        applies = one.item.category in ("preference", "constraint") and not question.looks_back
        return one.need + _WIDELY * applies + _SIMILARITY * max(0, one.similarity - usual)

    odds = [(odds_of(one), one.item.id) for one in candidates if one.need >= least and one.item.status == "active"]
    best = max(odds, default=(0, ""))[0]
    return {id: 1 - (best - its) / _BEHIND / 2 for its, id in sorted(odds, reverse=True)[:most] if best - its < _BEHIND}


async def with_sources(found: Found, session: Session, caller: Caller, question: Question) -> Found:
    """The messages that told those facts, since only a few can be shown as memories."""
    if not (standings := needed(found.memories, question)):
        return found
    sources = await links.messages_of(session, caller.owner, standings, "source")
    told = {ids[0]: one for one in found.memories if (ids := sources.get(one.item.id))}
    messages = {one.item.id: one for one in found.messages}
    for row in await MESSAGES.by_id(session, caller.owner, told):
        if caller.reach.sees(row) and not row.hidden and row.kind != "replaced":
            memory, known = told[row.id], messages.get(row.id, Candidate(row))
            passage = known.passage if question.looks_back and known.similarity else _passage(memory.item, row.content)
            messages[row.id] = known._replace(
                need=max(known.need, memory.need), standing=standings[memory.item.id], passage=passage
            )
    return replace(found, messages=list(messages.values()))


def _passage(memory: Memory, text: str) -> int:
    # Its first letter may have been raised.
    at = (text := searched(text)).find(undated(memory.as_said).rpartition(THEN)[2][1:30])
    return next(number for number, (_, end) in enumerate([*passage_spans(text), (0, at + 1)]) if at < end)
