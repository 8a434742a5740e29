"""Which writers take turns on PostgreSQL. Each lock ends with its transaction, so a pooler may stand between.

A user's writer has that user to itself, and shares the app and the database with all others. SQLite has one writer.
"""

from collections.abc import Collection, Sequence

from gateway.domain.caller import Owner
from gateway.language.text import digest
from gateway.storage.database import EVERY_APP, Database, Session, on_postgres

# Earlier releases take this one for every write, so they take turns with us while an upgrade rolls out.
_DATABASE = 0x6D656D6F


def key(*names: str) -> int:
    return int(digest(*names)[:15], 16)


def to_write(owners: Collection[Owner]) -> str:
    """Statements that wait for the owners' turn. The widest lock comes first, and the rest in one order for all."""
    alone = {_key_of(owner) for owner in owners}
    shared = {_DATABASE, *(_key_of(owner.everyone) for owner in owners)} - alone
    return "; ".join(
        f"SELECT pg_advisory_xact_lock{mode}(key) FROM unnest(ARRAY{sorted(keys)}::bigint[]) key"
        for mode, keys in (("_shared", shared), ("", alone))
        if keys
    )


async def take_free(database: Database, tx: Session, users: Sequence[Owner]) -> set[Owner]:
    """Those whom nobody else is writing for. They are this transaction's from now on."""
    if not database.is_shared:
        return set(users)
    sql = """
        SELECT place FROM unnest(?::bigint[], ?::bigint[]) WITH ORDINALITY keys (app, own, place)
        WHERE pg_try_advisory_xact_lock_shared(app) AND pg_try_advisory_xact_lock(own)"""
    rows = await tx.run(sql, [_key_of(user.everyone) for user in users], [_key_of(user) for user in users])
    return {users[place - 1] for (place,) in rows}


async def take_too(tx: Session, user: Owner) -> None:
    """For a transaction that learns halfway that it must write for another user of its app."""
    await _take(tx, _key_of(user))


async def order_erasures(tx: Session) -> None:
    """Erasures commit in the order of their numbers, so that to know of one is to know of all before it."""
    await _take(tx, key("erasures"))


async def _take(tx: Session, number: int) -> None:
    await tx.run(f"SELECT 1 {on_postgres(f'FROM pg_advisory_xact_lock({number})')}")


def _key_of(owner: Owner) -> int:
    return _DATABASE if owner == EVERY_APP else key("writes", *owner)
