"""The parts that requests use."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass

from gateway.identify.identifier import Identifier
from gateway.mining.promises import Promises
from gateway.pipeline.limits import Limits
from gateway.pipeline.quota import Quota
from gateway.pipeline.recording import Recording
from gateway.pipeline.reporting import Reporter
from gateway.pipeline.stages import Pipeline
from gateway.recall.gather import Recall
from gateway.recall.replay import Unrecorded
from gateway.record.outbox import Outbox
from gateway.record.recorder import Recorder
from gateway.record.spool import Spool
from gateway.settings.live import LiveSettings
from gateway.storage import jobs, marks
from gateway.transfer.importing import Importer
from gateway.upstream.client import UpstreamClient
from gateway.wiring.core import Core
from gateway.worker.upkeep import Background


@dataclass(frozen=True)
class Parts(Core):
    worker: Background
    upstream: UpstreamClient
    importer: Importer
    outbox: Outbox
    limits: Limits
    quota: Quota
    pipeline: Pipeline
    recording: Recording
    reporter: Reporter

    async def outstanding(self, only_imports: bool = False) -> tuple[int, int]:
        """Background work: what is still to be stored, mined, marked, indexed or scrubbed, and the jobs that failed."""
        # In this order: each step's commit adds the next one's work, so none is missed between two counts.
        unstored = self.outbox.waiting
        pending, failed = await jobs.counts(self.database, only_imports)
        pending += await marks.count_unread(self.database)
        pending += (await self.indexer.progress()).waiting
        return unstored + pending + await self.erasures.is_pending(), failed


@asynccontextmanager
async def serving_parts(
    core: Core, live: LiveSettings, upstream: UpstreamClient, worker: Background
) -> AsyncIterator[Parts]:
    database, erasures, backlog, faults = core.database, core.erasures, core.backlog, core.faults
    outbox, unrecorded = Outbox(Spool(live.current.storage.directory), faults), Unrecorded()
    erasures.of_users.append(unrecorded.forget)
    recall = Recall(core.search, core.models, core.cache, unrecorded)
    identifier = Identifier(database, erasures, outbox.is_behind, recall.begin)
    promises, quota = Promises(database, core.models, core.forgetter), Quota(database, erasures, faults)
    recording = Recording(identifier, Recorder(database), outbox, quota, core.lines, backlog, live)
    parts = Parts(
        **vars(core),
        worker=worker,
        upstream=upstream,
        importer=Importer(database, erasures, backlog),
        outbox=outbox,
        limits=Limits(),
        quota=quota,
        pipeline=Pipeline(identifier, quota, core.freshness, recall, promises, backlog, faults),
        recording=recording,
        reporter=Reporter(core.traces, core.metrics, backlog),
    )
    async with aclosing(quota), outbox.running(recording.restore):
        yield parts
