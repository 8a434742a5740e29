"""One SQLite connection, used on the event loop where that is quick, and otherwise through aiosqlite.

Most statements take less time than handing them to a thread and back would.
"""

import asyncio
import logging
import re
import sqlite3
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any, Self, TypeVar

import aiosqlite
from cachetools import TTLCache

from gateway.domain.errors import GatewayError, StoreError
from gateway.storage.database import Rows

# Its debug lines quote each statement's values, which are the users' words.
logging.getLogger("aiosqlite").setLevel(logging.INFO)

T = TypeVar("T")
_OUTAGES = tuple(f"SQLITE_{name}" for name in ("BUSY", "LOCKED", "FULL", "IOERR", "READONLY", "CANTOPEN", "NOMEM"))
# Seconds: for a query on the loop, before it starts again on the thread; and for another program's lock.
_ON_THE_LOOP, _PATIENCE = 0.003, 1.0
# Seconds for which a transaction waits for one of another process.
_FOR_ITS_TURN = 5.0
_LOOK_EVERY_STEPS, _MOST_SLOW = 2000, 200
_READS = re.compile(r"\s*(?:SELECT|WITH)\b")
# To interrupt a write would undo its transaction, so only those of a few rows run on the loop.
_BRIEF_WRITE = re.compile(r"\s*(?:BEGIN|COMMIT|INSERT)\b|.*\b(?:id|seq) = \?", re.DOTALL)
# For RETURNING.
_OLDEST = (3, 35)


def require_version() -> None:
    if sqlite3.sqlite_version_info < _OLDEST:
        raise GatewayError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and the gateway needs {_OLDEST[0]}.{_OLDEST[1]} "
            "or later. Use a Python with a newer one, or the Docker image, or set storage.url to a PostgreSQL database."
        )


class Connection:
    def __init__(self, sqlite: sqlite3.Connection) -> None:
        self._sqlite, self._thread = sqlite, aiosqlite.Connection(lambda: sqlite, iter_chunk_size=64)
        self._last_aside: asyncio.Task[Any] | None = None
        self._yield_at = 0.0
        # Queries that are not worth trying on the loop for the next second.
        self._slow_lately = TTLCache[str, bool](_MOST_SLOW, ttl=1)

    @classmethod
    async def open(cls, file: Path, mode: str, script: str) -> Self:
        require_version()
        uri = f"{file.absolute().as_uri()}?mode={mode}"
        try:
            self = cls(
                sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False, cached_statements=512)
            )
            await self._thread
            try:
                await self._on_thread(lambda: self._thread.executescript(script))
            except BaseException:
                await self.aclose()
                raise
        except (sqlite3.Error, GatewayError) as error:
            raise GatewayError(f"cannot open the database {file}: {str(error).removeprefix('SQLite: ')}") from error
        return self

    async def run(self, sql: str, *args: Any) -> Rows:
        await self.let_others_in()
        rows = self.at_once(sql, *args)
        return await self.aside(sql, *args) if rows is None else rows

    async def begin(self) -> None:
        """SQLite's own wait sleeps ever longer, and would miss the gaps between another process's transactions."""
        if self._last_aside:
            await asyncio.wait([self._last_aside])
        await self.let_others_in()
        until = time.monotonic() + _FOR_ITS_TURN
        while self.at_once("BEGIN IMMEDIATE") is None:
            if time.monotonic() > until:
                raise StoreError("SQLite: database is locked")
            await asyncio.sleep(0.001)

    async def let_others_in(self) -> None:
        """A long run of quick statements would keep every other request waiting."""
        if time.monotonic() > self._yield_at:
            await asyncio.sleep(0)
            self._yield_at = time.monotonic() + _ON_THE_LOOP

    def at_once(self, sql: str, *args: Any) -> Rows | None:
        """None if it has to go `aside`."""
        if self._last_aside or sql in self._slow_lately:
            return None
        if not ((reads := _READS.match(sql)) or _BRIEF_WRITE.match(sql)):
            return None
        if reads:
            deadline = time.monotonic() + _ON_THE_LOOP
            self._sqlite.set_progress_handler(lambda: time.monotonic() > deadline, _LOOK_EVERY_STEPS)
        try:
            return self._sqlite.execute(sql, args).fetchall()
        except sqlite3.DatabaseError as error:
            if _name(error) == "SQLITE_INTERRUPT":
                self._slow_lately[sql] = True
            elif not _name(error).startswith("SQLITE_BUSY"):
                raise _translated(error) from None
            return None
        finally:
            self._sqlite.set_progress_handler(None, 0)

    async def aside(self, sql: str, *args: Any, patience: float = _PATIENCE) -> Rows:
        return list(await self._on_thread(lambda: self._thread.execute_fetchall(sql, args), patience))

    async def batches(self, sql: str, size: int) -> AsyncIterator[Rows]:
        cursor = await self._on_thread(lambda: self._thread.execute(sql))
        while rows := await self._on_thread(lambda: cursor.fetchmany(size)):
            yield list(rows)

    async def roll_back(self) -> None:
        await self._on_thread(self._thread.rollback)

    async def aclose(self) -> None:
        if self._last_aside:
            await asyncio.wait([self._last_aside])
        await self._thread.close()

    def _on_thread(self, work: Callable[[], Awaitable[T]], patience: float = _PATIENCE) -> Awaitable[T]:
        async def after(previous: asyncio.Task[Any] | None) -> T:
            if previous:
                await asyncio.wait([previous])
            try:
                self._sqlite.execute(f"PRAGMA busy_timeout={int(patience * 1000)}")
                try:
                    return await work()
                finally:
                    # On the loop, SQLite must not wait for a lock.
                    self._sqlite.execute("PRAGMA busy_timeout=0")
            except sqlite3.DatabaseError as error:
                raise _translated(error) from None

        self._last_aside = asyncio.create_task(after(self._last_aside))
        self._last_aside.add_done_callback(self._ended)
        # A cancelled statement still runs on the thread, and until it ends the loop must keep off the connection.
        return asyncio.shield(self._last_aside)

    def _ended(self, task: asyncio.Task[Any]) -> None:
        if task is self._last_aside:
            self._last_aside = None


def _name(error: sqlite3.Error) -> str:
    return getattr(error, "sqlite_errorname", "")


def _translated(error: sqlite3.DatabaseError) -> GatewayError:
    return (StoreError if _name(error).startswith(_OUTAGES) else GatewayError)(f"SQLite: {error}")
