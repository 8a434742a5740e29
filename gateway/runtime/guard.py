"""The rules around a request's stages: each is timed, has a deadline, and cannot fail the chat."""

import asyncio
import time
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from gateway.runtime.backlog import Backlog
from gateway.runtime.faults import Faults, describe

T = TypeVar("T")
U = TypeVar("U")


class Guard:
    """One for each request."""

    def __init__(self, faults: Faults, backlog: Backlog, timeout: float) -> None:
        self._faults, self._backlog, self._timeout = faults, backlog, timeout
        self._since = 0.0
        # Milliseconds by stage.
        self.timings: dict[str, float] = {}
        # By part, why the request is without something that it should have had.
        self.lacks: dict[str, str] = {}

    async def stage(
        self, name: str, work: Awaitable[T], otherwise: U, by: float = 0, refusal: type[Exception] | None = None
    ) -> T | U:
        with self.timed(name), self._backlog.serving():
            return await self.attempt(name, work, otherwise, by, refusal)

    async def attempt(
        self, part: str, work: Awaitable[T], otherwise: U, by: float = 0, refusal: type[Exception] | None = None
    ) -> T | U:
        """`otherwise` if the work fails, or is not done `by` that share of the timeout. Only a `refusal` is raised."""
        with self._faults.guard(part, refusal) as attempt:
            if not by:
                return await work
            # From the first deadline, since reading a request takes as long as the request is large.
            self._since = self._since or asyncio.get_running_loop().time()
            async with asyncio.timeout_at(self._since + by * self._timeout):
                return await work
        self.lacks.setdefault(part, describe(attempt.error or TimeoutError()))
        return otherwise

    def restart_clock(self) -> None:
        self._since = 0.0

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.timings[stage] = self.timings.get(stage, 0) + (time.perf_counter() - start) * 1000

    @property
    def added_ms(self) -> float:
        return round(sum(ms for stage, ms in self.timings.items() if stage != "upstream"), 2)
