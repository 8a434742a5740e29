"""Queries on memories."""

from collections.abc import Mapping
from datetime import UTC, datetime

from gateway.domain.caller import Owner
from gateway.domain.memories import Category, Memory
from gateway.domain.projects import Reach
from gateway.storage import changes, memory_keys
from gateway.storage.database import Session, marks
from gateway.storage.table import IN_REACH, OWNED, Table, following, to_column

MEMORIES = Table("memories", Memory, cached=True)
_LONGEST_LINEAGE = 100
CURRENT = "AND status = 'active' AND (expires_at IS NULL OR expires_at > ?)"


async def add(tx: Session, owner: Owner, memory: Memory) -> Memory | None:
    stored = await MEMORIES.insert(tx, owner, memory)
    if stored:
        await changes.log(tx, owner, "memory", stored)
        await memory_keys.put(tx, owner, stored.scope, stored.seq, stored.text)
    return stored


async def change(tx: Session, owner: Owner, memory: Memory, **values: object) -> None:
    await MEMORIES.update(tx, owner, memory.id, **values)
    if values.keys() & {"text", "status", "hints"}:
        await changes.log(tx, owner, "memory", memory)
    if isinstance(text := values.get("text"), str):
        await memory_keys.put(tx, owner, memory.scope, memory.seq, text)


async def unchanged(session: Session, owner: Owner, memory: Memory) -> Memory | None:
    """As it is now, if it says the same. To be marked or used meanwhile is no change."""
    now, kept = await MEMORIES.get(session, owner, memory.id), ("text", "category", "source", "status", "author")
    return now if now and all(getattr(now, name) == getattr(memory, name) for name in kept) else None


async def remove(tx: Session, owner: Owner, memory: Memory) -> None:
    await MEMORIES.delete(tx, owner, memory.id)
    await memory_keys.put(tx, owner, memory.scope, memory.seq, "")
    await changes.log(tx, owner, "memory", memory)


async def leading(session: Session, owner: Owner, reach: Reach, limits: Mapping[Category, int]) -> list[Memory]:
    """For each category, the newest active memories that are within reach and no project's."""
    one = f"""
        SELECT * FROM (SELECT {MEMORIES.columns} FROM memories WHERE {OWNED} AND status = 'active' AND category = ?
        AND {IN_REACH} AND (expires_at IS NULL OR expires_at > ?) ORDER BY updated_at DESC LIMIT ?) AS newest"""
    now = to_column(datetime.now(UTC))
    args = [value for category, limit in limits.items() for value in (*owner, category, reach.scope, "", now, limit)]
    return (
        [MEMORIES.read(row) for row in await session.run(" UNION ALL ".join([one] * len(limits)), *args)]
        if limits
        else []
    )


async def at_the_core(session: Session, owner: Owner, reach: Reach, limit: int) -> list[Memory]:
    rest = f"AND core = 1 {CURRENT} AND {IN_REACH} ORDER BY updated_at DESC LIMIT ?"
    return await MEMORIES.select(session, owner, rest, datetime.now(UTC), *reach, limit)


async def of_project(session: Session, owner: Owner, reach: Reach, limit: int) -> list[Memory]:
    rest = f"AND project <> '' AND project = ? {CURRENT} AND {IN_REACH} ORDER BY updated_at DESC LIMIT ?"
    return await MEMORIES.select(session, owner, rest, reach.project, datetime.now(UTC), *reach, limit)


async def listed(
    session: Session, owner: Owner, status: str, now: datetime, after: int, limit: int, newest_first: bool
) -> list[Memory]:
    condition, args = {
        "all": ("", ()),
        "active": (CURRENT, (now,)),
        "expired": ("AND (status = 'expired' OR (status = 'active' AND expires_at <= ?))", (now,)),
    }.get(status, ("AND status = ?", (status,)))
    order, start = following(after, newest_first)
    return await MEMORIES.select(session, owner, f"{condition} {order} LIMIT ?", *args, start, limit)


async def related(session: Session, owner: Owner, scope: str, text: str, limit: int = 4) -> list[Memory]:
    """Memories of exactly this scope, whatever their status, that share most words with `text`. Newest first."""
    found = await MEMORIES.by_seq(session, owner, await memory_keys.sharing(session, owner, scope, text, limit))
    return sorted(found, key=lambda memory: (memory.updated_at, memory.seq), reverse=True)


async def from_chat(session: Session, owner: Owner, scope: str) -> list[Memory]:
    return await MEMORIES.select(session, owner, "AND scope = ? AND author <> 'operator'", scope)


async def lineage(session: Session, owner: Owner, memory: Memory) -> list[Memory]:
    """What it replaced and what replaced it, however many steps away; oldest first."""
    found, edge = {memory.id: memory}, [memory]
    while edge and len(found) < _LONGEST_LINEAGE:
        ids, successors = [one.id for one in edge], [one.superseded_by or "" for one in edge]
        rest = f"AND (superseded_by IN ({marks(ids)}) OR id IN ({marks(successors)}))"
        edge = [one for one in await MEMORIES.select(session, owner, rest, *ids, *successors) if one.id not in found]
        found |= {one.id: one for one in edge}
    return sorted((one for one in found.values() if one is not memory), key=lambda one: one.created_at)
