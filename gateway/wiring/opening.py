"""A whole gateway."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from gateway.runtime.data_dir import lock_data_dir
from gateway.settings.live import LiveSettings
from gateway.upstream.client import UpstreamClient
from gateway.wiring.core import open_core
from gateway.wiring.serving import Parts, serving_parts
from gateway.wiring.working import worker_for


@asynccontextmanager
async def open_parts(live: LiveSettings) -> AsyncIterator[Parts]:
    """In this process. The worker is made, and not started."""
    async with AsyncExitStack() as stack:
        stack.enter_context(lock_data_dir(live.current.storage.directory))
        core, upstream = await stack.enter_async_context(open_core(live.current)), UpstreamClient()
        stack.push_async_callback(upstream.close)
        yield await stack.enter_async_context(serving_parts(core, live, upstream, worker_for(core, live, upstream)))
