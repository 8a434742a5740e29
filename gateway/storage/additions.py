"""What the gateway added to each turn, kept by the turn's human message."""

import json
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from gateway.domain.additions import Addition
from gateway.domain.caller import Owner
from gateway.domain.messages import Message
from gateway.storage.database import Session, marks
from gateway.storage.table import OWNED, of_user_or_app, to_column

_FIELDS = [field.name for field in fields(Addition)]
_COLUMNS = ", ".join(_FIELDS)
_UPDATES = ", ".join(f"{name} = excluded.{name}" for name in _FIELDS)
# These sections can hold a message's words without its id, so hiding any message drops the additions that have them.
_UNTRACED = ("%[WORKING MEMORY]%", "%[HISTORY DATA]%", "%[RECENT CONVERSATION CONTEXT]%")


async def save(tx: Session, owner: Owner, human: Message, addition: Addition) -> None:
    sql = f"""
        INSERT INTO additions (app, user_id, scope, message, {_COLUMNS}) VALUES (?, ?, ?, ?, {marks(_FIELDS)})
        ON CONFLICT (app, user_id, message) DO UPDATE SET {_UPDATES}"""
    await tx.run(sql, *owner, human.scope, human.id, *(to_column(getattr(addition, name)) for name in _FIELDS))


async def of_message(session: Session, owner: Owner, message: str) -> Addition | None:
    rows = await session.run(f"SELECT {_COLUMNS} FROM additions WHERE {OWNED} AND message = ?", *owner, message)
    return _read(rows[0]) if rows else None


async def run_to(session: Session, owner: Owner, end: str | None) -> list[tuple[str, str, Addition]]:
    """For each turn from the one that built the block to that of `end`: its scope, fingerprint and addition.

    Empty if any of them has none.
    """
    if end is None:
        return []
    joined = "LEFT JOIN additions a ON a.app = m.app AND a.user_id = m.user_id AND a.message = m.id"
    # The walk ends at a human message that built the block, or has no addition.
    goes_on = "CASE WHEN m.role <> 'user' OR a.since_turn < m.turn THEN 1 ELSE 0 END"
    sql = f"""
        WITH RECURSIVE way (at, up, goes_on) AS (
            SELECT m.seq, m.parent, {goes_on} FROM messages m {joined} WHERE m.app = ? AND m.user_id = ? AND m.id = ?
            UNION
            SELECT m.seq, m.parent, {goes_on} FROM way CROSS JOIN messages m {joined}
            WHERE way.goes_on = 1 AND m.app = ? AND m.user_id = ? AND m.id = way.up)
        SELECT m.scope, m.fingerprint, m.turn, {_COLUMNS} FROM way CROSS JOIN messages m {joined}
        WHERE m.seq = way.at AND m.role = 'user' ORDER BY m.turn"""
    rows = [tuple(row) for row in await session.run(sql, *owner, end, *owner)]
    if not rows or any(row[3] is None for row in rows) or _read(rows[0][3:]).since_turn != rows[0][2]:
        return []
    return [(row[0], row[1], _read(row[3:])) for row in rows]


def _read(row: Sequence[Any]) -> Addition:
    values = dict(zip(_FIELDS, row, strict=True))
    for name in ("shown", "retracted"):
        values[name] = tuple(json.loads(values[name]))
    return Addition(**values)


async def remove_showing(tx: Session, owner: Owner, id: str) -> None:
    """Drop every addition that showed this memory, instruction or message, or quoted it to take it back.

    An append-only conversation then builds its block anew. With no user, for all of the app's.
    """
    showing = "replace(shown || retracted, ?, '') <> shown || retracted"
    await tx.run(f"DELETE FROM additions WHERE {of_user_or_app(owner)} AND {showing}", *owner, json.dumps(id))
    if await tx.run(f"SELECT 1 FROM messages WHERE {OWNED} AND id = ? AND hidden = 1", *owner, id):
        untraced = " OR ".join("in_system || in_message LIKE ?" for _ in _UNTRACED)
        await tx.run(f"DELETE FROM additions WHERE {OWNED} AND ({untraced})", *owner, *_UNTRACED)


async def remove_of(tx: Session, owner: Owner, message: str) -> None:
    await tx.run(f"DELETE FROM additions WHERE {OWNED} AND message = ?", *owner, message)
