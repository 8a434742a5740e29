"""Erasing, which cannot be undone."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gateway.domain.caller import Owner
from gateway.domain.memories import Instruction, Memory
from gateway.domain.messages import Conversation
from gateway.ids import owner_key
from gateway.memory.deletion import drop_notes, turns_of
from gateway.storage import additions, changes, links, memories, messages, traces, users, working_memories
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Session
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.storage.orders import ORDERS
from gateway.wiring import Stores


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
    for turn in await turns_of(tx, owner, item):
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
