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
# Pages, while other writers wait.
_WIPED_AT_ONCE, _TRIES = 500, 10
# The header's user_version tells other processes, and the next start, which erasure was scrubbed last.
_MARKS = 2**31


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
        # The log lies beside what a link leads to.
        file = file.resolve()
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

    async def is_scrubbed(self, erasure: int) -> bool:
        return bool(await self.run("SELECT 1 FROM pragma_user_version WHERE user_version = ?", erasure % _MARKS))

    async def scrub(self, erasure: int = 0) -> bool:
        async with self._writing:
            if not await self._empty_log():
                return False
        if await self.is_scrubbed(erasure):
            return True
        gaps = self._gaps = self._gaps or Gaps(self._file)
        # Twice, since a write meanwhile can move a page, and its gap with it, to where the search has been.
        for _ in range(2):
            if not (pages := await gaps.find()):
                break
            for start in range(0, len(pages), _WIPED_AT_ONCE):
                if not await self._wipe(gaps, pages[start : start + _WIPED_AT_ONCE]):
                    return False
        async with self.transaction() as tx:
            await tx.run(f"PRAGMA user_version = {erasure % _MARKS}")
        return True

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

    async def _wipe(self, gaps: Gaps, pages: list[int]) -> bool:
        for _ in range(_TRIES):
            async with self._writing:
                if not await self._empty_log():
                    continue
                async with self._committing():
                    # Another process was quicker.
                    if self._log.stat().st_size:
                        continue
                    await gaps.wipe(pages)
                    # No cache may write a gap back. This connection's is emptied here, and the others' by a change.
                    await self._writer.run("PRAGMA shrink_memory")
                    await self._writer.run("PRAGMA user_version = -1")
                return True
        return False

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
