"""/requests: why the model was shown what it was, and what came of it."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any

from gateway.admin.call import Body, Call, Json
from gateway.admin.openapi import Operation
from gateway.admin.status import shown_job
from gateway.domain.caller import MemoryStatus, Owner
from gateway.domain.errors import RequestError
from gateway.domain.messages import Message
from gateway.domain.traces import Trace
from gateway.language.text import clipped, folded
from gateway.memory.feedback import Rating, rate
from gateway.pipeline.tracing import sent_text
from gateway.storage import additions, jobs, links, messages, traces
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.storage.orders import ORDERS
from gateway.transfer.exporting import as_record, timestamp
from gateway.transfer.records import Id

_LONGEST_TEXT = 500
# A search reads this many traces at a time, and this many characters of each one's message.
_SCANNED, _SEARCHED = 1000, 2000
_STATUSES = ("all", MemoryStatus.INJECTED, MemoryStatus.SKIPPED, MemoryStatus.DEGRADED, traces.FAILED)


class Feedback(Body):
    rating: Rating
    memory: Id | None = None


async def list_requests(call: Call) -> Json:
    await call.parts.traces.flush()
    before = (await _find(call, call.text("after")))[1].seq if call.text("after") else 0
    asked = await _matching(call, before)
    rows = await traces.numbered(call.database, asked)
    ratings = await traces.ratings(call.database, [trace.id for _, trace in rows])
    return call.page([_summary(owner, trace, asked[trace.seq], ratings.get(trace.id)) for owner, trace in rows])


async def get_request(call: Call) -> Json:
    owner, trace = await _find(call, call.path_id)
    human = await MESSAGES.get(call.database, owner, trace.message)
    votes = {vote.item: vote.rating for vote in await traces.votes_on(call.database, owner, trace.id) if vote.rating}
    return {
        **_summary(owner, trace, human.content if human else None, votes.pop("", None)),
        # An earlier release's traces have none.
        "lacks": {},
        **await with_texts(call, owner, json.loads(trace.detail), trace.shown),
        "added": trace.added,
        "memory_ratings": votes,
        **await _afterwards(call, owner, human),
    }


async def give_feedback(call: Call) -> Json:
    feedback, (owner, trace) = await call.body(Feedback), await _find(call, call.path_id)
    async with call.database.transaction(owner) as tx:
        memory = await MEMORIES.get(tx, owner, feedback.memory)
        if feedback.memory and not memory:
            raise RequestError("This user's memories have no such id.", 404, "not_found")
        moved = await rate(tx, owner, trace, feedback.rating, memory)
    await call.parts.cache.write_through(owner)
    return {"id": trace.id, "rating": feedback.rating, "memories": moved}


async def with_texts(call: Call, owner: Owner, detail: Json, shown: Sequence[str] | None = None) -> Json:
    """Each candidate with its text as it is now; none, if it was erased. `shown` is all that the model saw."""
    if shown is not None:
        detail = await _with_the_unranked(call, owner, detail, shown)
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


async def _with_the_unranked(call: Call, owner: Owner, detail: Json, shown: Sequence[str]) -> Json:
    """What the model saw that this request's search did not bring: from earlier turns, or from a project's brief."""
    carried, old = detail.get("carried"), set[str]()
    if carried:
        old = set(shown[len(shown) - carried["items"] :])
        text = sent_text([addition for *_, addition in await additions.run_to(call.database, owner, carried["after"])])
        # The block is built anew when something in it is deleted, and then this is no longer what was sent.
        carried = {"tokens": carried["tokens"], "text": text if len(text) == carried["length"] else None}
    ranked = {
        name: [entry | {"carried": entry["id"] in old} for entry in detail.get(name, ())]
        for name in ("memories", "quotes")
    }
    others = await MEMORIES.by_id(call.database, owner, set(shown) - {entry["id"] for entry in ranked["memories"]})
    also = [{"id": one.id, "text": one.text, "category": one.category, "carried": one.id in old} for one in others]
    return detail | ranked | {"carried": carried, "also_shown": sorted(also, key=lambda one: shown.index(one["id"]))}


async def _matching(call: Call, before: int) -> dict[int, str | None]:
    """A page of traces and one more, by number, each with its message."""
    status, words = call.choice("status", _STATUSES).removeprefix("all"), folded(call.text("q")).split()
    wanted, found = call.limit + 1, list[tuple[int, str | None]]()
    while len(found) < wanted:
        rows = await traces.asked(call.database, call.whose, status, before, _SCANNED if words else wanted, _SEARCHED)
        if not rows:
            break
        found += [(seq, said) for seq, said in rows if all(map(folded(said or "").__contains__, words))]
        before = rows[-1][0]
    return dict(found[:wanted])


async def _find(call: Call, id: str) -> tuple[Owner, Trace]:
    """With neither an app nor a user named, in any app."""
    await call.parts.traces.flush()
    whose = call.whose if call.text("app") or call.text("user") else None
    if not (found := await traces.find(call.database, id)):
        # Another serving process may be about to write it.
        await asyncio.sleep(0.3)
        found = await traces.find(call.database, id)
    for owner, trace in found:
        if whose in (None, owner, owner.everyone):
            return owner, trace
    whom = " for this user" if whose and whose.user else " in this app" if whose else ""
    raise RequestError(f"No such request{whom}. Traces are kept for traces.days.", 404, "not_found")


def _summary(owner: Owner, trace: Trace, asked: str | None, rating: str | None) -> Json:
    return {
        "id": trace.id,
        **owner._asdict(),
        "created_at": timestamp(trace.created_at),
        "conversation": trace.conversation,
        "status": trace.status,
        "provider_status": trace.provider_status or None,
        "model": trace.model,
        "query": asked and clipped(asked, _LONGEST_TEXT),
        "tokens": trace.tokens,
        "added_ms": trace.added_ms,
        "rating": rating,
    }


async def _afterwards(call: Call, owner: Owner, human: Message | None) -> Json:
    """What was mined from the turn, and the jobs that may mine more."""
    turn = await messages.of_its_turn(call.database, owner, human) if human else []
    # Not another version of the same turn.
    turn = [one for one in turn if human and (one.role != "user" or one.id == human.id)]
    # First, or a job that ends meanwhile would be missing along with its result.
    waiting = await jobs.about(call.database, owner, [one.id for one in turn])
    ids = await links.items_from(call.database, owner, turn)
    orders = await ORDERS.select(call.database, owner, "AND message = ?", human.id) if human else []
    mined = {
        "memories": [as_record(row) for row in await MEMORIES.by_id(call.database, owner, ids)],
        "instructions": [as_record(row) for row in await INSTRUCTIONS.by_id(call.database, owner, ids)],
        "orders": [as_record(row) for row in orders],
    }
    return {"mined": mined, "jobs": [shown_job(job, error) for job, error in waiting]}


# An id may hold a slash, so a longer path comes before the shorter one that would swallow it.
OPERATIONS = [
    Operation("GET", "/requests", list_requests, "List requests, newest first", "user status q limit after"),
    Operation("POST", "/requests/{id}/feedback", give_feedback, "Rate a reply or a memory", "user", Feedback),
    Operation("GET", "/requests/{id}", get_request, "A request's trace", "user"),
]
