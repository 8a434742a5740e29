"""The database, the index and the embedding model, opened together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from gateway.index.embedder import Embedder
from gateway.index.index import Index
from gateway.language.remembering import forget_readings
from gateway.memory.erasure_log import ErasureLog
from gateway.memory.indexer import Indexer
from gateway.memory.user_cache import UserCache
from gateway.runtime.backlog import Backlog
from gateway.runtime.data_dir import lock_data_dir
from gateway.runtime.faults import Faults
from gateway.runtime.metrics import Metrics
from gateway.runtime.trace_writer import TraceWriter
from gateway.settings import Settings
from gateway.storage import changes, jobs
from gateway.storage.connect import open_database
from gateway.storage.database import Database
from gateway.storage.migrations import store_id


@dataclass(frozen=True, slots=True)
class Stores:
    database: Database
    index: Index
    embedder: Embedder
    indexer: Indexer
    profiles: UserCache
    backlog: Backlog
    faults: Faults
    tracing: TraceWriter
    metrics: Metrics
    aftermath: ErasureLog

    async def outstanding(self) -> tuple[int, int]:
        """Background work: what is still to be mined, indexed or scrubbed, and the jobs that failed."""
        # In this order: a job's commit adds its changes, so no work is missed between the two counts.
        pending, failed = await jobs.counts(self.database)
        pending += await changes.count_since(self.database, self.index.cursor)
        return pending + self.aftermath.is_pending + self.index.holds_erased, failed


@asynccontextmanager
async def open_stores(settings: Settings) -> AsyncIterator[Stores]:
    async with AsyncExitStack() as stack:
        stack.enter_context(lock_data_dir(settings.storage.directory))
        database = await open_database(settings.storage)
        stack.push_async_callback(database.aclose)
        embedder = await asyncio.to_thread(Embedder, settings.embedding)
        stack.callback(embedder.close)
        index = Index(settings, await store_id(database), embedder)
        stack.push_async_callback(index.close)
        indexer, faults = Indexer(database, index, embedder, settings.stop_words), Faults()
        # Without its index the gateway still serves; the worker keeps trying.
        with faults.guard("indexing"):
            await indexer.open()
        profiles, tracing = UserCache(database), TraceWriter(database)
        aftermath = ErasureLog(database, profiles.forget, embedder.forget, forget_readings)
        await aftermath.notice()
        yield Stores(database, index, embedder, indexer, profiles, Backlog(), faults, tracing, Metrics(), aftermath)
