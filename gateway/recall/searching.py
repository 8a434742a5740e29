"""Fetching the candidates for a question."""

from datetime import tzinfo

import numpy as np

from gateway.domain.caller import Owner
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


async def search(
    stores: Stores,
    owner: Owner,
    scope: str,
    question: Question,
    vector: Vector | None,
    budget: int,
    places: int,
    zone: tzinfo,
) -> Found:
    query = Query(vector, dict.fromkeys(question.context_terms, _CONTEXT) | dict.fromkeys(question.terms, 1.0))
    scale = max(1, min(4, round(budget / _USUAL_BUDGET)))
    memories = await find_memories(stores, owner, scope, query, _MEMORIES + min(200, 2 * places))
    # Only a question about the past can be answered by a match's neighbours, beyond its reply.
    around = _WITH_NEIGHBOURS * scale if question.looks_back else 5
    said = await find_messages(stores, owner, scope, query, _MESSAGES * scale if question.looks_back else 15, around)
    known = {one.item.id for one in said}
    dated: list[Message] = []
    for period in question.periods[:2] if question.looks_back else ():
        if period.days <= _SHORT_PERIOD:
            start, end = period.bounds(zone)
            dated += await messages.between(
                stores.database, owner, scope, ("user", "assistant"), start, end, _OF_A_DAY
            ) or (
                await messages.between(
                    stores.database, owner, scope, ("user", "assistant"), end, end + TOLD_WITHIN, _OF_A_DAY
                )
            )
    return Found(
        memories, [*said, *(Candidate(message) for message in {m.id: m for m in dated if m.id not in known}.values())]
    )
