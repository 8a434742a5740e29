"""The parts of the background work."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gateway.mining.marking import Marker
from gateway.mining.miner import LocalMiner
from gateway.mining.review.asker import Asker
from gateway.mining.review.checking import Checker
from gateway.mining.review.reviewer import Reviewer
from gateway.runtime.metrics import MiningMetrics
from gateway.settings.live import LiveSettings
from gateway.upstream.client import UpstreamClient
from gateway.upstream.mining_model import MiningModel
from gateway.wiring.core import Core
from gateway.worker.jobs import JobRunner
from gateway.worker.loops import Worker


def worker_for(core: Core, live: LiveSettings, upstream: UpstreamClient) -> Worker:
    database, models, backlog, faults, lines = core.database, core.models, core.backlog, core.faults, core.lines
    local = LocalMiner(database, models, core.reconciler, core.forgetter, core.freshness)
    metrics = MiningMetrics()
    asker = Asker(database, MiningModel(upstream), metrics, faults)
    reviewer = Reviewer(database, Checker(models, core.reconciler, core.forgetter), asker, lines, core.freshness)
    runner = JobRunner(database, {"mine": local, "review": reviewer, "embed": core.indexer}, backlog, faults, live)
    marker = Marker(database, models, backlog)
    return Worker(
        database, runner, core.indexer, marker, lines, core.eraser, core.upkeep, metrics, backlog, faults, live
    )


@asynccontextmanager
async def open_worker(core: Core, live: LiveSettings) -> AsyncIterator[Worker]:
    """At work, in a process that serves no requests."""
    upstream = UpstreamClient()
    try:
        async with (worker := worker_for(core, live, upstream)).running():
            yield worker
    finally:
        await upstream.close()
