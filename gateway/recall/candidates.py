"""Fetching the candidates for a question."""

import asyncio
import re
from dataclasses import replace

import numpy as np

from gateway.domain.caller import Caller
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.recall import Candidate, Found, Question
from gateway.index.embedder import Embedder
from gateway.memory.search import Hits, Query, Search
from gateway.models.encoder import Vector
from gateway.recall.needs import with_sources
from gateway.recall.people import with_linked
from gateway.recall.signals import TOLD_WITHIN
from gateway.storage import messages

# How much a follow-up's earlier words count, beside its own.
_CONTEXT = 0.8
# Half as much where it names a subject of its own: "Is it time to feed my cat?"
_OWN = re.compile(r"\bmy \w", re.IGNORECASE)
# Matches taken for a question about the past, and for any other request, which is shown only the closest.
_MEMORIES, _FEW_MEMORIES, _MESSAGES, _FEW_MESSAGES = 12, 4, 45, 15
_WITH_NEIGHBOURS, _OF_A_DAY = 3, 60
# Only the best few matches by keyword alone can count as on topic.
_BY_KEYWORD, _NEEDED = 10, 10
# Up to this, a period is short enough for its messages to count whatever their words.
_SHORT_PERIOD = 7
# The sizes above fill this many tokens.
_USUAL_BUDGET = 1500


async def embed_question(embedder: Embedder, question: Question) -> Vector | None:
    vector = await embedder.embed(question.text) if question.text else None
    if vector is None or not question.context:
        return vector
    mixed: Vector = vector + np.float32(_context_weight(question)) * await embedder.embed(question.context)
    return mixed / np.float32(np.linalg.norm(mixed))


async def candidates(
    search: Search,
    caller: Caller,
    question: Question,
    vector: Vector | asyncio.Future[Vector | None] | None,
    places: int,
    as_read: asyncio.Future[Question] | None = None,
) -> Found:
    """`places` is how many memories can be shown.

    `as_read` is the question once the reader has seen it. What its words alone settle is searched for meanwhile.
    """
    weights = dict.fromkeys(question.context_terms, _context_weight(question)) | dict.fromkeys(question.terms, 1.0)
    query, worded = Query(vector, weights), question

    def hits(asked: Question) -> asyncio.Future[tuple[Hits, Hits]]:
        most = (_MEMORIES if asked.looks_back else _FEW_MEMORIES) + min(200, 2 * places)
        return asyncio.gather(
            search.memory_hits(caller.owner, caller.reach, query, most, _BY_KEYWORD),
            search.message_hits(caller.owner, caller.reach, query, _messages_wanted(caller, asked)),
        )

    (known, said), needs = await asyncio.gather(hits(worded), _needs(search, worded, query))
    question = await asyncio.shield(as_read) if as_read else worded
    if question.looks_back != worded.looks_back:
        known, said = await hits(question)
    found = Found(
        *await asyncio.gather(
            _memories(search, caller, question, known, needs), _messages(search, caller, question, said, needs)
        )
    )
    if question.is_about_the_user:
        found = await with_sources(found, search.database, caller, question)
    # Following a name takes the embedder too.
    is_last = question.speaker or await query.embedded() is None
    return found if is_last else await with_linked(found, search, caller, question)


def _context_weight(question: Question) -> float:
    return _CONTEXT / 2 if _OWN.search(question.text) else _CONTEXT


def _messages_wanted(caller: Caller, question: Question) -> int:
    return _MESSAGES * max(1, min(4, round(caller.budget / _USUAL_BUDGET))) if question.looks_back else _FEW_MESSAGES


async def _needs(search: Search, question: Question, query: Query) -> Vector | None:
    vector = await query.embedded()
    return None if question.speaker or vector is None else search.embedder.needs(vector)


async def _memories(
    search: Search, caller: Caller, question: Question, hits: Hits, needs: Vector | None
) -> list[Candidate[Memory]]:
    owner, reach, most = caller.owner, caller.reach, _NEEDED * (1 + question.is_about_the_user)
    needed = await search.index.nearest(owner, reach, "memory", needs, most)
    return await search.memories_of(owner, reach, replace(hits, needed=needed))


async def _messages(
    search: Search, caller: Caller, question: Question, hits: Hits, needs: Vector | None
) -> list[Candidate[Message]]:
    owner, reach, wanted = caller.owner, caller.reach, _messages_wanted(caller, question)
    if question.is_about_the_user:
        needed = await search.index.nearest(owner, reach, "message", needs, min(wanted, 3 * _NEEDED))
        hits = replace(hits, needed=needed)
    if not question.looks_back:
        # Only close matches will be quoted, with their replies.
        return await search.messages_of(owner, reach, hits, wanted, _WITH_NEIGHBOURS, int(question.is_personal))
    matches = await search.messages_of(owner, reach, hits, wanted, wanted // 3, turns_around=1)
    dated: dict[str, Candidate[Message]] = {}
    for period in question.periods[:2]:
        if period.days <= _SHORT_PERIOD:
            start, end = period.bounds(caller.timezone)
            said = await messages.between(search.database, owner, reach, start, end, _OF_A_DAY)
            said = said or await messages.between(search.database, owner, reach, end, end + TOLD_WITHIN, _OF_A_DAY)
            dated |= {message.id: Candidate(message) for message in said}
    return list((dated | {one.item.id: one for one in matches}).values())
