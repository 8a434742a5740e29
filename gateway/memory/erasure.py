"""Deleting, which can be undone, and erasing, which cannot."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from gateway.domain.caller import Owner
from gateway.domain.memories import Instruction, LinkKind, Memory, Status
from gateway.domain.messages import Conversation, Message
from gateway.index.index import owner_key
from gateway.language.text import one_line
from gateway.memory.stores import Stores
from gateway.storage import additions, changes, links, memories, messages, traces, users, working_memories
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Session
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.storage.orders import ORDERS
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


async def set_conversation_status(tx: Session, owner: Owner, conversation: Conversation, status: str) -> None:
    """While it is deleted its messages stay out of recall. What was mined from them stays."""
    # Linked, so that restoring it brings back no message that was hidden for another reason.
    mark = replace(conversation, id=f"deleted {conversation.id}")
    if status == "deleted":
        for message in await messages.of_conversation(tx, owner, conversation.id):
            if not message.hidden:
                await links.add(tx, owner, mark, message.id, "use")
                await MESSAGES.update(tx, owner, message.id, hidden=True)
                await additions.remove_showing(tx, owner, message.id)
    else:
        for id in (await links.messages_of(tx, owner, [mark.id], "use"))[mark.id]:
            await MESSAGES.update(tx, owner, id, hidden=await links.tied_to_deleted(tx, owner, [id]))
        await links.remove(tx, owner, mark.id)
    await CONVERSATIONS.update(tx, owner, conversation.id, status=status)


async def remove_copies(tx: Session, owner: Owner, id: str) -> None:
    """Of a memory's, an instruction's or a message's text, in what was added to requests."""
    await additions.remove_showing(tx, owner, id)
    await traces.blank_showing(tx, owner, id)


async def erase_memory(stores: Stores, owner: Owner, memory: Memory) -> None:
    async with _erasing(stores, owner) as tx:
        await _erase_item(tx, owner, memory)


async def erase_instruction(stores: Stores, owner: Owner, instruction: Instruction) -> None:
    async with _erasing(stores, owner) as tx:
        await _erase_item(tx, owner, instruction)


async def erase_conversation(stores: Stores, owner: Owner, conversation: Conversation) -> None:
    """With it goes whatever was mined from it alone."""
    async with _erasing(stores, owner) as tx:
        said = await messages.of_conversation(tx, owner, conversation.id)
        ids = {message.id for message in said}
        for message in said:
            mined = await links.items_from(tx, owner, [message])
            sources = await links.messages_of(tx, owner, mined, "source")
            only_here = [id for id in mined if ids.issuperset(sources[id])]
            for memory in await MEMORIES.by_id(tx, owner, only_here):
                await _erase_item(tx, owner, memory)
            for instruction in await INSTRUCTIONS.by_id(tx, owner, only_here):
                await _erase_item(tx, owner, instruction)
            for order in await ORDERS.select(tx, owner, "AND message = ?", message.id):
                await remove_copies(tx, owner, order.id)
                await ORDERS.delete(tx, owner, order.id)
        for message in said:
            await drop_notes(tx, owner, [message])
            await remove_copies(tx, owner, message.id)
            await additions.remove_of(tx, owner, message.id)
            await messages.remove(tx, owner, message)
        await working_memories.remove_of(tx, owner, conversation.id)
        await CONVERSATIONS.delete(tx, owner, conversation.id)


async def _erase_item(tx: Session, owner: Owner, item: Memory | Instruction) -> None:
    """The turns that stated it or drew on it keep their place in the tree, and lose their text."""
    for turn in await _turns_of(tx, owner, item):
        await drop_notes(tx, owner, turn)
        for message in turn:
            await MESSAGES.update(tx, owner, message.id, content="", tool_calls=(), hidden=True)
            await changes.log(tx, owner, "message", message)
            await remove_copies(tx, owner, message.id)
    await remove_copies(tx, owner, item.id)
    await links.remove(tx, owner, item.id)
    await (memories.remove(tx, owner, item) if isinstance(item, Memory) else INSTRUCTIONS.delete(tx, owner, item.id))


async def erase_user(stores: Stores, owner: Owner) -> None:
    async with _erasing(stores, owner, "erasure") as tx:
        await users.remove(tx, owner)


async def _turns_of(session: Session, owner: Owner, memory: Memory | Instruction) -> list[list[Message]]:
    turns = {}
    for kind in _LINKS:
        for id in (await links.messages_of(session, owner, [memory.id], kind))[memory.id]:
            if message := await MESSAGES.get(session, owner, id):
                key = message.conversation, message.turn, message.scope
                turns[key] = await messages.of_its_turn(session, owner, message)
    return list(turns.values())


@asynccontextmanager
async def _erasing(stores: Stores, owner: Owner, kind: changes.Erasure = "part erased") -> AsyncIterator[Session]:
    await stores.tracing.flush()
    async with stores.database.transaction() as tx:
        yield tx
        # All of them, since summaries, history data and retractions copy text without its id.
        await traces.blank_all(tx, owner)
        await changes.log_erasure(tx, owner_key(owner), kind)
    stores.backlog.wake()
    # It is done even if this fails, and the worker tries again.
    with stores.faults.guard("erasure"):
        await stores.aftermath.clean_up()
