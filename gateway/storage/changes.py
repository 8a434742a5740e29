"""The log that the index follows. An entry names a row; the row itself says what is true now."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from gateway.domain.caller import Owner
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.ids import owner_key
from gateway.storage.database import Session, marks, unless_busy
from gateway.storage.locks import order_erasures
from gateway.storage.table import OWNED, to_column

Kind = Literal["message", "memory"]
# Of a whole user, or of something of theirs.
Erasure = Literal["erasure", "part erased"]
_INSERT = "INSERT INTO changes (app, user_id, scope, kind, subject) VALUES (?, ?, ?, ?, ?)"


@dataclass(frozen=True, slots=True)
class Change:
    seq: int
    # For an erasure there is no app, and the user is the index's key for them: the log must not keep their id.
    owner: Owner
    kind: Kind | Erasure | Literal["merge"]
    subject: int


async def log(tx: Session, owner: Owner, kind: Kind, row: Message | Memory) -> None:
    await tx.run(_INSERT, *owner, row.scope, kind, row.seq)


async def log_erasure(tx: Session, owner_key: str, kind: Erasure) -> None:
    await order_erasures(tx)
    await tx.run(_INSERT, "", owner_key, "", kind, 0)


async def log_after(tx: Session, owner: Owner, message: int, memory: int) -> None:
    """Each of the owner's memories and messages with a higher number."""
    rows = (
        ("memory", "memories", "", memory),
        ("message", "messages", "AND role <> 'tool' AND content <> ''", message),
    )
    for kind, table, indexed, after in rows:
        sql = f"""
            INSERT INTO changes (app, user_id, scope, kind, subject)
            SELECT app, user_id, scope, '{kind}', seq FROM {table} WHERE {OWNED} AND seq > ? {indexed} ORDER BY seq"""
        await tx.run(sql, *owner, after)


async def log_merge(tx: Session, kept: Owner, other: Owner) -> int:
    """To the index `other` is erased. An entry of `kept`'s names that erasure as a merge, until `kept` is erased too.

    Returns the erasure's number.
    """
    await log_erasure(tx, owner_key(other), "erasure")
    number = await last_erasure(tx)
    await tx.run(f"UPDATE changes SET user_id = ? WHERE {OWNED} AND kind = 'merge'", kept.user, *other)
    await tx.run(_INSERT, *kept, "", "merge", number)
    return number


async def last_erasure(session: Session) -> int:
    rows = await session.run("SELECT seq FROM changes WHERE app = '' ORDER BY seq DESC LIMIT 1")
    return int(rows[0][0]) if rows else 0


async def erased_users(session: Session, after: int) -> set[str]:
    """The keys of those who were erased, in whole or in part."""
    return {row[0] for row in await session.run("SELECT user_id FROM changes WHERE app = '' AND seq > ?", after)}


async def erasures_since(session: Session, cursor: int, *owner_keys: str) -> set[Erasure]:
    """A merge counts as in part: what is under way may still be stored, though the ids that it holds are stale."""
    sql = f"SELECT seq, kind FROM changes WHERE app = '' AND user_id IN ({marks(owner_keys)}) AND seq > ?"
    found = await session.run(sql, *owner_keys, cursor)
    return {"part erased" if kind == "erasure" and await merged_into(session, seq) else kind for seq, kind in found}


async def merge_since(session: Session, owner: Owner, noted: int) -> tuple[int, Owner] | None:
    """The number of the merge that has taken this user away, and whose their data is now."""
    sql = "SELECT seq FROM changes WHERE app = '' AND user_id = ? AND kind = 'erasure' AND seq > ? ORDER BY seq LIMIT 1"
    found = await session.run(sql, owner_key(owner), noted)
    return (found[0][0], kept) if found and (kept := await merged_into(session, found[0][0])) else None


async def merged_into(session: Session, erasure: int) -> Owner | None:
    sql = "SELECT app, user_id FROM changes WHERE seq > ? AND kind = 'merge' AND subject = ? LIMIT 1"
    return next((Owner(*row) for row in await session.run(sql, erasure, erasure)), None)


async def next_erasure(session: Session, owner_key: str, after: int, until: int) -> int:
    sql = "SELECT COALESCE(MIN(seq), 0) FROM changes WHERE app = '' AND user_id = ? AND seq > ? AND seq <= ?"
    return int((await session.run(sql, owner_key, after, until))[0][0])


async def newest_of(
    session: Session, owner: Owner, after: int, limit: int, until: datetime
) -> list[tuple[int, Kind, int]]:
    """The last entries for the user's memories and own messages: the number, kind and subject of each."""
    sql = f"""
        SELECT seq, kind, subject FROM changes c WHERE {OWNED} AND seq > ? AND (kind = 'memory' OR kind = 'message'
            AND EXISTS (SELECT 1 FROM messages m WHERE m.seq = c.subject AND m.role = 'user' AND m.created_at <= ?))
        ORDER BY seq DESC LIMIT ?"""
    rows = await session.run(sql, *owner, after, to_column(until), limit)
    return [(seq, kind, subject) for seq, kind, subject in rows]


async def between(session: Session, after: int, until: int, limit: int) -> list[Change]:
    return await _entries(session, "seq > ? AND seq <= ?", after, until, limit)


async def of_owner(session: Session, owner: Owner, after: int, until: int, limit: int) -> list[Change]:
    return await _entries(session, f"{OWNED} AND seq > ? AND seq <= ?", *owner, after, until, limit)


async def _entries(session: Session, where: str, *args: object) -> list[Change]:
    sql = f"SELECT seq, app, user_id, kind, subject FROM changes WHERE {where} ORDER BY seq LIMIT ?"
    rows = await session.run(sql, *args)
    return [Change(seq, Owner(app, user), kind, subject) for seq, app, user, kind, subject in rows]


async def floor(session: Session) -> int:
    """An index that has not followed the log this far may have missed a deletion, and must be rebuilt."""
    return int((await session.run("SELECT log_floor FROM store"))[0][0])


async def compact(tx: Session, after: int, until: int) -> None:
    """Raise the floor. Below it a row keeps its last entry, for a rebuild, and one that is gone keeps none.

    Work under way asks whether there was an erasure since it began, so only an erasure in part goes, for a later one.
    """
    new = "n.seq > ? AND n.seq <= ?"
    older = f"SELECT o.seq FROM changes n CROSS JOIN changes o WHERE {new} AND o.seq < n.seq"
    gone = f"""
        SELECT n.seq FROM changes n WHERE {new} AND n.kind = '{{}}'
        AND NOT EXISTS (SELECT 1 FROM {{}} r WHERE r.seq = n.subject)"""
    # With || the planner takes the index by owner, and not that by subject, where all erasures look alike.
    for needless in (
        f"{older} AND n.kind IN ('message', 'memory') AND o.subject = n.subject AND o.kind = n.kind",
        f"""{older} AND n.kind = 'part erased' AND o.app = '' AND o.user_id = n.user_id
            AND o.kind || '' = n.kind""",
        gone.format("message", "messages"),
        gone.format("memory", "memories"),
    ):
        picked = unless_busy("changes", "seq", f"seq IN ({needless})")
        await tx.run(f"DELETE FROM changes WHERE {picked}", after, until)
    await tx.run("UPDATE store SET log_floor = ? WHERE log_floor < ?", until, until)


async def count_since(session: Session, cursor: int) -> int:
    return int((await session.run("SELECT COUNT(*) FROM changes WHERE seq > ?", cursor))[0][0])


async def last(session: Session) -> int:
    return int((await session.run("SELECT COALESCE(MAX(seq), 0) FROM changes"))[0][0])


async def erased_since(session: Session, owner: Owner, noted: int) -> set[Erasure]:
    """What was erased of this user's, or of their app's own, after some work noted `ErasureLog.latest`."""
    return await erasures_since(session, noted, owner_key(owner), owner_key(owner.everyone))
