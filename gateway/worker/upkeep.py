"""The little background work that each process does for itself."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from gateway.memory.erasure_log import ErasureLog
from gateway.runtime.faults import Failures, Faults
from gateway.runtime.trace_writer import TraceWriter


class Report(NamedTuple):
    faults: Failures
    metrics: bytes


class Background(Protocol):
    """The worker, whether it is in this process or in another."""

    def running(self) -> AbstractAsyncContextManager[None]: ...

    async def report(self) -> Report:
        """With this process's faults too."""


@dataclass(frozen=True, slots=True)
class Upkeep:
    erasures: ErasureLog
    traces: TraceWriter
    faults: Faults

    def running(self) -> AbstractAsyncContextManager[None]:
        return side_by_side(
            self._every(1, "erasure", self.erasures.notice), self._every(0.25, "traces", self.traces.flush)
        )

    async def _every(self, seconds: float, part: str, work: Callable[[], Awaitable[None]]) -> None:
        while True:
            with self.faults.guard(part):
                await work()
            await asyncio.sleep(seconds)


@asynccontextmanager
async def side_by_side(*loops: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(loop) for loop in loops]
    try:
        yield
    finally:
        await cancel_all(tasks)


async def cancel_all(tasks: Collection[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
