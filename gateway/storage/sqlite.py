"""SQLite, through aiosqlite."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Self

import aiosqlite

from gateway.domain.errors import GatewayError
from gateway.storage.database import Session

# With a write-ahead log, NORMAL keeps every commit through a crash of the process, and spares a sync for each.
_PRAGMAS = "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON;"


class _Connection:
    def __init__(self, connection: aiosqlite.Connection) -> None:
        self.connection = connection

    async def run(self, sql: str, *args: Any) -> Sequence[Sequence[Any]]:
        return list(await self.connection.execute_fetchall(sql, args))


class Sqlite:
    serial = "INTEGER PRIMARY KEY AUTOINCREMENT"
    list_tables = "SELECT name FROM sqlite_master"

    def __init__(self, reader: aiosqlite.Connection, writer: aiosqlite.Connection) -> None:
        self._reader, self._writer = _Connection(reader), _Connection(writer)
        self._writing = asyncio.Lock()

    @classmethod
    async def open(cls, file: Path) -> Self:
        connections: list[aiosqlite.Connection] = []
        try:
            for _ in range(2):
                connections.append(await aiosqlite.connect(file, isolation_level=None, timeout=10))
                await connections[-1].executescript(_PRAGMAS)
        except sqlite3.Error as error:
            for connection in connections:
                await connection.close()
            raise GatewayError(f"cannot open the database {file}: {error}") from error
        return cls(*connections)

    async def run(self, sql: str, *args: Any) -> Sequence[Sequence[Any]]:
        return await self._reader.run(sql, *args)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Session]:
        async with self._writing:
            try:
                await self._writer.run("BEGIN IMMEDIATE")
                yield self._writer
                await self._writer.run("COMMIT")
            except BaseException:
                # A cancelled statement still runs on the connection's thread; this queues behind it.
                await self._writer.connection.rollback()
                raise

    async def scrub(self) -> None:
        async with self._writing:
            await self._writer.run("PRAGMA wal_checkpoint(TRUNCATE)")

    async def close(self) -> None:
        await self._reader.connection.close()
        await self._writer.connection.close()
