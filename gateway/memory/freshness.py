"""Before recall: a moment for what the user just said to be mined and indexed, on whichever gateway they said it."""

import asyncio
from contextlib import suppress

from gateway.domain.caller import Owner
from gateway.settings import Settings
from gateway.storage import changes, jobs
from gateway.wiring import Stores

_LOOK_EVERY = 0.01
_MOST_ROWS = 8


async def catch_up(stores: Stores, owner: Owner, settings: Settings) -> None:
    waiting = _through_the_database(stores, owner) if stores.database.is_shared else stores.backlog.wait_for(owner)
    with suppress(TimeoutError):
        async with asyncio.timeout(settings.recall.timeout / 4):
            await waiting


async def _through_the_database(stores: Stores, owner: Owner) -> None:
    awaited = set(await jobs.fresh(stores.database, owner))
    while awaited:
        # The gateway that took the turn may be gone.
        stores.backlog.jobs_added.set()
        await asyncio.sleep(_LOOK_EVERY)
        awaited &= set(await jobs.fresh(stores.database, owner))
    rows = await changes.newest_of(stores.database, owner, stores.index.cursor, _MOST_ROWS)
    if rows and stores.index.is_open:
        stores.backlog.rows_changed.set()
        # A failing index must not keep an append-only conversation from being replayed.
        with stores.faults.guard("indexing"):
            await stores.indexer.hurry(owner, rows)
