"""The processes that `serve` starts: the worker, the embedded index, and more that serve."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from socket import socket
from typing import NamedTuple, Self

from gateway.index.process import index_child
from gateway.processes.channel import Address
from gateway.processes.children import Child
from gateway.runtime.data_dir import lock_data_dir
from gateway.settings import Settings
from gateway.settings.live import LiveSettings
from gateway.settings.loading import Origin, origin_of
from gateway.wiring.others import Others

# Windows cannot hand a socket to a child in this way, so there one process does all.
CAN_START_OTHERS = os.name == "posix"


class ForWorker(NamedTuple):
    settings: Settings
    embedded_index: Address | None
    # If not, the database may be in the middle of an upgrade, and the worker waits to be told.
    may_begin: bool


class ForServer(NamedTuple):
    settings: Settings
    origin: Origin | None
    others: Others


class Family:
    others: Others

    def __init__(self, live: LiveSettings) -> None:
        self._live, self._origin, self._is_up = live, origin_of(live.current), False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        settings = self._live.current
        async with AsyncExitStack() as stack:
            stack.enter_context(lock_data_dir(settings.storage.directory))
            index = None if settings.index.url else index_child(settings)
            if index:
                await stack.enter_async_context(index.running())
            at = index.address if index else None
            worker = Child(
                "worker", "gateway.cli.processes.worker", lambda: ForWorker(self._live.current, at, self._is_up)
            )
            await stack.enter_async_context(worker.running())
            self.others = Others(worker.address, at)
            yield self

    @asynccontextmanager
    async def joining(self, listener: socket, count: int) -> AsyncIterator[None]:
        """Once this process serves: so many more, on the same port."""
        self._is_up = True

        def given() -> ForServer:
            return ForServer(self._live.current, self._origin, self.others)

        async def stop_with_this_one() -> None:
            # It closes its socket as it begins to stop, and may then wait long for its streams.
            while listener.fileno() != -1:
                await asyncio.sleep(0.1)
            for server in servers:
                server.ask_to_stop()

        servers = [Child("serving", "gateway.cli.processes.server", given, listener) for _ in range(count)]
        async with AsyncExitStack() as stack:
            for server in servers:
                # However long its streams take.
                await stack.enter_async_context(server.running(patience=None))
            if servers:
                stack.callback(asyncio.create_task(stop_with_this_one()).cancel)
            yield
