"""SQLite: one writer, and readers that do not wait for it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, aclosing, asynccontextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, Self

from gateway.domain.caller import Owner
from gateway.domain.errors import GatewayError
from gateway.storage.database import Rows, Session, Snapshot
from gateway.storage.sqlite_connection import Connection
from gateway.storage.sqlite_gaps import Gaps

# With a write-ahead log, NORMAL keeps every commit through a crash of the process, and spares a sync for each.
# A checkpoint does sync, so we do them on a thread, and a commit does one only if those have not kept up.
_TO_WRITE = (
    "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON; PRAGMA wal_autocheckpoint=8000"
)
_TO_READ = "PRAGMA query_only=ON; SELECT 1 FROM sqlite_master"
_CACHE_KIB = 16_000
_COMMITS_A_CHECKPOINT = 100
_TRIES = 10


class Sqlite:
    is_shared = False
    serial = "INTEGER PRIMARY KEY AUTOINCREMENT"
    list_tables = "SELECT name FROM sqlite_master"

    def __init__(self, file: Path, writer: Connection, quick: Connection, slow: Connection) -> None:
        self._file, self._log = file, _log_of(file)
        self._gaps: Gaps | None = None
        # One reader stays on the event loop, so that no request's query queues behind a long one.
        self._writer, self._quick, self._slow = writer, quick, slow
        self._writing = asyncio.Lock()
        self._commits = 0
        self._checkpointing: asyncio.Task[None] | None = None

    @classmethod
    async def open(cls, file: Path, read_only: bool = False) -> Self:
        # To change no file: rw would fold in a log that a crash left, and ro would leave a new log behind.
        mode = "rwc" if not read_only else "ro" if _log_of(file).exists() else "rw"
        script = _TO_READ if read_only else _TO_WRITE
        scripts = (f"{script}; PRAGMA cache_size=-{_CACHE_KIB}", script, script)
        # A connection that is left open would keep the process from ending.
        async with AsyncExitStack() as stack:
            opened = [await stack.enter_async_context(aclosing(await Connection.open(file, mode, s))) for s in scripts]
            stack.pop_all()
        return cls(file, *opened)

    async def run(self, sql: str, *args: Any) -> Rows:
        await self._writer.let_others_in()
        # A reader's cache is emptied by each commit, and the writer's is not.
        quick = self._quick if self._writing.locked() else self._writer
        if (rows := quick.at_once(sql, *args)) is not None:
            return rows
        return await self._slow.aside(sql, *args)

    @asynccontextmanager
    async def transaction(self, *owners: Owner) -> AsyncIterator[Session]:
        async with self._writing, self._committing():
            yield self._writer
        self._commits += 1
        if self._commits >= _COMMITS_A_CHECKPOINT and not self._checkpointing:
            self._commits, self._checkpointing = 0, asyncio.create_task(self._checkpoint())

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Snapshot]:
        async with self._writing:
            await self._writer.run("BEGIN")
            try:
                yield self._writer
            finally:
                await self._writer.roll_back()

    def lock(self, name: str, wait: bool) -> AbstractAsyncContextManager[bool]:
        """The data dir has one gateway."""
        return nullcontext(True)

    async def settled(self, table: str) -> int:
        return int((await self.run(f"SELECT COALESCE(MAX(seq), 0) FROM {table}"))[0][0])

    async def count_on(self, tx: Session, table: str) -> None:
        """AUTOINCREMENT sees to it."""

    async def scrub(self, erasure: int = 0) -> bool:
        async with self._writing:
            if not await self._empty_log():
                return False
        # Kept in the file's header, so that neither another process nor a new start does the work again.
        mark = erasure % 2**31
        if await self.run("SELECT 1 FROM pragma_user_version WHERE user_version = ?", mark):
            return True
        self._gaps = self._gaps or Gaps(self._file)
        pages = await self._gaps.find()
        for _ in range(_TRIES):
            async with self._writing:
                if not await self._empty_log():
                    break
                async with self._committing():
                    # Another process was quicker.
                    if self._log.stat().st_size:
                        continue
                    await self._gaps.wipe(pages)
                    # No cache may write a gap back. This connection's is emptied here, and the others' by the commit.
                    await self._writer.run("PRAGMA shrink_memory")
                    await self._writer.run(f"PRAGMA user_version = {mark}")
                return True
        return False

    async def aclose(self) -> None:
        if self._checkpointing:
            await self._checkpointing
        for connection in (self._quick, self._slow, self._writer):
            await connection.aclose()
        if self._gaps:
            self._gaps.close()

    @asynccontextmanager
    async def _committing(self) -> AsyncIterator[None]:
        try:
            await self._writer.begin()
            yield
            await self._writer.run("COMMIT")
        except BaseException:
            await self._writer.roll_back()
            raise

    async def _empty_log(self) -> bool:
        if self._checkpointing:
            await asyncio.wait([self._checkpointing])
        # A reader, such as a backup, holds the log for as long as it likes, and writes must not wait for that.
        [(blocked, _, _)] = await self._writer.aside("PRAGMA wal_checkpoint(TRUNCATE)", patience=0.05)
        return not blocked

    async def _checkpoint(self) -> None:
        # The next write reports a disk that fails.
        with suppress(GatewayError):
            await self._slow.aside("PRAGMA wal_checkpoint(PASSIVE)")
        self._checkpointing = None


def _log_of(file: Path) -> Path:
    return file.with_name(f"{file.name}-wal")
