"""The worker as a serving process sees it, when it is a process of its own. Only news goes this way."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from datetime import UTC, datetime
from functools import partial

from gateway.domain.caller import Owner
from gateway.memory.user_cache import UserCache
from gateway.mining.review.lines import Lines
from gateway.processes.channel import Address, Link, UnreachableError
from gateway.runtime.backlog import Backlog
from gateway.settings.live import LiveSettings
from gateway.worker.upkeep import Report, Upkeep

# Seconds: to start, and to answer.
_TO_START, _TO_ANSWER = 30, 1


class WorkerElsewhere:
    def __init__(
        self, address: Address, upkeep: Upkeep, backlog: Backlog, cache: UserCache, lines: Lines, live: LiveSettings
    ) -> None:
        async def done(owner: Owner) -> None:
            # Here and now, or the user's next request would pay for loading what mining changed.
            with upkeep.faults.guard("store"):
                await cache.write_through(owner)
            backlog.done(owner)

        self._link, self._upkeep = Link("worker", address, {"done": done}), upkeep
        backlog.on_wake, live.on_change = partial(self._link.tell, "wake"), partial(self._link.tell, "settings")
        lines.hand_over = partial(self._link.tell, "hold")

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Once it is at work, so that the very first thing that is said is there for the next request."""
        with closing(self._link):
            with self._upkeep.faults.guard("worker"):
                await asyncio.wait_for(self._link.call("begin"), _TO_START)
            async with self._upkeep.running():
                yield

    async def report(self) -> Report:
        try:
            its: Report = await asyncio.wait_for(self._link.call("report"), _TO_ANSWER)
            self._upkeep.faults.clear("worker")
        except (UnreachableError, TimeoutError):
            its = Report({"worker": ("it does not answer, so nothing is mined", datetime.now(UTC))}, b"")
        return its._replace(faults=its.faults | self._upkeep.faults.last)
