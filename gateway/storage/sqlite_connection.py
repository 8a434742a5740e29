"""One SQLite connection, used on the event loop where that is quick, and otherwise on a thread of its own.

Most statements take less time than handing them to a thread and back would.
"""

import asyncio
import re
import sqlite3
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from gateway.domain.errors import GatewayError, StoreError
from gateway.storage.database import Rows

T = TypeVar("T")
_OUTAGES = tuple(f"SQLITE_{name}" for name in ("BUSY", "LOCKED", "FULL", "IOERR", "READONLY", "CANTOPEN", "NOMEM"))
# Seconds: for a query on the loop, before it starts again on the thread; and for another program's lock.
_ON_THE_LOOP, _PATIENCE = 0.003, 1.0
_LOOK_EVERY_STEPS, _MOST_SLOW = 2000, 200
_READS = re.compile(r"\s*(?:SELECT|WITH)\b")
# To interrupt a write would undo its transaction, so only those of a few rows run on the loop.
_BRIEF_WRITE = re.compile(r"\s*(?:BEGIN|COMMIT|INSERT)\b|.*\b(?:id|seq) = \?", re.DOTALL)


class Connection:
    def __init__(self, file: Path, mode: str, script: str) -> None:
        try:
            uri = f"{file.absolute().as_uri()}?mode={mode}"
            self._sqlite = sqlite3.connect(
                uri, _PATIENCE, uri=True, isolation_level=None, check_same_thread=False, cached_statements=512
            )
        except sqlite3.Error as error:
            raise GatewayError(f"cannot open the database {file}: {error}") from error
        try:
            # From here on, waiting for a lock is ours to do: SQLite would hold up the loop.
            self._sqlite.executescript(f"{script}; PRAGMA busy_timeout=0")
        except sqlite3.Error as error:
            self._sqlite.close()
            raise GatewayError(f"cannot open the database {file}: {error}") from error
        self._thread = ThreadPoolExecutor(1, "sqlite")
        self._last_aside: Future[Any] | None = None
        self._yield_at = 0.0
        # Statements that are not worth trying on the loop.
        self.slow_lately: set[str] = set()

    async def run(self, sql: str, *args: Any) -> Rows:
        await self.let_others_in()
        rows = self.at_once(sql, *args)
        return await self.aside(sql, *args) if rows is None else rows

    async def let_others_in(self) -> None:
        """A long run of quick statements would keep every other request waiting."""
        if time.monotonic() > self._yield_at:
            await asyncio.sleep(0)
            self._yield_at = time.monotonic() + _ON_THE_LOOP

    def at_once(self, sql: str, *args: Any) -> Rows | None:
        """None if it has to go `aside`."""
        if self._last_aside and self._last_aside.done():
            self._last_aside = None
        if self._last_aside or not ((reads := _READS.match(sql)) or _BRIEF_WRITE.match(sql)):
            return None
        if reads:
            deadline = time.monotonic() + _ON_THE_LOOP
            self._sqlite.set_progress_handler(lambda: time.monotonic() > deadline, _LOOK_EVERY_STEPS)
        try:
            return self._sqlite.execute(sql, args).fetchall()
        except sqlite3.DatabaseError as error:
            if _name(error).startswith(("SQLITE_INTERRUPT", "SQLITE_BUSY")):
                return None
            raise _translated(error) from None
        finally:
            self._sqlite.set_progress_handler(None, 0)

    async def aside(self, sql: str, *args: Any, patience: float = _PATIENCE) -> Rows:
        def patiently() -> Rows:
            self._sqlite.execute(f"PRAGMA busy_timeout={int(patience * 1000)}")
            start = time.thread_time()
            try:
                return self._sqlite.execute(sql, args).fetchall()
            finally:
                self._sqlite.execute("PRAGMA busy_timeout=0")
                if time.thread_time() - start > _ON_THE_LOOP and len(self.slow_lately) < _MOST_SLOW:
                    self.slow_lately.add(sql)
                else:
                    self.slow_lately.discard(sql)

        return await self._on_thread(patiently)

    async def batches(self, sql: str, size: int) -> AsyncIterator[Rows]:
        cursor = await self._on_thread(lambda: self._sqlite.execute(sql))
        while rows := await self._on_thread(lambda: cursor.fetchmany(size)):
            yield rows

    async def roll_back(self) -> None:
        # A cancelled statement still runs on the thread; this queues behind it.
        await self._on_thread(self._sqlite.rollback)

    async def close(self) -> None:
        await self._on_thread(self._sqlite.close)
        self._thread.shutdown()

    def _on_thread(self, work: Callable[[], T]) -> asyncio.Future[T]:
        def translating() -> T:
            try:
                return work()
            except sqlite3.DatabaseError as error:
                raise _translated(error) from None

        self._last_aside = self._thread.submit(translating)
        # A cancelled call would count as done while the one before it still runs.
        return asyncio.shield(asyncio.wrap_future(self._last_aside))


def _name(error: sqlite3.Error) -> str:
    return getattr(error, "sqlite_errorname", "")


def _translated(error: sqlite3.DatabaseError) -> GatewayError:
    return (StoreError if _name(error).startswith(_OUTAGES) else GatewayError)(f"SQLite: {error}")
