"""Where the parts are made, and each is handed those that it uses. Only the ways in see them all."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from gateway.identify.identifier import Identifier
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
from gateway.mining.marking import Marker
from gateway.mining.miner import LocalMiner
from gateway.mining.promises import Promises
from gateway.mining.reconciling import Reconciler
from gateway.mining.review.asker import Asker
from gateway.mining.review.checking import Checker
from gateway.mining.review.lines import Lines
from gateway.mining.review.reviewer import Reviewer
from gateway.models.local import Models
from gateway.pipeline.stages import Pipeline
from gateway.recall.gather import Recall
from gateway.recall.replay import Unrecorded
from gateway.record.outbox import Outbox
from gateway.record.recorder import Recorder
from gateway.runtime.backlog import Backlog
from gateway.runtime.data_dir import lock_data_dir
from gateway.runtime.faults import Faults
from gateway.runtime.metrics import Metrics
from gateway.runtime.trace_writer import TraceWriter
from gateway.settings.live import LiveSettings
from gateway.storage import changes, jobs, marks
from gateway.storage.connect import open_database
from gateway.storage.database import Database
from gateway.storage.migrations import store_id
from gateway.transfer.importing import Importer
from gateway.upstream.client import UpstreamClient
from gateway.upstream.mining_model import MiningModel
from gateway.worker.jobs import JobRunner
from gateway.worker.loops import Worker


@dataclass(frozen=True, slots=True)
class Parts:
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
    importer: Importer
    outbox: Outbox
    pipeline: Pipeline
    upstream: UpstreamClient
    worker: Worker
    backlog: Backlog
    faults: Faults
    traces: TraceWriter
    metrics: Metrics

    async def outstanding(self) -> tuple[int, int]:
        """Background work: what is still to be stored, mined, marked, indexed or scrubbed, and the jobs that failed."""
        # In this order: each step's commit adds the next one's work, so none is missed between two counts.
        unstored = self.outbox.waiting
        pending, failed = await jobs.counts(self.database)
        pending += await changes.count_since(self.database, self.index.cursor)
        pending += await marks.count_unread(self.database)
        return unstored + pending + self.erasures.is_pending + self.index.holds_erased, failed


@asynccontextmanager
async def open_parts(live: LiveSettings) -> AsyncIterator[Parts]:
    """The worker is made, and not started."""
    settings, backlog, faults, metrics = live.current, Backlog(), Faults(), Metrics()
    async with AsyncExitStack() as stack:
        stack.enter_context(lock_data_dir(settings.storage.directory))
        database = await open_database(settings.storage)
        stack.push_async_callback(database.aclose)
        models = await asyncio.to_thread(Models, settings.embedding.other_languages)
        stack.callback(models.close)
        embedder = await asyncio.to_thread(embedder_for, settings.embedding, models)
        stack.callback(embedder.close)
        index = Index(settings, await store_id(database), embedder)
        stack.push_async_callback(index.close)
        indexer = Indexer(database, index, embedder, settings.stop_words)
        # Without its index the gateway still serves; the worker keeps trying.
        with faults.guard("indexing"):
            await indexer.open()

        cache, traces, search = UserCache(database), TraceWriter(database), Search(database, index, embedder)
        freshness = Freshness(database, index, indexer, cache, backlog, faults)
        unrecorded = Unrecorded()
        erasures = ErasureLog(
            database, cache.forget, unrecorded.forget, embedder.forget, models.forget, forget_readings
        )
        await erasures.notice()
        eraser, importer = Eraser(database, erasures, traces, backlog, faults), Importer(database, erasures, backlog)

        reconciler = Reconciler(search, models, faults)
        forgetter = Forgetter(search, models, reconciler, freshness)
        local = LocalMiner(database, models, reconciler, forgetter, freshness)
        upstream, lines = UpstreamClient(), Lines()
        stack.push_async_callback(upstream.close)
        asker = Asker(database, MiningModel(upstream), metrics, faults)
        reviewer = Reviewer(database, Checker(models, reconciler, forgetter), asker, lines, freshness)
        runner = JobRunner(database, {"mine": local, "review": reviewer, "embed": indexer}, backlog, faults, live)
        marker = Marker(database, models, backlog)
        worker = Worker(database, runner, indexer, marker, lines, eraser, erasures, traces, backlog, faults, live)

        outbox, recall, recorder = (
            Outbox(faults),
            Recall(search, models, cache, freshness, unrecorded),
            Recorder(database, backlog),
        )
        identifier, promises = (
            Identifier(database, erasures, outbox.is_behind, recall.begin),
            Promises(database, models, forgetter),
        )
        pipeline = Pipeline(identifier, recall, promises, recorder, outbox, lines, traces, metrics, backlog, faults)
        try:
            yield Parts(
                database, index, models, embedder, indexer, search, cache, freshness, erasures, eraser, importer,
                outbox, pipeline, upstream, worker, backlog, faults, traces, metrics,
            )  # fmt: skip
        finally:
            await outbox.close()
            with faults.guard("traces"):
                await traces.flush()
