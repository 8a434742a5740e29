"""SQLite, through aiosqlite."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from pathlib import Path
from typing import Any, Self

import aiosqlite

from gateway.domain.errors import GatewayError, StoreError
from gateway.storage.database import Rows, Session, Snapshot

# With a write-ahead log, NORMAL keeps every commit through a crash of the process, and spares a sync for each.
_PRAGMAS = "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON;"
# Milliseconds to wait for another program's lock.
_PATIENCE = 1000
_OUTAGES = tuple(f"SQLITE_{name}" for name in ("BUSY", "LOCKED", "FULL", "IOERR", "READONLY", "CANTOPEN", "NOMEM"))


class _Connection:
    def __init__(self, connection: aiosqlite.Connection) -> None:
        self.connection = connection

    async def run(self, sql: str, *args: Any) -> Rows:
        try:
            return list(await self.connection.execute_fetchall(sql, args))
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith(_OUTAGES):
                raise
            raise StoreError(f"SQLite: {error}") from error

    async def batches(self, sql: str, size: int) -> AsyncIterator[Rows]:
        async with self.connection.execute(sql) as cursor:
            while rows := list(await cursor.fetchmany(size)):
                yield rows


class Sqlite:
    is_shared = False
    serial = "INTEGER PRIMARY KEY AUTOINCREMENT"
    list_tables = "SELECT name FROM sqlite_master"

    def __init__(self, reader: _Connection, writer: _Connection) -> None:
        self._reader, self._writer = reader, writer
        self._writing = asyncio.Lock()

    @classmethod
    async def open(cls, file: Path, read_only: bool = False) -> Self:
        # To change no file: rw would fold in a log that a crash left, and ro would leave a new log behind.
        mode = "rwc" if not read_only else "ro" if file.with_name(f"{file.name}-wal").exists() else "rw"
        reader = await _connect(file, mode)
        try:
            return cls(reader, await _connect(file, mode))
        except BaseException:
            await reader.connection.close()
            raise

    async def run(self, sql: str, *args: Any) -> Rows:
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

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Snapshot]:
        async with self._writing:
            await self._writer.run("BEGIN")
            try:
                yield self._writer
            finally:
                await self._writer.connection.rollback()

    def lock(self, name: str, wait: bool) -> AbstractAsyncContextManager[bool]:
        """The data dir has one gateway."""
        return nullcontext(True)

    async def count_on(self, tx: Session, table: str) -> None:
        """AUTOINCREMENT sees to it."""

    async def scrub(self) -> bool:
        async with self._writing:
            # A reader, such as a backup, holds the log for as long as it likes, and writes must not wait for that.
            await self._writer.run("PRAGMA busy_timeout=50")
            try:
                [(blocked, _, _)] = await self._writer.run("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                await self._writer.run(f"PRAGMA busy_timeout={_PATIENCE}")
        return not blocked

    async def aclose(self) -> None:
        await self._reader.connection.close()
        await self._writer.connection.close()


async def _connect(file: Path, mode: str) -> _Connection:
    connection = None
    try:
        uri = f"{file.absolute().as_uri()}?mode={mode}"
        connection = await aiosqlite.connect(uri, uri=True, isolation_level=None, timeout=_PATIENCE / 1000)
        await connection.executescript(
            "PRAGMA query_only=ON; SELECT 1 FROM sqlite_master" if mode != "rwc" else _PRAGMAS
        )
    except sqlite3.Error as error:
        if connection:
            await connection.close()
        raise GatewayError(f"cannot open the database {file}: {error}") from error
    return _Connection(connection)
