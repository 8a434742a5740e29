"""Running the queue of jobs: users in turn, each user's in order, and each at most once."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Protocol

from gateway.domain.caller import Owner
from gateway.domain.errors import NotReadyError, StoreError
from gateway.ids import owner_key
from gateway.mining.review.lines import Lines
from gateway.runtime.backlog import Backlog
from gateway.runtime.faults import Faults, describe
from gateway.settings import Settings
from gateway.settings.live import LiveSettings
from gateway.storage import jobs
from gateway.storage.database import Database
from gateway.upstream.mining_model import ModelError
from gateway.worker.upkeep import cancel_all

log = logging.getLogger(__name__)
_ATTEMPTS = 5
_MODEL_CALLS = 4
# Users mined side by side, so that a long message holds up no one else. Live turns, and imports.
_AT_ONCE = {False: 4, True: 1}
_LISTED, _USERS_A_ROUND = 32, 32


class Miner(Protocol):
    async def mine(self, job: jobs.Job, settings: Settings) -> None:
        """Do the job, and `jobs.claim` it in the transaction that writes the result. If it raises, it is run again."""


class JobRunner:
    def __init__(
        self,
        database: Database,
        miners: Mapping[jobs.Kind, Miner],
        backlog: Backlog,
        faults: Faults,
        live: LiveSettings,
    ) -> None:
        self._database, self._miners, self._backlog, self._live = database, miners, backlog, live
        self._faults, self._calls = faults, dict[Owner, asyncio.Task[None]]()
        self._mining: dict[bool, dict[Owner, asyncio.Task[None]]] = {False: {}, True: {}}

    async def go_round(self, bulk: bool) -> int:
        """Give each user who has jobs one turn, as places come free. Returns how many."""
        running, started, owner = self._mining[bulk], 0, Owner("", "")
        while True:
            if len(running) >= _AT_ONCE[bulk]:
                await asyncio.wait(running.values(), return_when=asyncio.FIRST_COMPLETED)
            if not (job := await jobs.next_user(self._database, bulk, owner)):
                return started
            if (owner := job.owner) not in running and _is_due(job):
                running[owner], started = asyncio.create_task(self._mine(job)), started + 1

    async def run_embeddings(self) -> int:
        return sum([await self._in_turn(job) async for job in self._ready("embed")])

    async def run_reviews(self, lines: Lines) -> int:
        """Side by side, but one at a time for a user. It returns at once, so a slow call holds up only its own user."""
        self._calls = {owner: call for owner, call in self._calls.items() if not call.done()}
        await lines.let_go(self._database)
        started = 0
        async for job in self._ready("review"):
            is_ours = not (self._database.is_shared and lines.is_anothers(job, self._live.current))
            is_free = len(self._calls) < _MODEL_CALLS and job.owner not in self._calls
            if is_ours and is_free and await jobs.is_next(self._database, job):
                self._calls[job.owner], started = asyncio.create_task(self._review(job)), started + 1
        return started

    async def stop(self) -> None:
        await cancel_all([task for running in (self._calls, *self._mining.values()) for task in running.values()])

    async def _mine(self, job: jobs.Job) -> None:
        backlog, is_done = self._backlog, False
        with self._faults.guard("jobs") as attempt:
            if job.bulk:
                await backlog.give_way()
                is_done = await self._in_turn(job)
            else:
                is_done = await self._mine_turn(job)
        if not is_done:
            # The database is down, or another worker is at this user's jobs.
            await asyncio.sleep(1 if attempt.failed else 0.02)
        del self._mining[job.bulk][job.owner]
        (backlog.imports_added if job.bulk else backlog.jobs_added).set()
        if self._live.current.mining.model:
            backlog.model_jobs_added.set()

    async def _mine_turn(self, job: jobs.Job) -> bool:
        """A live message and the one after it, which is mostly its reply."""
        with self._backlog.serving():
            is_done = await self._in_turn(job)
            self._backlog.done(job.owner)
            following = await jobs.first_live(self._database, job.owner) if is_done else None
            if following and _is_due(following) and await self._in_turn(following):
                self._backlog.done(job.owner)
        return is_done

    async def _review(self, job: jobs.Job) -> None:
        with self._faults.guard("reviews"):
            if await self._in_turn(job):
                self._backlog.model_jobs_added.set()
                return
        # Another gateway has it, or the database is down.
        await asyncio.sleep(1)

    async def _ready(self, kind: jobs.Kind) -> AsyncIterator[jobs.Job]:
        """The oldest few, and then those of other users: one user's many jobs must not hide everyone else's."""
        seen: set[Owner] = set()
        while len(seen) < _USERS_A_ROUND:
            ready = await jobs.ready(self._database, datetime.now(UTC), _LISTED, kind, seen)
            for job in ready:
                yield job
            if len(ready) < _LISTED:
                return
            seen.update(job.owner for job in ready)

    async def _in_turn(self, job: jobs.Job) -> bool:
        """False if another gateway is at this user's jobs, or an earlier one has failed."""
        database = self._database
        async with database.lock(f"jobs {job.kind} {job.bulk} {owner_key(job.owner)}", wait=False) as ours:
            if not (ours and await jobs.is_next(database, job)):
                return False
            await self._attempt(job)
            return True

    async def _attempt(self, job: jobs.Job) -> None:
        try:
            await self._miners[job.kind].mine(job, self._live.current)
            self._backlog.rows_changed.set()
        except StoreError:
            # An outage is not the job's fault, and uses up none of its attempts.
            raise
        except NotReadyError as error:
            async with self._database.transaction(job.owner) as tx:
                await jobs.postpone(tx, job, str(error), datetime.now(UTC) + timedelta(seconds=1))
        except Exception as error:
            last, cause = job.attempts + 1 >= _ATTEMPTS, describe(error)
            log.warning("Job %d failed%s: %s", job.seq, " for good" if last else ", and will be tried again", cause)
            wait = max(2**job.attempts / 2, error.retry_after if isinstance(error, ModelError) else 0)
            async with self._database.transaction(job.owner) as tx:
                await jobs.put_back(tx, job, cause, None if last else datetime.now(UTC) + timedelta(seconds=wait))


def _is_due(job: jobs.Job) -> bool:
    return job.run_at is not None and job.run_at <= datetime.now(UTC)
