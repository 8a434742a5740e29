"""The log that the index follows. An entry names a row; the row itself says what is true now."""

from dataclasses import dataclass
from typing import Literal

from gateway.domain.caller import Owner
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.storage.database import Session

Kind = Literal["message", "memory"]
_INSERT = "INSERT INTO changes (app, user_id, scope, kind, subject) VALUES (?, ?, ?, ?, ?)"


@dataclass(frozen=True, slots=True)
class Change:
    seq: int
    # For an erasure, the user is the index's key for them: the log must not keep their id.
    owner: Owner
    kind: Kind | Literal["erasure"]
    subject: int


async def log(tx: Session, owner: Owner, kind: Kind, row: Message | Memory) -> None:
    await tx.run(_INSERT, *owner, row.scope, kind, row.seq)


async def log_erasure(tx: Session, owner_key: str) -> None:
    await tx.run(_INSERT, "", owner_key, "", "erasure", 0)


async def since(session: Session, cursor: int, limit: int) -> list[Change]:
    sql = "SELECT seq, app, user_id, kind, subject FROM changes WHERE seq > ? ORDER BY seq LIMIT ?"
    rows = await session.run(sql, cursor, limit)
    return [Change(seq, Owner(app, user), kind, subject) for seq, app, user, kind, subject in rows]


async def count_since(session: Session, cursor: int) -> int:
    return int((await session.run("SELECT COUNT(*) FROM changes WHERE seq > ?", cursor))[0][0])


async def last(session: Session) -> int:
    return int((await session.run("SELECT COALESCE(MAX(seq), 0) FROM changes"))[0][0])
