"""The log that the index follows. An entry names a row; the row itself says what is true now."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from gateway.domain.caller import Owner
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.ids import owner_key
from gateway.storage.database import Session, marks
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
    kind: Kind | Erasure
    subject: int


async def log(tx: Session, owner: Owner, kind: Kind, row: Message | Memory) -> None:
    await tx.run(_INSERT, *owner, row.scope, kind, row.seq)


async def log_erasure(tx: Session, owner_key: str, kind: Erasure) -> None:
    await tx.run(_INSERT, "", owner_key, "", kind, 0)


async def last_erasure(session: Session) -> int:
    rows = await session.run("SELECT seq FROM changes WHERE app = '' ORDER BY seq DESC LIMIT 1")
    return int(rows[0][0]) if rows else 0


async def erasures_since(session: Session, cursor: int, *owner_keys: str) -> set[Erasure]:
    sql = f"SELECT kind FROM changes WHERE app = '' AND user_id IN ({marks(owner_keys)}) AND seq > ?"
    return {row[0] for row in await session.run(sql, *owner_keys, cursor)}


async def newest_of(session: Session, owner: Owner, cursor: int, limit: int, until: datetime) -> list[tuple[Kind, int]]:
    """The user's last memories and own messages that an index at `cursor` lacks."""
    sql = f"""
        SELECT kind, subject FROM changes c WHERE {OWNED} AND seq > ? AND (kind = 'memory' OR EXISTS (
            SELECT 1 FROM messages m WHERE m.seq = c.subject AND m.role = 'user' AND m.created_at <= ?))
        ORDER BY seq DESC LIMIT ?"""
    return [(kind, subject) for kind, subject in await session.run(sql, *owner, cursor, to_column(until), limit)]


async def since(session: Session, cursor: int, limit: int) -> list[Change]:
    sql = "SELECT seq, app, user_id, kind, subject FROM changes WHERE seq > ? ORDER BY seq LIMIT ?"
    rows = await session.run(sql, cursor, limit)
    return [Change(seq, Owner(app, user), kind, subject) for seq, app, user, kind, subject in rows]


async def count_since(session: Session, cursor: int) -> int:
    return int((await session.run("SELECT COUNT(*) FROM changes WHERE seq > ?", cursor))[0][0])


async def last(session: Session) -> int:
    return int((await session.run("SELECT COALESCE(MAX(seq), 0) FROM changes"))[0][0])


async def erased_since(session: Session, owner: Owner, noted: int) -> set[Erasure]:
    """What was erased of this user's, or of their app's own, after some work noted `ErasureLog.latest`."""
    return await erasures_since(session, noted, owner_key(owner), owner_key(owner.everyone))
