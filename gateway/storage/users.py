"""Queries on all that a user owns."""

from datetime import date, datetime

from gateway.domain.caller import Owner
from gateway.storage.database import Session
from gateway.storage.migrations import tables
from gateway.storage.table import OWNED, to_time

_OF_ANY_USER = ("conversations", "memories", "instructions")


async def remove(tx: Session, owner: Owner) -> None:
    for table in tables():
        await tx.run(f"DELETE FROM {table} WHERE {OWNED}", *owner)


async def exists(session: Session, owner: Owner) -> bool:
    return any([await session.run(f"SELECT 1 FROM {table} WHERE {OWNED} LIMIT 1", *owner) for table in tables()])


async def last_number(session: Session, table: str, owner: Owner) -> int:
    return int((await session.run(f"SELECT COALESCE(MAX(seq), 0) FROM {table} WHERE {OWNED}", *owner))[0][0])


async def apps(session: Session) -> set[str]:
    """Those that hold any data."""
    return {row[0] for row in await session.run(" UNION ".join(f"SELECT app FROM {table}" for table in _OF_ANY_USER))}


async def listed(session: Session, app: str, after: str, limit: int) -> list[tuple[str, int, int, datetime | None]]:
    """Each user's id, conversations, active memories, and when they last spoke."""
    ids = " UNION ".join(f"SELECT user_id FROM {table} WHERE app = ? AND user_id > ?" for table in _OF_ANY_USER)
    theirs = "WHERE t.app = ? AND t.user_id = u.user_id"
    sql = f"""
        SELECT user_id, (SELECT COUNT(*) FROM conversations t {theirs}),
            (SELECT COUNT(*) FROM memories t {theirs} AND status = 'active'),
            (SELECT MAX(updated_at) FROM conversations t {theirs})
        FROM ({ids} ORDER BY user_id LIMIT ?) AS u ORDER BY user_id"""
    rows = await session.run(sql, app, app, app, *(app, after) * len(_OF_ANY_USER), limit)
    return [(id, conversations, memories, at and to_time(at)) for id, conversations, memories, at in rows]


async def memories_by_day(session: Session, whose: Owner) -> list[tuple[date, int]]:
    """How many of today's active memories were made on each day, in UTC. With no user, all of the app's."""
    sql = """
        SELECT created_at / 86400000000 AS day, COUNT(*) FROM memories
        WHERE app = ? AND ? IN ('', user_id) AND status = 'active' GROUP BY day"""
    return [(to_time(day * 86400000000).date(), count) for day, count in await session.run(sql, *whose)]
