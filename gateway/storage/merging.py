"""Handing one user's rows to another, in any table."""

import re
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

from gateway.domain.caller import Owner
from gateway.storage import migrations
from gateway.storage.database import Session, marks
from gateway.storage.table import OWNED

# A row by its columns, as they are stored.
Values = dict[str, Any]
_BATCH = 200
# Work under way knows these by number. With new numbers, it can neither claim a job nor take a row out of the index.
_RENUMBERED = ("messages", "memories", "jobs")


def columns(table: str) -> list[str]:
    """Other than `seq`, `app` and `user_id`."""
    statements = (statement for step in migrations.MIGRATIONS for statement in step.split(";"))
    its = " ".join(statement for statement in statements if re.search(rf"(?:CREATE|ALTER) TABLE {table}\b", statement))
    return ["scope", *re.findall(r"(?:[(,]|ADD COLUMN)\s*([a-z]\w*) [A-Z]", its)]


async def rows(session: Session, table: str, owner: Owner) -> list[Values]:
    return await _select(session, table, columns(table), OWNED, *owner)


async def with_ids_of(session: Session, table: str, owner: Owner, other: Owner) -> dict[str, Values]:
    """By id, the owner's rows whose id `other` has too."""
    where = f"{OWNED} AND id IN (SELECT id FROM {table} WHERE {OWNED})"
    return {row["id"]: row for row in await _select(session, table, columns(table), where, *owner, *other)}


async def ids(session: Session, table: str, owner: Owner) -> set[str]:
    return {row[0] for row in await session.run(f"SELECT id FROM {table} WHERE {OWNED}", *owner)}


async def said_in(session: Session, owner: Owner, conversation: str) -> set[tuple[str, str]]:
    """Each message's id and fingerprint."""
    sql = f"SELECT id, fingerprint FROM messages WHERE {OWNED} AND conversation = ?"
    return {(id, fingerprint) for id, fingerprint in await session.run(sql, *owner, conversation)}


async def update(tx: Session, table: str, owner: Owner, key: str, row: Values) -> None:
    sql = f"UPDATE {table} SET {', '.join(f'{name} = ?' for name in row)} WHERE {OWNED} AND {key} = ?"
    await tx.run(sql, *row.values(), *owner, row[key])


async def move(
    tx: Session, table: str, other: Owner, kept: Owner, rewrite: Callable[[Values], Values]
) -> tuple[int, int]:
    """How many rows moved, and how many were dropped because `kept` has a row with their key."""
    names, moved, taken = columns(table), 0, 0
    if migrations.tables()[table] and table not in _RENUMBERED:
        names.append("seq")
    async for batch in _take(tx, table, other, names):
        values = ",".join([f"(?, ?, {marks(names)})"] * len(batch))
        sql = f"INSERT INTO {table} (app, user_id, {', '.join(names)}) VALUES {values} ON CONFLICT DO NOTHING"
        args = [value for row in map(rewrite, batch) for value in (*kept, *(row[name] for name in names))]
        moved, taken = moved + len(await tx.run(f"{sql} RETURNING 1", *args)), taken + len(batch)
    return moved, taken - moved


async def _take(tx: Session, table: str, owner: Owner, names: Sequence[str]) -> AsyncIterator[list[Values]]:
    """Each batch is deleted first, since not every key holds the user."""
    if not migrations.tables()[table]:
        found = await _select(tx, table, names, OWNED, *owner)
        await tx.run(f"DELETE FROM {table} WHERE {OWNED}", *owner)
        for at in range(0, len(found), _BATCH):
            yield found[at : at + _BATCH]
        return
    numbers = sorted(row[0] for row in await tx.run(f"SELECT seq FROM {table} WHERE {OWNED}", *owner))
    for at in range(0, len(numbers), _BATCH):
        some = numbers[at : at + _BATCH]
        found = await _select(tx, table, names, f"seq IN ({marks(some)}) ORDER BY seq", *some)
        await tx.run(f"DELETE FROM {table} WHERE seq IN ({marks(some)})", *some)
        yield found


async def _select(session: Session, table: str, names: Sequence[str], where: str, *args: Any) -> list[Values]:
    found = await session.run(f"SELECT {', '.join(names)} FROM {table} WHERE {where}", *args)
    return [dict(zip(names, row, strict=True)) for row in found]
