"""The background worker: loops that run jobs, keep the index in line with SQL, and prune."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

from gateway.memory.erasure import Eraser
from gateway.memory.indexer import Indexer
from gateway.mining.marking import Marker
from gateway.mining.review.lines import Lines
from gateway.runtime.backlog import Backlog
from gateway.runtime.faults import Faults
from gateway.runtime.metrics import MiningMetrics
from gateway.settings import Settings
from gateway.settings.live import LiveSettings
from gateway.storage import counts, traces
from gateway.storage.database import Database
from gateway.worker.jobs import JobRunner
from gateway.worker.pruning import prune
from gateway.worker.upkeep import Report, Upkeep, side_by_side

_PRUNE_EVERY, _TRIM_EVERY = 3600, 60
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
        upkeep: Upkeep,
        metrics: MiningMetrics,
        backlog: Backlog,
        faults: Faults,
        live: LiveSettings,
    ) -> None:
        self._database, self._jobs, self._indexer, self._upkeep = database, jobs, indexer, upkeep
        self._marker, self._lines, self._eraser, self._metrics = marker, lines, eraser, metrics
        self._backlog, self._faults, self._live = backlog, faults, live

    @property
    def _settings(self) -> Settings:
        return self._live.current

    async def report(self) -> Report:
        return Report(self._faults.last, self._metrics.exposition())

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        backlog, runner = self._backlog, self._jobs
        loops = [
            self._loop("queue", lambda _: runner.go_round(bulk=False), backlog.jobs_added),
            self._loop("queue", lambda _: runner.go_round(bulk=True), backlog.imports_added),
            self._loop("indexing", self._follow, backlog.rows_changed),
            self._loop("embedding", lambda _: runner.run_embeddings(), asyncio.Event()),
            self._loop("reviews", lambda _: runner.run_reviews(self._lines), backlog.model_jobs_added),
            self._loop("marking", lambda _: self._marker.step(), backlog.unmarked_added),
            self._upkeep.erasures.scrub(self._faults),
            self._prune(),
            self._trim_traces(),
        ]
        try:
            async with self._upkeep.running(), side_by_side(*loops):
                yield
        finally:
            await runner.stop()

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

    async def _trim_traces(self) -> None:
        while True:
            with self._faults.guard("trimming"):
                await self._upkeep.traces.flush()
                async with self._database.transaction() as tx:
                    kept = self._settings.traces
                    await traces.trim(tx, datetime.now(UTC) - timedelta(kept.days), kept.count)
            await asyncio.sleep(_TRIM_EVERY)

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
