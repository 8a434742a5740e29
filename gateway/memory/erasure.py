"""Erasing, which cannot be undone."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gateway.domain.caller import Owner
from gateway.domain.memories import Instruction, Memory
from gateway.domain.messages import Conversation, Message
from gateway.domain.removals import Removal
from gateway.ids import owner_key
from gateway.memory.corrections import earlier_turns, marks_of
from gateway.memory.deletion import drop_notes, turns_of
from gateway.memory.erasure_log import ErasureLog
from gateway.runtime.backlog import Backlog
from gateway.runtime.faults import Faults
from gateway.runtime.trace_writer import TraceWriter
from gateway.storage import additions, changes, edits, links, memories, messages, traces, users, working_memories
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Database, Session
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.storage.orders import ORDERS
from gateway.storage.removals import REMOVALS


class Eraser:
    def __init__(
        self, database: Database, erasures: ErasureLog, traces: TraceWriter, backlog: Backlog, faults: Faults
    ) -> None:
        self._database, self._erasures, self._traces = database, erasures, traces
        self._backlog, self._faults = backlog, faults

    async def item(self, owner: Owner, item: Memory | Instruction) -> None:
        async with self._erasing(owner) as tx:
            await _erase_item(tx, owner, item)

    async def conversation(self, owner: Owner, conversation: Conversation) -> None:
        """With it goes whatever was mined from it alone."""
        async with self._erasing(owner) as tx:
            said = await messages.of_conversation(tx, owner, conversation.id)
            await _erase_mined(tx, owner, said)
            for message in said:
                await drop_notes(tx, owner, [message])
                await remove_copies(tx, owner, message.id)
                await additions.remove_of(tx, owner, message.id)
                await messages.remove(tx, owner, message)
            await working_memories.remove_of(tx, owner, conversation.id)
            await CONVERSATIONS.delete(tx, owner, conversation.id)

    async def turn(self, owner: Owner, message: Message) -> None:
        """It keeps its place in the tree and loses its text. With it goes whatever was mined from it alone."""
        async with self._erasing(owner) as tx:
            said = await messages.of_its_turn(tx, owner, message)
            await _erase_mined(tx, owner, said)
            await _blank(tx, owner, said)

    async def removal(self, owner: Owner, removal: Removal) -> None:
        """The turns that it hid. Its memories and instructions are deleted ones, and go as those do."""
        async with self._erasing(owner) as tx:
            for id in (removal.message, *removal.messages):
                if (message := await MESSAGES.get(tx, owner, id)) and message.hidden:
                    await _blank(tx, owner, await messages.of_its_turn(tx, owner, message))
            for id in removal.orders:
                await remove_copies(tx, owner, id)
                await ORDERS.delete(tx, owner, id)
            await REMOVALS.delete(tx, owner, removal.id)

    async def user(self, owner: Owner) -> None:
        async with self._erasing(owner, "erasure") as tx:
            await users.remove(tx, owner)

    @asynccontextmanager
    async def _erasing(self, owner: Owner, kind: changes.Erasure = "part erased") -> AsyncIterator[Session]:
        await self._traces.flush()
        async with self._database.transaction(owner) as tx:
            yield tx
            # All of them, since summaries, history data and retractions copy text without its id.
            await traces.blank_all(tx, owner)
            await changes.log_erasure(tx, owner_key(owner), kind)
        self._backlog.wake()
        # It is done even if this fails, and the worker tries again.
        with self._faults.guard("erasure"):
            await self._erasures.notice()


async def remove_copies(tx: Session, owner: Owner, id: str) -> None:
    """Of a memory's, an instruction's or a message's text, in what was added to requests, and in edits."""
    await edits.remove_of(tx, owner, id)
    await additions.remove_showing(tx, owner, id)
    await traces.blank_showing(tx, owner, id)


async def _erase_mined(tx: Session, owner: Owner, said: list[Message]) -> None:
    """What came from these messages alone."""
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
        await _drop_copied_words(tx, owner, [message])


async def _erase_item(tx: Session, owner: Owner, item: Memory | Instruction) -> None:
    """The turns that stated it or drew on it, in any wording, keep their place in the tree and lose their text."""
    for turn in [*await turns_of(tx, owner, item), *await earlier_turns(tx, owner, item)]:
        await _blank(tx, owner, turn)
    await remove_copies(tx, owner, item.id)
    for id in (item.id, *await marks_of(tx, owner, item)):
        await links.remove(tx, owner, id)
    await (memories.remove(tx, owner, item) if isinstance(item, Memory) else INSTRUCTIONS.delete(tx, owner, item.id))


async def _blank(tx: Session, owner: Owner, turn: list[Message]) -> None:
    await drop_notes(tx, owner, turn)
    await _drop_copied_words(tx, owner, turn)
    for message in turn:
        await MESSAGES.update(tx, owner, message.id, content="", tool_calls=(), names=(), hidden=True)
        await changes.log(tx, owner, "message", message)
        await remove_copies(tx, owner, message.id)


async def _drop_copied_words(tx: Session, owner: Owner, said: list[Message]) -> None:
    """A memory that stays may hold these messages' words beside its text."""
    for id in await links.items_from(tx, owner, said) if said else ():
        await MEMORIES.update(tx, owner, id, quote="", wordings=())
