"""Leaving behind what an edit or a regeneration replaced. It stays stored, and counts again if the user goes back."""

from collections.abc import Sequence

from gateway.domain.caller import Owner
from gateway.domain.messages import Message
from gateway.storage import jobs, links, memories, messages
from gateway.storage.database import Session
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.storage.orders import ORDERS


async def follow(tx: Session, owner: Owner, message: Message, before: Sequence[Message] = ()) -> None:
    """Make the branch of this new message the one that counts."""
    # An answer whose own turn is marked too was left behind; an instruction's message is marked alone.
    returned_to = [
        one
        for at, one in enumerate(before)
        if one.kind == "replaced" and "assistant" in (m.role for m in before[at : at + 2] if m.kind == "replaced")
    ]
    for one in returned_to:
        await MESSAGES.update(tx, owner, one.id, kind="", mined=one.role != "user")
        if one.role == "user":
            await jobs.add(tx, owner, "mine", one)
    for one in (*returned_to, message):
        others = await messages.versions(tx, owner, one)
        if left := [m for m in others if (m.seq < one.seq or one is not message) and m.kind != "replaced"]:
            await _leave(tx, owner, await messages.descendants(tx, owner, left))


async def _leave(tx: Session, owner: Owner, left: Sequence[Message]) -> None:
    ids, items = {message.id for message in left}, await links.items_from(tx, owner, left)
    await messages.mark_replaced(tx, owner, ids)
    sources = await links.messages_of(tx, owner, items, "source")
    only_there = [id for id in items if ids.issuperset(sources[id])]
    for memory in await MEMORIES.by_id(tx, owner, only_there):
        # What a tool did stays done.
        if memory.status == "active" and memory.source == "extracted_from_chat" and memory.category != "action":
            await memories.change(tx, owner, memory, status="superseded")
            for older in await MEMORIES.select(tx, owner, "AND status = 'superseded' AND superseded_by = ?", memory.id):
                if older.id not in only_there:
                    await memories.change(tx, owner, older, status="active", superseded_by=None)
    for instruction in await INSTRUCTIONS.by_id(tx, owner, only_there):
        if instruction.status == "active" and instruction.from_chat:
            await INSTRUCTIONS.update(tx, owner, instruction.id, status="superseded")
    # An order for a turn follows its branch by itself.
    for order in await ORDERS.select(tx, owner, "AND status = 'waiting' AND kind <> 'turn'"):
        if order.message in ids:
            await ORDERS.update(tx, owner, order.id, status="cancelled")
