"""The background worker: loops that run jobs, keep the index in line with SQL, and prune."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

from gateway.memory.erasure import Eraser
from gateway.memory.erasure_log import ErasureLog
from gateway.memory.indexer import Indexer
from gateway.mining.marking import Marker
from gateway.mining.review.lines import Lines
from gateway.runtime.backlog import Backlog
from gateway.runtime.faults import Faults
from gateway.runtime.trace_writer import TraceWriter
from gateway.settings import Settings
from gateway.settings.live import LiveSettings
from gateway.storage import counts, traces
from gateway.storage.database import Database
from gateway.worker.jobs import JobRunner
from gateway.worker.pruning import prune

_PRUNE_EVERY = 3600
_TRIM_EVERY = timedelta(minutes=1)
# Seconds between looks when nothing wakes a loop: for retries, and for what other gateways wrote.
_POLL = 1.0


class Worker:
    def __init__(
        self,
        database: Database,
        jobs: JobRunner,
        indexer: Indexer,
        marker: Marker,
        lines: Lines,
        eraser: Eraser,
        erasures: ErasureLog,
        traces: TraceWriter,
        backlog: Backlog,
        faults: Faults,
        live: LiveSettings,
    ) -> None:
        self._database, self._jobs, self._indexer, self._erasures = database, jobs, indexer, erasures
        self._marker, self._lines, self._eraser = marker, lines, eraser
        self._traces, self._backlog, self._faults, self._live = traces, backlog, faults, live

    @property
    def _settings(self) -> Settings:
        return self._live.current

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        backlog = self._backlog
        loops = [
            asyncio.create_task(self._loop("jobs", lambda _: self._jobs.run_in_order("mine"), backlog.jobs_added)),
            asyncio.create_task(self._loop("indexing", self._follow, backlog.rows_changed)),
            asyncio.create_task(self._loop("embedding", lambda _: self._jobs.run_in_order("embed"), asyncio.Event())),
            asyncio.create_task(
                self._loop("reviews", lambda _: self._jobs.run_reviews(self._lines), backlog.model_jobs_added)
            ),
            asyncio.create_task(self._loop("marking", lambda _: self._marker.step(), backlog.unmarked_added)),
            asyncio.create_task(self._prune()),
            asyncio.create_task(self._clean_up()),
            asyncio.create_task(self._keep_traces()),
        ]
        try:
            yield
        finally:
            for loop in loops:
                loop.cancel()
            await asyncio.gather(*loops, return_exceptions=True)
            await self._jobs.stop()

    async def _loop(self, part: str, step: Callable[[bool], Awaitable[int]], woken: asyncio.Event) -> None:
        lull = False
        while True:
            woken.clear()
            done = 0
            with self._faults.guard(part) as attempt:
                done = await step(lull)
            if attempt.failed or done:
                await asyncio.sleep(_POLL if attempt.failed else 0)
            else:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL):
                        await woken.wait()
            lull = not done and not woken.is_set()

    async def _clean_up(self) -> None:
        while True:
            with self._faults.guard("erasure"):
                await self._erasures.clean_up()
            await asyncio.sleep(_POLL)

    async def _keep_traces(self) -> None:
        trimmed_at = datetime.min.replace(tzinfo=UTC)
        while True:
            await asyncio.sleep(_POLL / 4)
            with self._faults.guard("traces"):
                await self._traces.flush()
                now, kept = datetime.now(UTC), self._settings.traces
                if now - trimmed_at > _TRIM_EVERY:
                    trimmed_at = now
                    async with self._database.transaction() as tx:
                        await traces.trim(tx, now - timedelta(kept.days), kept.count)

    async def _prune(self) -> None:
        while True:
            with self._faults.guard("pruning") as attempt:
                await prune(self._database, self._eraser, self._settings.retention, datetime.now(UTC))
                self._backlog.wake()
                async with self._database.transaction() as tx:
                    await counts.prune(tx, datetime.now(UTC))
            await asyncio.sleep(10 * _POLL if attempt.failed else _PRUNE_EVERY)

    async def _follow(self, lull: bool) -> int:
        return await self._indexer.keep_up(self._backlog.give_way, lull)
