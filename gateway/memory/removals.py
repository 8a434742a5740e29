"""Removing a message by hand, and bringing back what was removed, forgotten or withdrawn."""

from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.messages import Message
from gateway.domain.removals import Removal
from gateway.ids import new_id
from gateway.memory import deletion
from gateway.storage import additions, links, memories, messages
from gateway.storage.database import Session
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.storage.orders import ORDERS
from gateway.storage.removals import REMOVALS


async def remove_turn(tx: Session, owner: Owner, message: Message, now: datetime) -> Removal:
    """As a removal, so that it is undone, exported and in time erased like one from chat. Its orders end with it."""
    if made := await REMOVALS.first(
        tx, owner, "AND message = ? AND messages = ? AND status = 'removed'", message.id, (message.id,)
    ):
        return made
    turn = {one.id for one in await messages.of_its_turn(tx, owner, message)}
    ended = [order.id for order in await ORDERS.select(tx, owner, "AND status = 'waiting'") if order.message in turn]
    for id in ended:
        await ORDERS.update(tx, owner, id, status="cancelled", updated_at=now)
        await additions.remove_showing(tx, owner, id)
    removal = Removal(
        id=new_id("rem"),
        scope=message.scope,
        message=message.id,
        messages=(message.id,),
        orders=tuple(ended),
        created_at=now,
    )
    await REMOVALS.insert(tx, owner, removal)
    await deletion.hide(tx, owner, removal, [message])
    return removal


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
        await deletion.set_instruction_status(tx, owner, instruction, "active")
        await INSTRUCTIONS.update(tx, owner, instruction.id, updated_at=now)
        for id in (await links.messages_of(tx, owner, [instruction.id], "source"))[instruction.id]:
            await MESSAGES.update(tx, owner, id, kind="order")
    for id in removal.orders:
        await ORDERS.update(tx, owner, id, status="waiting", updated_at=now)
    await deletion.show_again(tx, owner, removal.id, "hides")
    await REMOVALS.update(tx, owner, removal.id, status="undone")
    return [memory.seq for memory in (*back, *spare)]
