"""The background worker: loops that run jobs, keep the index in line with SQL, and prune."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

from gateway.domain.caller import Owner
from gateway.domain.errors import StoreError
from gateway.ids import owner_key
from gateway.mining.miner import mine
from gateway.mining.modelled import ask_model
from gateway.runtime.faults import describe
from gateway.settings import Settings
from gateway.settings.live import LiveSettings
from gateway.storage import jobs, traces
from gateway.upstream.mining_model import ModelError
from gateway.wiring import Stores
from gateway.worker.pruning import prune

log = logging.getLogger(__name__)
Task = Callable[[Stores, jobs.Job, Settings], Awaitable[None]]
_ATTEMPTS = 5
_MODEL_CALLS = 4
_LISTED, _USERS_A_ROUND = 32, 32
_PRUNE_EVERY = 3600
_TRIM_EVERY = timedelta(minutes=1)
# Seconds between looks when nothing wakes a loop: for retries, and for what other gateways wrote.
_POLL = 1.0
# A flush stalls the process for a moment, and only shortens the next start; so it waits for a lull.
_FLUSH_AFTER = 500


class Worker:
    def __init__(self, stores: Stores, live: LiveSettings) -> None:
        self._stores = stores
        self._live = live
        self._unflushed = 0

    @property
    def _settings(self) -> Settings:
        return self._live.current

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        backlog = self._stores.backlog
        loops = [
            asyncio.create_task(self._loop("jobs", self._run_jobs, backlog.jobs_added)),
            asyncio.create_task(self._loop("indexing", self._follow, backlog.rows_changed)),
            asyncio.create_task(self._loop("mining model", self._run_model_jobs, backlog.model_jobs_added)),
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

    async def _loop(self, part: str, step: Callable[[bool], Awaitable[int]], woken: asyncio.Event) -> None:
        lull = False
        while True:
            woken.clear()
            done = 0
            with self._stores.faults.guard(part) as attempt:
                done = await step(lull)
            if attempt.failed or done:
                await asyncio.sleep(_POLL if attempt.failed else 0)
            else:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL):
                        await woken.wait()
            lull = not done and not woken.is_set()

    async def _run_jobs(self, lull: bool) -> int:
        stores, done = self._stores, 0
        async for job in self._ready(local=True):
            if job.bulk:
                if done and stores.backlog.jobs_added.is_set():
                    break
                await stores.backlog.give_way()
            done += await self._in_turn(mine, job)
            stores.backlog.mined(job.owner, job.subject)
        if done and self._settings.mining.model:
            stores.backlog.model_jobs_added.set()
        return done

    async def _run_model_jobs(self, lull: bool) -> int:
        # Side by side, but one at a time for a user.
        ready = [job async for job in self._ready(local=False)]
        firsts = iter(sorted({job.owner: job for job in reversed(ready)}.values(), key=lambda job: job.seq))

        async def run_one() -> bool:
            for job in firsts:
                if await self._in_turn(ask_model, job):
                    return True
            return False

        return sum(await asyncio.gather(*(run_one() for _ in range(_MODEL_CALLS))))

    async def _ready(self, local: bool) -> AsyncIterator[jobs.Job]:
        """The oldest few, and then those of other users: one user's many jobs must not hide everyone else's."""
        seen: set[Owner] = set()
        while len(seen) < _USERS_A_ROUND:
            ready = await jobs.ready(self._stores.database, datetime.now(UTC), _LISTED, local, seen)
            for job in ready:
                yield job
            # Local jobs run one at a time, so only another gateway can be in their way.
            if len(ready) < _LISTED or (local and not self._stores.database.is_shared):
                return
            seen.update(job.owner for job in ready)

    async def _in_turn(self, run: Task, job: jobs.Job) -> bool:
        """False if another gateway is at this user's jobs, or an earlier one has failed."""
        database = self._stores.database
        async with database.lock(f"jobs {job.is_local} {job.bulk} {owner_key(job.owner)}", wait=False) as ours:
            if not (ours and await jobs.is_next(database, job)):
                return False
            await self._attempt(run, job)
            return True

    async def _attempt(self, run: Task, job: jobs.Job) -> None:
        try:
            await run(self._stores, job, self._settings)
            self._stores.backlog.rows_changed.set()
        except StoreError:
            # An outage is not the job's fault, and uses up none of its attempts.
            raise
        except Exception as error:
            last, cause = job.attempts + 1 >= _ATTEMPTS, describe(error)
            log.warning("Job %d failed%s: %s", job.seq, " for good" if last else ", and will be tried again", cause)
            wait = max(2**job.attempts / 2, min(60, error.retry_after) if isinstance(error, ModelError) else 0)
            async with self._stores.database.transaction() as tx:
                await jobs.put_back(tx, job, cause, None if last else datetime.now(UTC) + timedelta(seconds=wait))

    async def _clean_up(self) -> None:
        while True:
            with self._stores.faults.guard("erasure"):
                await self._stores.aftermath.clean_up()
            await asyncio.sleep(_POLL)

    async def _keep_traces(self) -> None:
        stores, trimmed_at = self._stores, datetime.min.replace(tzinfo=UTC)
        while True:
            await asyncio.sleep(_POLL / 4)
            with stores.faults.guard("traces"):
                await stores.tracing.flush()
                now, kept = datetime.now(UTC), self._settings.traces
                if now - trimmed_at > _TRIM_EVERY:
                    trimmed_at = now
                    async with stores.database.transaction() as tx:
                        await traces.trim(tx, now - timedelta(kept.days), kept.count)

    async def _prune(self) -> None:
        while True:
            with self._stores.faults.guard("pruning") as attempt:
                await prune(self._stores, self._settings.retention, datetime.now(UTC))
            await asyncio.sleep(10 * _POLL if attempt.failed else _PRUNE_EVERY)

    async def _follow(self, lull: bool) -> int:
        applied = await self._stores.indexer.follow(self._stores.backlog.give_way)
        self._unflushed += applied
        if lull and not applied and self._unflushed >= _FLUSH_AFTER:
            await self._stores.index.flush()
            self._unflushed = 0
        await self._stores.backlog.give_way()
        return applied + await self._stores.index.tidy()
