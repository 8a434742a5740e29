"""Deleting, which can be undone, and erasing, which cannot."""

from gateway.domain.caller import Owner
from gateway.domain.memories import LinkKind, Memory, Status
from gateway.domain.messages import Message
from gateway.index.index import owner_key
from gateway.memory.stores import Stores
from gateway.storage import additions, changes, links, memories, messages, users
from gateway.storage.database import Session
from gateway.storage.messages import MESSAGES

_LINKS: tuple[LinkKind, ...] = ("source", "use")


async def set_status(tx: Session, owner: Owner, memory: Memory, status: Status) -> None:
    """While a memory is deleted, the turns that stated it or drew on it stay out of recall too."""
    await memories.change(tx, owner, memory, status=status)
    if "deleted" in (status, memory.status):
        for turn in await _turns_of(tx, owner, memory):
            hidden = await links.tied_to_deleted(tx, owner, [message.id for message in turn])
            for message in turn:
                await MESSAGES.update(tx, owner, message.id, hidden=hidden)


async def erase_memory(stores: Stores, owner: Owner, memory: Memory) -> None:
    """The turns that stated it or drew on it keep their place in the tree, and lose their text."""
    async with stores.database.transaction() as tx:
        for turn in await _turns_of(tx, owner, memory):
            for message in turn:
                await MESSAGES.update(tx, owner, message.id, content="", tool_calls=(), hidden=True)
                await changes.log(tx, owner, "message", message)
                await additions.remove_showing(tx, owner, message.id)
        await additions.remove_showing(tx, owner, memory.id)
        await links.remove(tx, owner, memory.id)
        await memories.remove(tx, owner, memory)
    await _scrub(stores)


async def erase_user(stores: Stores, owner: Owner) -> None:
    async with stores.database.transaction() as tx:
        await users.remove(tx, owner)
        await changes.log_erasure(tx, owner_key(owner))
    await _scrub(stores)


async def _turns_of(session: Session, owner: Owner, memory: Memory) -> list[list[Message]]:
    turns = {}
    for kind in _LINKS:
        for id in (await links.messages_of(session, owner, [memory.id], kind))[memory.id]:
            if message := await MESSAGES.get(session, owner, id):
                key = message.conversation, message.turn
                turns[key] = await messages.of_turn(session, owner, *key)
    return list(turns.values())


async def _scrub(stores: Stores) -> None:
    stores.embedder.forget()
    stores.backlog.wake()
    await stores.database.scrub()
