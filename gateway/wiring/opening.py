"""A gateway's parts: all in this process, or with the worker and the embedded index in others."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from gateway.runtime.data_dir import lock_data_dir
from gateway.settings.live import LiveSettings
from gateway.upstream.client import UpstreamClient
from gateway.wiring.core import open_core
from gateway.wiring.others import Others
from gateway.wiring.serving import Parts, serving_parts
from gateway.worker.elsewhere import WorkerElsewhere
from gateway.worker.upkeep import Background


@asynccontextmanager
async def open_parts(live: LiveSettings, others: Others | None = None) -> AsyncIterator[Parts]:
    """The worker is made, and not started. Whoever started `others` holds the data dir."""
    async with AsyncExitStack() as stack:
        if not others:
            stack.enter_context(lock_data_dir(live.current.storage.directory))
        core = await stack.enter_async_context(open_core(live.current, others.embedded_index if others else None))
        upstream = UpstreamClient()
        stack.push_async_callback(upstream.close)
        worker: Background
        if others:
            worker = WorkerElsewhere(others.worker, core.upkeep, core.backlog, core.cache, core.lines, live)
        else:
            from gateway.wiring.working import open_worker

            worker = await stack.enter_async_context(open_worker(core, live))
        yield await stack.enter_async_context(serving_parts(core, live, upstream, worker))
