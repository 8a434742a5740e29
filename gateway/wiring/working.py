"""The parts of the background work."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from gateway.mining.marking import Marker
from gateway.mining.miner import LocalMiner
from gateway.mining.review.asker import Asker
from gateway.mining.review.checking import Checker
from gateway.mining.review.reviewer import Reviewer
from gateway.runtime.metrics import MiningMetrics
from gateway.settings.live import LiveSettings
from gateway.upstream.mining_model import MiningModel
from gateway.wiring.core import Core
from gateway.worker.jobs import JobRunner
from gateway.worker.loops import Worker


@asynccontextmanager
async def open_worker(core: Core, live: LiveSettings) -> AsyncIterator[Worker]:
    """It is made, and not started."""
    database, models, backlog, faults, lines = core.database, core.models, core.backlog, core.faults, core.lines
    local = LocalMiner(database, models, core.reconciler, core.forgetter, core.freshness)
    metrics, model = MiningMetrics(), MiningModel()
    asker = Asker(database, model, metrics, faults)
    reviewer = Reviewer(database, Checker(models, core.reconciler, core.forgetter), asker, lines, core.freshness)
    runner = JobRunner(database, {"mine": local, "review": reviewer, "embed": core.indexer}, backlog, faults, live)
    marker = Marker(database, models, backlog)
    async with aclosing(model):
        yield Worker(
            database, runner, core.indexer, marker, lines, core.eraser, core.upkeep, metrics, backlog, faults, live
        )
