"""The parts that serving and background work both use."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from gateway.index.default_embedder import embedder_for
from gateway.index.embedder import Embedder
from gateway.index.index import Index
from gateway.language.remembering import forget_readings
from gateway.memory.erasure import Eraser
from gateway.memory.erasure_log import ErasureLog
from gateway.memory.freshness import Freshness
from gateway.memory.indexer import Indexer
from gateway.memory.search import Search
from gateway.memory.user_cache import UserCache
from gateway.mining.forgetting import Forgetter
from gateway.mining.reconciling import Reconciler
from gateway.mining.review.lines import Lines
from gateway.models.local import Models
from gateway.processes.channel import Address
from gateway.runtime.backlog import Backlog
from gateway.runtime.faults import Faults
from gateway.runtime.metrics import Metrics
from gateway.runtime.trace_writer import TraceWriter
from gateway.settings import Settings
from gateway.storage.connect import open_database
from gateway.storage.database import Database
from gateway.storage.migrations import store_id
from gateway.worker.upkeep import Upkeep


@dataclass(frozen=True)
class Core:
    database: Database
    index: Index
    models: Models
    embedder: Embedder
    indexer: Indexer
    search: Search
    cache: UserCache
    freshness: Freshness
    erasures: ErasureLog
    eraser: Eraser
    reconciler: Reconciler
    forgetter: Forgetter
    backlog: Backlog
    faults: Faults
    traces: TraceWriter
    lines: Lines
    metrics: Metrics

    @property
    def upkeep(self) -> Upkeep:
        return Upkeep(self.erasures, self.traces, self.faults)


@asynccontextmanager
async def open_core(
    settings: Settings, index_at: Address | None = None, models: Models | None = None
) -> AsyncIterator[Core]:
    """`index_at` is the process that holds the embedded index, if this one does not."""
    backlog, faults = Backlog(), Faults()
    async with AsyncExitStack() as stack:
        database = await open_database(settings.storage)
        stack.push_async_callback(database.aclose)
        models = models or await asyncio.to_thread(Models, settings.embedding.other_languages)
        stack.callback(models.close)
        embedder = await asyncio.to_thread(embedder_for, settings.embedding, models)
        stack.callback(embedder.close)
        index = Index(settings, await store_id(database), embedder, index_at)
        stack.push_async_callback(index.close)
        indexer = Indexer(database, index, embedder, settings.stop_words)
        # Without its index the gateway still serves; the worker keeps trying.
        with faults.guard("indexing"):
            await indexer.open()

        cache, traces, search = UserCache(database), TraceWriter(database), Search(database, index, embedder)
        freshness = Freshness(database, indexer, cache, backlog, faults)
        erasures = ErasureLog(database, embedder.forget, models.forget, forget_readings)
        await erasures.notice()
        erasures.of_users.append(cache.forget)
        eraser, reconciler = Eraser(database, erasures, traces, backlog, faults), Reconciler(search, models, faults)
        forgetter = Forgetter(search, models, reconciler, freshness)
        try:
            yield Core(
                database, index, models, embedder, indexer, search, cache, freshness, erasures, eraser, reconciler,
                forgetter, backlog, faults, traces, Lines(), Metrics(),
            )  # fmt: skip
        finally:
            with faults.guard("traces"):
                await traces.flush()
