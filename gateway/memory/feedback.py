"""A verdict on a reply or on a memory, and how it moves that memory's rank."""

import json
from typing import Literal

from gateway.domain.caller import Owner
from gateway.domain.memories import Memory
from gateway.domain.recall import ON_TOPIC
from gateway.domain.traces import Trace
from gateway.runtime import counting
from gateway.storage import counts, links, memories, traces
from gateway.storage.database import Session
from gateway.storage.memories import MEMORIES
from gateway.storage.traces import Vote

Rating = Literal["up", "down"]
# The share of a memory's confidence, or of its doubt, that a vote takes. A reply can be bad for other reasons.
_ON_A_MEMORY, _ON_A_REPLY = 0.3, 0.15


async def rate(tx: Session, owner: Owner, trace: Trace, rating: Rating, memory: Memory | None) -> list[str]:
    """The ids of the memories that moved. A second vote on the same thing replaces the first."""
    before = await traces.votes_on(tx, owner, trace.id)
    earlier = {vote.item: vote for vote in before}
    if memory is None:
        await traces.vote(tx, owner, trace, Vote("", rating))
    moved = [memory] if memory else await _following(tx, owner, trace, before)
    share, own = (_ON_A_MEMORY, rating) if memory else (_ON_A_REPLY, "")
    for one in moved:
        undone = earlier.get(one.id, Vote(one.id, own))
        confidence, uses = min(1.0, max(0.0, one.confidence - undone.confidence)), max(0, one.uses - undone.uses)
        gain, use = (share * (1 - confidence), 1) if rating == "up" else (-share * confidence, 0)
        await memories.change(tx, owner, one, confidence=round(confidence + gain, 6), uses=uses + use)
        await traces.vote(tx, owner, trace, Vote(one.id, own, gain, use))
    change = counting.of_votes(trace, await traces.votes_on(tx, owner, trace.id))
    change.subtract(counting.of_votes(trace, before))
    await counts.add(tx, {owner: counts.at(trace.created_at, change)})
    return [one.id for one in moved]


async def _following(session: Session, owner: Owner, trace: Trace, votes: list[Vote]) -> list[Memory]:
    """The memories that a vote on the reply moves: not one with a vote of its own, and all that it moved before."""
    ids = {one.id for one in await _behind(session, owner, trace)} | {vote.item for vote in votes}
    return await MEMORIES.by_id(session, owner, ids - {vote.item for vote in votes if vote.rating})


async def _behind(session: Session, owner: Owner, trace: Trace) -> list[Memory]:
    """Those that the reply drew on; or else those that were shown for its topic."""
    shown = await MEMORIES.by_id(session, owner, trace.shown)
    uses = await links.messages_of(session, owner, [memory.id for memory in shown], "use")
    on_topic = {entry["id"] for entry in json.loads(trace.detail).get("memories", ()) if entry["reason"] == ON_TOPIC}
    return [one for one in shown if trace.message in uses[one.id]] or [one for one in shown if one.id in on_topic]
