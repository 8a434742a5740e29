"""Bringing back what a message had forgotten or withdrawn."""

from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.removals import Removal
from gateway.memory import deletion
from gateway.storage import links, memories
from gateway.storage.database import Session
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.storage.orders import ORDERS
from gateway.storage.removals import REMOVALS


async def undo(tx: Session, owner: Owner, removal: Removal, now: datetime) -> list[int]:
    """Returns the numbers of the memories that changed. What was erased meanwhile stays gone."""
    back = [memory for memory in await MEMORIES.by_id(tx, owner, removal.memories) if memory.status == "deleted"]
    for memory in back:
        await deletion.set_status(tx, owner, memory, removal.memories[memory.id])
    # The whole is back, and says the same.
    spare = [
        m for m in await MEMORIES.by_id(tx, owner, removal.remainders) if back and m.source == "extracted_from_chat"
    ]
    for memory in spare:
        await links.remove(tx, owner, memory.id)
        await memories.remove(tx, owner, memory)
    for instruction in await INSTRUCTIONS.by_id(tx, owner, removal.instructions):
        await INSTRUCTIONS.update(tx, owner, instruction.id, status="active", updated_at=now)
        for id in (await links.messages_of(tx, owner, [instruction.id], "source"))[instruction.id]:
            await MESSAGES.update(tx, owner, id, kind="order")
    for id in removal.orders:
        await ORDERS.update(tx, owner, id, status="waiting", updated_at=now)
    await deletion.show_again(tx, owner, removal.id, "hides")
    await REMOVALS.update(tx, owner, removal.id, status="undone")
    return [memory.seq for memory in (*back, *spare)]
