"""The worker process that `serve` starts."""

import gc
import os
import sys
from contextlib import AsyncExitStack
from select import select

from gateway.cli.logs import start_logging
from gateway.domain.errors import GatewayError
from gateway.models.local import Models
from gateway.processes.channel import Channel, Handlers
from gateway.processes.children import Inheritance, from_parent, stop_signal
from gateway.processes.loop import run_loop
from gateway.settings.live import LiveSettings
from gateway.wiring.core import open_core
from gateway.wiring.working import open_worker

# Where the processors are all busy, requests go first.
_NICENESS = 5


async def _work(inherited: Inheritance) -> None:
    settings, index, may_begin = inherited.given
    start_logging(settings.log)
    models, live, servers = Models(settings.embedding.other_languages), LiveSettings(settings), set[Channel]()
    # On Linux it holds for this thread, and those that start after it.
    os.nice(_NICENESS)
    if not may_begin:
        # Whoever serves opens the database first, and connects when that is done.
        select([inherited.listener], [], [])
    async with AsyncExitStack() as stack:
        core = await stack.enter_async_context(open_core(settings, index, models))
        worker, stop = await stack.enter_async_context(open_worker(core, live)), stop_signal()
        await stack.enter_async_context(worker.running())
        core.backlog.on_done = lambda owner: _tell_all(servers, "done", owner)
        handlers: Handlers = {
            "begin": lambda: None,
            "wake": core.backlog.wake,
            "hold": core.lines.hold,
            "settings": lambda new: setattr(live, "current", new),
            "report": worker.report,
        }
        await stack.enter_async_context(inherited.answering(handlers, servers))
        gc.freeze()
        await stop.wait()


def _tell_all(channels: set[Channel], name: str, *args: object) -> None:
    for channel in channels:
        channel.tell(name, *args)


if __name__ == "__main__":
    try:
        run_loop(_work(from_parent()))
    except GatewayError as error:
        sys.exit(f"memory-gateway: {error}")
