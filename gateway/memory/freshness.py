"""Seeing to it that a user's next request has what was just written, on whichever gateway."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from gateway.domain.caller import Owner
from gateway.index.index import Index
from gateway.memory.indexer import Indexer
from gateway.memory.user_cache import UserCache
from gateway.runtime.backlog import Backlog
from gateway.runtime.faults import Faults
from gateway.runtime.guard import Guard
from gateway.settings import Settings
from gateway.storage import changes, jobs
from gateway.storage.database import Database

_LOOK_EVERY = 0.01
_MOST_ROWS, _SEARCHED_BACK = 8, 200


class Freshness:
    def __init__(
        self, database: Database, index: Index, indexer: Indexer, cache: UserCache, backlog: Backlog, faults: Faults
    ) -> None:
        self._database, self._index, self._indexer, self._cache = database, index, indexer, cache
        self._backlog, self._faults = backlog, faults

    async def publish(self, owner: Owner, rows: Sequence[tuple[changes.Kind, int]]) -> None:
        """After a write: index these rows ahead of the log, and load the user's cache."""
        await self._index_now(owner, rows)
        await self._cache.write_through(owner)

    async def before_recall(self, owner: Owner, conversation: str, settings: Settings, guard: Guard) -> None:
        await self.wait_for(owner, settings)

    async def wait_for(self, owner: Owner, settings: Settings) -> None:
        """Before a read: a moment for what the user just said to be mined and indexed."""
        waiting = self._through_the_database(owner)
        with suppress(TimeoutError):
            async with asyncio.timeout(settings.recall.timeout / 4):
                await waiting

    async def _through_the_database(self, owner: Owner) -> None:
        awaited = set(await jobs.fresh(self._database, owner))
        while awaited:
            # The gateway that took the turn may be gone.
            self._backlog.jobs_added.set()
            await asyncio.sleep(_LOOK_EVERY)
            awaited &= set(await jobs.fresh(self._database, owner))
        await self.catch_up(owner, datetime.now(UTC), _MOST_ROWS)

    async def catch_up(self, owner: Owner, until: datetime, most: int = _SEARCHED_BACK) -> None:
        """Index the last of what the user had said by then, where the log is behind."""
        with self._faults.guard("indexing"):
            await self._indexer.catch_up(owner, until, most)

    async def _index_now(self, owner: Owner, rows: Sequence[tuple[changes.Kind, int]]) -> None:
        with self._faults.guard("indexing"):
            await self._indexer.hurry(owner, rows)
        self._backlog.rows_changed.set()
