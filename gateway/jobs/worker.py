"""The background worker: one loop runs jobs, another keeps the index in line with SQL."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

from gateway.memory.faults import describe
from gateway.memory.stores import Stores
from gateway.mine.miner import mine
from gateway.settings import Settings
from gateway.storage import jobs

log = logging.getLogger(__name__)
_ATTEMPTS = 5
# Seconds between looks when nothing wakes a loop: for retries, and for what other gateways wrote.
_POLL = 1.0
# A flush stalls the process for a moment, and only shortens the next start; so it waits for a lull.
_FLUSH_AFTER = 500


class Worker:
    def __init__(self, stores: Stores, settings: Settings) -> None:
        self._stores, self._settings = stores, settings
        self._unflushed = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        backlog = self._stores.backlog
        loops = [
            asyncio.create_task(self._loop("jobs", self._run_jobs, backlog.jobs_added)),
            asyncio.create_task(self._loop("indexing", self._follow, backlog.rows_changed)),
        ]
        try:
            yield
        finally:
            for loop in loops:
                loop.cancel()
            await asyncio.gather(*loops, return_exceptions=True)

    async def _loop(self, part: str, step: Callable[[bool], Awaitable[int]], woken: asyncio.Event) -> None:
        lull = False
        while True:
            woken.clear()
            done = 0
            with self._stores.faults.guard(part) as attempt:
                done = await step(lull)
            if attempt.failed:
                await asyncio.sleep(_POLL)
            elif not done:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL):
                        await woken.wait()
            lull = not done and not woken.is_set()

    async def _run_jobs(self, lull: bool) -> int:
        stores = self._stores
        ready = await jobs.ready(stores.database, datetime.now(UTC), 16)
        for job in ready:
            if job.bulk and stores.backlog.jobs_added.is_set() and job is not ready[0]:
                break
            try:
                await mine(stores, job, self._settings)
            except Exception as error:
                await self._put_back(job, describe(error))
            finally:
                stores.backlog.mined(job.owner, job.subject)
        if ready:
            stores.backlog.rows_changed.set()
        return len(ready)

    async def _put_back(self, job: jobs.Job, cause: str) -> None:
        last = job.attempts + 1 >= _ATTEMPTS
        log.warning("Job %d failed%s: %s", job.seq, " for good" if last else ", and will be tried again", cause)
        async with self._stores.database.transaction() as tx:
            await jobs.put_back(
                tx, job, cause, None if last else datetime.now(UTC) + timedelta(seconds=2**job.attempts / 2)
            )

    async def _follow(self, lull: bool) -> int:
        applied = await self._stores.indexer.follow()
        self._unflushed += applied
        if lull and not applied and self._unflushed >= _FLUSH_AFTER:
            await self._stores.index.flush()
            self._unflushed = 0
        return applied
