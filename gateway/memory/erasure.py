"""Deleting, which can be undone, and erasing, which cannot."""

from gateway.domain.caller import Owner
from gateway.domain.memories import LinkKind, Memory, Status
from gateway.domain.messages import Message
from gateway.index.index import owner_key
from gateway.language.text import one_line
from gateway.memory.stores import Stores
from gateway.storage import additions, changes, links, memories, messages, users, working_memories
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Session
from gateway.storage.messages import MESSAGES
from gateway.storage.working_memories import WORKING_MEMORIES

_LINKS: tuple[LinkKind, ...] = ("source", "use")


async def set_status(tx: Session, owner: Owner, memory: Memory, status: Status) -> None:
    """While a memory is deleted, the turns that stated it or drew on it stay out of recall too."""
    await memories.change(tx, owner, memory, status=status)
    if status == "deleted":
        # Or an append-only conversation would send it again.
        await additions.remove_showing(tx, owner, memory.id)
    if "deleted" in (status, memory.status):
        for turn in await _turns_of(tx, owner, memory):
            hidden = await links.tied_to_deleted(tx, owner, [message.id for message in turn])
            await set_hidden(tx, owner, turn, hidden)


async def set_hidden(tx: Session, owner: Owner, turn: list[Message], hidden: bool) -> None:
    for message in turn:
        await MESSAGES.update(tx, owner, message.id, hidden=hidden)
        if hidden:
            await additions.remove_showing(tx, owner, message.id)
    if hidden:
        await drop_notes(tx, owner, turn)


async def drop_notes(tx: Session, owner: Owner, turn: list[Message]) -> None:
    """Take out of a conversation's summary, title and working memory what may have come from this turn."""
    first, said = turn[0], " ".join(one_line(message.content) for message in turn)
    await CONVERSATIONS.update(tx, owner, first.conversation, summary="", **({"title": ""} if first.turn == 1 else {}))
    for conversation in (first.conversation, ""):
        if notes := await working_memories.get(tx, owner, first.scope, conversation):
            kept = {name: value for name, value in notes.fields.items() if value not in said}
            await WORKING_MEMORIES.update(tx, owner, notes.id, fields=kept)


async def erase_memory(stores: Stores, owner: Owner, memory: Memory) -> None:
    """The turns that stated it or drew on it keep their place in the tree, and lose their text."""
    async with stores.database.transaction() as tx:
        for turn in await _turns_of(tx, owner, memory):
            await drop_notes(tx, owner, turn)
            for message in turn:
                await MESSAGES.update(tx, owner, message.id, content="", tool_calls=(), hidden=True)
                await changes.log(tx, owner, "message", message)
                await additions.remove_showing(tx, owner, message.id)
        await additions.remove_showing(tx, owner, memory.id)
        await links.remove(tx, owner, memory.id)
        await memories.remove(tx, owner, memory)
    await _scrub(stores, owner)


async def erase_user(stores: Stores, owner: Owner) -> None:
    async with stores.database.transaction() as tx:
        await users.remove(tx, owner)
        await changes.log_erasure(tx, owner_key(owner))
    await _scrub(stores, owner)


async def _turns_of(session: Session, owner: Owner, memory: Memory) -> list[list[Message]]:
    turns = {}
    for kind in _LINKS:
        for id in (await links.messages_of(session, owner, [memory.id], kind))[memory.id]:
            if message := await MESSAGES.get(session, owner, id):
                key = message.conversation, message.turn
                turns[key] = await messages.of_turn(session, owner, *key)
    return list(turns.values())


async def _scrub(stores: Stores, owner: Owner) -> None:
    stores.profiles.drop(owner)
    stores.embedder.forget()
    stores.backlog.wake()
    await stores.database.scrub()
