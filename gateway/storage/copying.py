"""Copying a whole database, from either engine to either: for backups, restores and moves."""

from gateway.domain.errors import GatewayError
from gateway.storage.database import EVERY_APP, Database, Session, marks
from gateway.storage.migrations import format_of, migrate, tables

_BATCH = 200


async def copy_all(source: Database, target: Database) -> dict[str, int]:
    """One moment of `source`, in one transaction. Returns the rows by table. The copy builds an index of its own."""
    counts = {}
    async with source.snapshot() as snapshot, target.transaction(EVERY_APP) as tx:
        version = await format_of(source, snapshot)
        await _clear(target, tx)
        # The rows fit the format that they were written in, and are migrated once they are there.
        await migrate(target, tx, version)
        for table, is_numbered in tables(version).items():
            counts[table] = 0
            async for rows in snapshot.batches(f"SELECT * FROM {table}", _BATCH):
                values = ",".join([f"({marks(rows[0])})"] * len(rows))
                await tx.run(f"INSERT INTO {table} VALUES {values}", *(value for row in rows for value in row))
                counts[table] += len(rows)
            if is_numbered:
                await target.count_on(tx, table)
        await migrate(target, tx)
    return counts


async def _clear(target: Database, tx: Session) -> None:
    """Drop the empty tables that a gateway's first start made."""
    if version := await format_of(target, tx):
        for table in tables(version):
            if await tx.run(f"SELECT 1 FROM {table} LIMIT 1"):
                raise GatewayError("the database to restore into already holds data: name an empty one")
            await tx.run(f"DROP TABLE {table}")
        await tx.run("DROP TABLE store")
