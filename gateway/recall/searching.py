"""Fetching the candidates for a question."""

import numpy as np

from gateway.domain.caller import Caller
from gateway.domain.messages import Message
from gateway.domain.recall import Candidate, Question
from gateway.index.embedder import Embedder
from gateway.index.vectors import Vector
from gateway.memory.search import Query, find_memories, find_messages
from gateway.memory.stores import Stores
from gateway.recall.ranking import Found
from gateway.recall.signals import TOLD_WITHIN
from gateway.storage import messages

# How much a follow-up's earlier words count, beside its own.
_CONTEXT = 0.8
_MEMORIES, _MESSAGES, _WITH_NEIGHBOURS, _OF_A_DAY = 12, 45, 15, 60
# Up to this, a period is short enough for its messages to count whatever their words.
_SHORT_PERIOD = 7
# The sizes above fill this many tokens.
_USUAL_BUDGET = 1500


async def embed_question(embedder: Embedder, question: Question) -> Vector | None:
    vector = await embedder.embed(question.text) if question.text else None
    if vector is None or not question.context:
        return vector
    mixed: Vector = vector + np.float32(_CONTEXT) * await embedder.embed(question.context)
    return mixed / np.float32(np.linalg.norm(mixed))


async def search(stores: Stores, caller: Caller, question: Question, vector: Vector | None, places: int) -> Found:
    """`places` is how many memories can be shown."""
    owner, scope = caller.owner, caller.scope
    query = Query(vector, dict.fromkeys(question.context_terms, _CONTEXT) | dict.fromkeys(question.terms, 1.0))
    memories = await find_memories(stores, owner, scope, query, _MEMORIES + min(200, 2 * places))
    if not question.looks_back:
        # Only close matches will be quoted, with their replies.
        return Found(memories, await find_messages(stores, owner, scope, query, _MESSAGES // 3, _WITH_NEIGHBOURS // 3))
    scale = max(1, min(4, round(caller.budget / _USUAL_BUDGET)))
    matches = await find_messages(stores, owner, scope, query, _MESSAGES * scale, _WITH_NEIGHBOURS * scale)
    dated: dict[str, Candidate[Message]] = {}
    for period in question.periods[:2]:
        if period.days <= _SHORT_PERIOD:
            start, end = period.bounds(caller.timezone)
            said = await messages.between(stores.database, owner, scope, start, end, _OF_A_DAY)
            said = said or await messages.between(stores.database, owner, scope, end, end + TOLD_WITHIN, _OF_A_DAY)
            dated |= {message.id: Candidate(message) for message in said}
    return Found(memories, list((dated | {one.item.id: one for one in matches}).values()))
