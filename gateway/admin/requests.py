"""/requests: why the model was shown what it was, and what came of it."""

import json
from typing import Any

from gateway.admin.call import Body, Call, Json
from gateway.admin.openapi import Operation
from gateway.domain.caller import Owner
from gateway.domain.errors import RequestError
from gateway.domain.traces import Trace
from gateway.language.text import clipped
from gateway.memory.feedback import Rating, rate
from gateway.storage import links, messages, traces
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.storage.orders import ORDERS
from gateway.transfer.exporting import as_record, timestamp
from gateway.transfer.records import Id

_LONGEST_TEXT = 500


class Feedback(Body):
    rating: Rating
    memory: Id | None = None


async def list_requests(call: Call) -> Json:
    await call.parts.traces.flush()
    before = (await _find(call, call.text("after")))[1].seq if call.text("after") else 0
    rows = await traces.newest(call.database, call.whose, before, call.limit + 1)
    ratings = await traces.ratings(call.database, [trace.id for _, trace in rows])
    return call.page([await _summary(call, Owner(call.whose.app, user), trace, ratings) for user, trace in rows])


async def get_request(call: Call) -> Json:
    owner, trace = await _find(call, call.path_id)
    summary = await _summary(call, owner, trace, await traces.ratings(call.database, [trace.id]))
    detail = await with_texts(call, owner, json.loads(trace.detail))
    return summary | detail | {"added": trace.added, "mined": await _mined(call, owner, trace)}


async def give_feedback(call: Call) -> Json:
    feedback, (owner, trace) = await call.body(Feedback), await _find(call, call.path_id)
    async with call.database.transaction() as tx:
        memory = await MEMORIES.get(tx, owner, feedback.memory)
        if feedback.memory and not memory:
            raise RequestError("This user's memories have no such id.", 404, "not_found")
        moved = await rate(tx, owner, trace, feedback.rating, memory)
    await call.parts.cache.write_through(owner)
    return {"id": trace.id, "rating": feedback.rating, "memories": moved}


async def with_texts(call: Call, owner: Owner, detail: Json) -> Json:
    """Each candidate with its text as it is now; none, if it was erased."""
    ids = {name: [entry["id"] for entry in detail.get(name, ())] for name in ("memories", "quotes")}
    known: dict[str, dict[str, Any]] = {}
    for memory in await MEMORIES.by_id(call.database, owner, ids["memories"]):
        known[memory.id] = {"text": memory.text, "category": memory.category}
    for message in await MESSAGES.by_id(call.database, owner, ids["quotes"]):
        said = {"role": message.role, "conversation": message.conversation, "created_at": timestamp(message.created_at)}
        known[message.id] = {"text": clipped(message.content, _LONGEST_TEXT), **said}
    return detail | {
        name: [entry | known.get(entry["id"], {"text": None}) for entry in detail.get(name, ())] for name in ids
    }


async def _find(call: Call, id: str) -> tuple[Owner, Trace]:
    await call.parts.traces.flush()
    if found := await traces.find(call.database, call.whose, id):
        return found
    raise RequestError("No such request. Traces are kept for traces.days.", 404, "not_found")


async def _summary(call: Call, owner: Owner, trace: Trace, ratings: dict[str, str]) -> Json:
    asked = await MESSAGES.get(call.database, owner, trace.message)
    return {
        "id": trace.id,
        "user": owner.user,
        "created_at": timestamp(trace.created_at),
        "conversation": trace.conversation,
        "status": trace.status,
        "model": trace.model,
        "query": clipped(asked.content, _LONGEST_TEXT) if asked else None,
        "tokens": trace.tokens,
        "added_ms": trace.added_ms,
        "rating": ratings.get(trace.id),
    }


async def _mined(call: Call, owner: Owner, trace: Trace) -> Json:
    human = await MESSAGES.get(call.database, owner, trace.message)
    turn = await messages.of_its_turn(call.database, owner, human) if human else []
    # Not another version of the same turn.
    ids = await links.items_from(call.database, owner, [m for m in turn if m.role != "user" or m.id == trace.message])
    orders = await ORDERS.select(call.database, owner, "AND message = ?", trace.message) if human else []
    return {
        "memories": [as_record(row) for row in await MEMORIES.by_id(call.database, owner, ids)],
        "instructions": [as_record(row) for row in await INSTRUCTIONS.by_id(call.database, owner, ids)],
        "orders": [as_record(row) for row in orders],
    }


# An id may hold a slash, so a longer path comes before the shorter one that would swallow it.
OPERATIONS = [
    Operation("GET", "/requests", list_requests, "List requests, newest first", "user limit after"),
    Operation("POST", "/requests/{id}/feedback", give_feedback, "Rate a reply or a memory", "user", Feedback),
    Operation("GET", "/requests/{id}", get_request, "A request's trace", "user"),
]
