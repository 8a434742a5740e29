"""Finding the memories that a statement could repeat or replace, without the index, which may lag or be down."""

from collections.abc import Sequence

from gateway.domain.caller import Caller, Owner
from gateway.language.claims import claims, root
from gateway.language.text import digest
from gateway.storage.database import Database, Session, marks
from gateway.storage.table import OWNED

# Raise it whenever a text would get other keys, by a change here or in `claims`.
VERSION = 1
_READ, _MOST_KEYS, _MOST_FOUND, _BATCH = 1000, 40, 40, 200


async def refresh(database: Database) -> None:
    """Derive all keys again if another version derived them. After a crash it goes on from its last batch."""
    if await database.run("SELECT 1 FROM store WHERE keys_version = ? AND keys_stale_after IS NULL", VERSION):
        return
    async with database.transaction() as tx:
        await tx.run(
            "UPDATE store SET keys_version = ?, keys_stale_after = 0 WHERE keys_version <> ?", VERSION, VERSION
        )
    while True:
        async with database.transaction() as tx:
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
    if keys := set().union(*_keys(owner, scope, text)):
        rows = ",".join(["(?, ?, ?, ?, ?)"] * len(keys))
        values = (value for key in keys for value in (*owner, scope, key, seq))
        await tx.run(f"INSERT INTO memory_keys (app, user_id, scope, key, memory) VALUES {rows}", *values)


async def sharing(session: Session, owner: Owner, scope: str, text: str) -> set[int]:
    """The numbers of the memories with the same slot or wording, and of those with the most words in common."""
    found = set()
    for keys in filter(None, _keys(owner, scope, text)):
        sql = f"SELECT memory FROM memory_keys WHERE key IN ({marks(keys)}) GROUP BY memory"
        rows = await session.run(f"{sql} ORDER BY COUNT(*) DESC, memory DESC LIMIT {_MOST_FOUND}", *keys)
        found |= {row[0] for row in rows}
    return found


async def in_slots(session: Session, caller: Caller, slots: Sequence[str]) -> list[int]:
    """The numbers of the newest memories on the user's own home, job and the like."""
    keys = {_key(caller.owner, scope, f":{slot}:") for scope in ("", caller.scope) for slot in slots}
    sql = f"SELECT memory FROM memory_keys WHERE key IN ({marks(keys)}) ORDER BY memory DESC LIMIT {_MOST_FOUND}"
    return [row[0] for row in await session.run(sql, *keys)]


def _key(owner: Owner, scope: str, name: str) -> int:
    return int(digest(*owner, scope, name)[:15], 16)


def _keys(owner: Owner, scope: str, text: str) -> tuple[set[int], set[int]]:
    def hashed(names: list[str]) -> set[int]:
        return {_key(owner, scope, name) for name in names[:_MOST_KEYS]}

    exact, words = [], []
    for claim in claims(text[:_READ]) if text else ():
        exact.append(f"{claim.subject}={' '.join(claim.words)}")
        if claim.slot:
            exact.append(f"{claim.subject}:{claim.slot}:{' '.join(claim.value) if claim.slot == 'taste' else ''}")
        # An ending may share no word with what it ends: "I was fired", "I sold my car".
        if claim.ending or claim.slot in ("employer", "job", "car"):
            exact.append(f"{claim.subject}:held")
        words += [root(word) for word in (*claim.subject.split(), *claim.words)]
    return hashed(exact), hashed(words)
