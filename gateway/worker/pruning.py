"""Dropping what the retention settings no longer keep."""

from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from functools import partial

from gateway.domain.caller import Owner
from gateway.domain.memories import Memory
from gateway.ids import owner_key
from gateway.memory.deletion import drop_notes
from gateway.memory.erasure import Eraser, remove_copies
from gateway.settings.schema import Retention
from gateway.storage import additions, changes, links, memories, messages, retention
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Database, Session
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.removals import REMOVALS


async def prune(database: Database, eraser: Eraser, settings: Retention, now: datetime) -> None:
    if all(value is None for _, value in settings):
        return
    for owner in await retention.owners(database):
        if settings.deleted_days:
            await _erase_deleted(database, eraser, owner, now - timedelta(settings.deleted_days))
        if settings.message_days:
            await _prune_messages(database, owner, now - timedelta(settings.message_days))
        if days := settings.memory_days:
            await _prune_memories(database, owner, partial(retention.old_memories, before=now - timedelta(days)))
        if days := settings.unused_memory_days:
            await _prune_memories(database, owner, partial(retention.unused_memories, before=now - timedelta(days)))
        if settings.max_memories is not None:
            await _prune_memories(
                database, owner, partial(retention.surplus_memories, kept=settings.max_memories, now=now)
            )


async def _erase_deleted(database: Database, eraser: Eraser, owner: Owner, before: datetime) -> None:
    # Data from before deletions were dated has only the day on which it last changed.
    long_deleted = "AND status = 'deleted' AND COALESCE(deleted_at, updated_at) < ?"
    for removal in await REMOVALS.select(database, owner, "AND status = 'removed' AND created_at < ?", before):
        await eraser.removal(owner, removal)
    for memory in await MEMORIES.select(database, owner, long_deleted, before):
        await eraser.item(owner, memory)
    for instruction in await INSTRUCTIONS.select(database, owner, "AND status = 'deleted' AND updated_at < ?", before):
        await eraser.item(owner, instruction)
    for conversation in await CONVERSATIONS.select(database, owner, long_deleted, before):
        await eraser.conversation(owner, conversation)


async def _prune_messages(database: Database, owner: Owner, before: datetime) -> None:
    while True:
        async with database.transaction(owner) as tx:
            if not (old := await retention.old_messages(tx, owner, before)):
                return await retention.remove_idle(tx, owner, before)
            for message in old:
                await drop_notes(tx, owner, [message])
                await additions.remove_of(tx, owner, message.id)
                await remove_copies(tx, owner, message.id)
                await messages.remove(tx, owner, message)
            await changes.log_erasure(tx, owner_key(owner), "part erased")


async def _prune_memories(
    database: Database, owner: Owner, doomed: Callable[[Session, Owner], Awaitable[list[Memory]]]
) -> None:
    while True:
        async with database.transaction(owner) as tx:
            if not (batch := await doomed(tx, owner)):
                return
            for memory in batch:
                await remove_copies(tx, owner, memory.id)
                await links.remove(tx, owner, memory.id)
                await memories.remove(tx, owner, memory)
            await changes.log_erasure(tx, owner_key(owner), "part erased")
