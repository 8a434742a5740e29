"""A verdict on a reply or on a memory, and how it moves that memory's rank."""

import json
from typing import Literal

from gateway.domain.caller import Owner
from gateway.domain.memories import Memory
from gateway.domain.recall import ON_TOPIC
from gateway.domain.traces import Trace
from gateway.storage import links, memories, traces
from gateway.storage.database import Session
from gateway.storage.memories import MEMORIES
from gateway.storage.traces import Vote

Rating = Literal["up", "down"]
# The share of a memory's confidence, or of its doubt, that a vote takes. A reply can be bad for other reasons.
_ON_A_MEMORY, _ON_A_REPLY = 0.3, 0.15


async def rate(tx: Session, owner: Owner, trace: Trace, rating: Rating, memory: Memory | None) -> list[str]:
    """The ids of the memories that moved. A second vote on the same thing replaces the first."""
    if memory is None:
        await traces.vote(tx, owner, trace, Vote("", rating))
    earlier = {vote.item: vote for vote in await traces.votes_on(tx, owner, trace.id)}
    moved = [memory] if memory else await _behind(tx, owner, trace)
    for one in moved:
        undone = earlier.get(one.id, Vote(one.id, rating))
        confidence, uses = min(1.0, max(0.0, one.confidence - undone.confidence)), max(0, one.uses - undone.uses)
        share = _ON_A_MEMORY if memory else _ON_A_REPLY
        cast = (
            Vote(one.id, rating, share * (1 - confidence), 1)
            if rating == "up"
            else Vote(one.id, rating, -share * confidence)
        )
        await memories.change(tx, owner, one, confidence=round(confidence + cast.confidence, 6), uses=uses + cast.uses)
        await traces.vote(tx, owner, trace, cast)
    return [one.id for one in moved]


async def _behind(session: Session, owner: Owner, trace: Trace) -> list[Memory]:
    """Those that the reply drew on; or else those that were shown for its topic."""
    shown = await MEMORIES.by_id(session, owner, trace.shown)
    uses = await links.messages_of(session, owner, [memory.id for memory in shown], "use")
    on_topic = {entry["id"] for entry in json.loads(trace.detail).get("memories", ()) if entry["reason"] == ON_TOPIC}
    return [one for one in shown if trace.message in uses[one.id]] or [one for one in shown if one.id in on_topic]
