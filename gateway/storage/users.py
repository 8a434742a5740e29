"""Queries on all that a user owns."""

from collections.abc import Sequence
from datetime import datetime

from gateway.domain.caller import Owner
from gateway.storage.database import Session, marks
from gateway.storage.memories import CURRENT
from gateway.storage.migrations import tables
from gateway.storage.table import OWNED, to_column, to_time

_OF_ANY_USER = ("conversations", "memories", "instructions")


async def remove(tx: Session, owner: Owner) -> None:
    for table in tables():
        await tx.run(f"DELETE FROM {table} WHERE {OWNED}", *owner)


async def exists(session: Session, owner: Owner) -> bool:
    # A link can be made for any id.
    held = tables().keys() - {"passes"}
    return any([await session.run(f"SELECT 1 FROM {table} WHERE {OWNED} LIMIT 1", *owner) for table in held])


async def last_number(session: Session, table: str, owner: Owner) -> int:
    return int((await session.run(f"SELECT COALESCE(MAX(seq), 0) FROM {table} WHERE {OWNED}", *owner))[0][0])


async def apps(session: Session) -> set[str]:
    """Those that hold any data."""
    return {row[0] for row in await session.run(" UNION ".join(f"SELECT app FROM {table}" for table in _OF_ANY_USER))}


async def ids(session: Session, app: str, after: str, limit: int) -> list[str]:
    sql = " UNION ".join(f"SELECT user_id FROM {table} WHERE app = ? AND user_id > ?" for table in _OF_ANY_USER)
    return [
        row[0] for row in await session.run(f"{sql} ORDER BY user_id LIMIT ?", *(app, after) * len(_OF_ANY_USER), limit)
    ]


async def counted(
    session: Session, app: str, ids: Sequence[str], now: datetime
) -> list[tuple[str, int, int, datetime | None]]:
    """Each user's id, current conversations and memories, and when they last spoke."""
    if not ids:
        return []
    theirs = f"WHERE app = ? AND user_id IN ({marks(ids)})"
    sql = f"SELECT user_id, COUNT(*) FILTER (WHERE status = 'active'), MAX(updated_at) FROM conversations {theirs}"
    spoke = {id: (count, to_time(at)) for id, count, at in await session.run(f"{sql} GROUP BY user_id", app, *ids)}
    sql = f"SELECT user_id, COUNT(*) FROM memories {theirs} {CURRENT} GROUP BY user_id"
    known = {row[0]: row[1] for row in await session.run(sql, app, *ids, to_column(now))}
    return [(id, count, known.get(id, 0), at) for id in ids for count, at in [spoke.get(id, (0, None))]]
