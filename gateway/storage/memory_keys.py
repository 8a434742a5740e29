"""Finding the memories that a statement could repeat or replace, without the index, which may lag or be down."""

from gateway.domain.caller import Owner
from gateway.language.keywords import stems
from gateway.language.text import digest
from gateway.storage.database import EVERY_APP, Database, Session, marks
from gateway.storage.table import OWNED

# Raise it whenever a text would get other keys, by a change here or in `stems`.
VERSION = 2
_READ, _MOST_KEYS, _BATCH = 1000, 40, 200


async def refresh(database: Database) -> None:
    """Derive all keys again if another version derived them. After a crash it goes on from its last batch."""
    if await database.run("SELECT 1 FROM store WHERE keys_version = ? AND keys_stale_after IS NULL", VERSION):
        return
    async with database.transaction(EVERY_APP) as tx:
        await tx.run(
            "UPDATE store SET keys_version = ?, keys_stale_after = 0 WHERE keys_version <> ?", VERSION, VERSION
        )
    while True:
        async with database.transaction(EVERY_APP) as tx:
            # The place is read in the transaction, so that gateways which start together share the work.
            rows = await tx.run(
                "SELECT app, user_id, scope, seq, text FROM memories "
                f"WHERE seq > (SELECT keys_stale_after FROM store WHERE keys_version = ?) ORDER BY seq LIMIT {_BATCH}",
                VERSION,
            )
            for app, user, scope, seq, text in rows:
                await put(tx, Owner(app, user), scope, seq, text)
            last = rows[-1][3] if rows else None
            await tx.run("UPDATE store SET keys_stale_after = ? WHERE keys_version = ?", last, VERSION)
        if not rows:
            return


async def put(tx: Session, owner: Owner, scope: str, seq: int, text: str) -> None:
    await tx.run(f"DELETE FROM memory_keys WHERE {OWNED} AND memory = ?", *owner, seq)
    if keys := _keys(owner, scope, text):
        rows = ",".join(["(?, ?, ?, ?, ?)"] * len(keys))
        values = (value for key in keys for value in (*owner, scope, key, seq))
        await tx.run(f"INSERT INTO memory_keys (app, user_id, scope, key, memory) VALUES {rows}", *values)


async def put_after(tx: Session, owner: Owner, after: int) -> None:
    """For each of the owner's memories with a higher number."""
    sql = f"SELECT scope, seq, text FROM memories WHERE {OWNED} AND seq > ?"
    for scope, seq, text in await tx.run(sql, *owner, after):
        await put(tx, owner, scope, seq, text)


async def sharing(session: Session, owner: Owner, scope: str, text: str, limit: int) -> list[int]:
    """The numbers of the memories with the most words in common."""
    keys = _keys(owner, scope, text)
    sql = f"SELECT memory FROM memory_keys WHERE key IN ({marks(keys)}) GROUP BY memory"
    return [row[0] for row in await session.run(f"{sql} ORDER BY COUNT(*) DESC, memory DESC LIMIT ?", *keys, limit)]


def _keys(owner: Owner, scope: str, text: str) -> set[int]:
    """One for each word that is long enough to say something, and one for the whole."""
    words = stems(text[:_READ])
    names = [*(word for word in words if len(word.encode()) > 3), " ".join(words)][-_MOST_KEYS:] if words else []
    return {int(digest(*owner, scope, name)[:15], 16) for name in names}
