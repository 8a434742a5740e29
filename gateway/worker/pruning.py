"""Dropping what the retention settings no longer keep."""

from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from functools import partial

from gateway.domain.caller import Owner
from gateway.domain.memories import Memory
from gateway.ids import owner_key
from gateway.memory.deletion import drop_notes
from gateway.memory.erasure import remove_copies
from gateway.settings.schema import Retention
from gateway.storage import additions, changes, links, memories, messages, retention
from gateway.storage.database import Database, Session


async def prune(database: Database, settings: Retention, now: datetime) -> None:
    if all(value is None for _, value in settings):
        return
    for owner in await retention.owners(database):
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


async def _prune_messages(database: Database, owner: Owner, before: datetime) -> None:
    while True:
        async with database.transaction() as tx:
            if not (old := await retention.old_messages(tx, owner, before)):
                return await retention.remove_idle(tx, owner, before)
            await changes.log_erasure(tx, owner_key(owner), "part erased")
            for message in old:
                await drop_notes(tx, owner, [message])
                await additions.remove_of(tx, owner, message.id)
                await remove_copies(tx, owner, message.id)
                await messages.remove(tx, owner, message)


async def _prune_memories(
    database: Database, owner: Owner, doomed: Callable[[Session, Owner], Awaitable[list[Memory]]]
) -> None:
    while True:
        async with database.transaction() as tx:
            if not (batch := await doomed(tx, owner)):
                return
            await changes.log_erasure(tx, owner_key(owner), "part erased")
            for memory in batch:
                await remove_copies(tx, owner, memory.id)
                await links.remove(tx, owner, memory.id)
                await memories.remove(tx, owner, memory)
