"""Queries on memories."""

from collections.abc import Collection
from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.memories import Category, Memory
from gateway.storage import changes
from gateway.storage.database import Session, marks
from gateway.storage.table import IN_SCOPE, Table

MEMORIES = Table("memories", Memory)
_CURRENT = "AND status = 'active' AND (expires_at IS NULL OR expires_at > ?)"


async def add(tx: Session, owner: Owner, memory: Memory) -> Memory | None:
    stored = await MEMORIES.insert(tx, owner, memory)
    if stored:
        await changes.log(tx, owner, "memory", stored)
    return stored


async def change(tx: Session, owner: Owner, memory: Memory, **values: object) -> None:
    await MEMORIES.update(tx, owner, memory.id, **values)
    if values.keys() & {"text", "status"}:
        await changes.log(tx, owner, "memory", memory)


async def remove(tx: Session, owner: Owner, memory: Memory) -> None:
    await MEMORIES.delete(tx, owner, memory.id)
    await changes.log(tx, owner, "memory", memory)


async def current(
    session: Session, owner: Owner, scope: str, now: datetime, categories: Collection[Category], limit: int
) -> list[Memory]:
    """The newest memories of these categories that a request in `scope` may see."""
    rest = f"{_CURRENT} AND {IN_SCOPE} AND category IN ({marks(categories)}) ORDER BY updated_at DESC LIMIT ?"
    return await MEMORIES.select(session, owner, rest, now, scope, *categories, limit)


async def listed(session: Session, owner: Owner, status: str, now: datetime, after: int, limit: int) -> list[Memory]:
    condition, args = {
        "all": ("", ()),
        "active": (_CURRENT, (now,)),
        "expired": ("AND (status = 'expired' OR (status = 'active' AND expires_at <= ?))", (now,)),
    }.get(status, ("AND status = ?", (status,)))
    return await MEMORIES.select(session, owner, f"{condition} AND seq > ? ORDER BY seq LIMIT ?", *args, after, limit)
