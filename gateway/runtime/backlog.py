"""How requests and the background worker wait for each other. The work itself is in the database."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gateway.domain.caller import Owner

# Past this, a job is stuck, and no request should wait for it.
_LONGEST_WAIT = 5.0
_LONGEST_COURTESY = 0.2


class Backlog:
    def __init__(self) -> None:
        self.jobs_added = asyncio.Event()
        self.model_jobs_added = asyncio.Event()
        self.rows_changed = asyncio.Event()
        self.unmarked_added = asyncio.Event()
        self._serving, self._idle = 0, asyncio.Event()
        self._unmined: dict[Owner, dict[str, asyncio.Event]] = {}

    @contextmanager
    def serving(self) -> Iterator[None]:
        """A request is using the processor or the stores."""
        self._serving += 1
        self._idle.clear()
        try:
            yield
        finally:
            self._serving -= 1
            if not self._serving:
                self._idle.set()

    async def give_way(self) -> None:
        """For work that no request waits on. Not for long, or steady traffic would starve it."""
        if self._serving:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LONGEST_COURTESY):
                    await self._idle.wait()

    def wake(self) -> None:
        self.jobs_added.set()
        self.rows_changed.set()
        self.unmarked_added.set()

    def expect(self, owner: Owner, message: str) -> None:
        self._unmined.setdefault(owner, {})[message] = asyncio.Event()
        asyncio.get_running_loop().call_later(_LONGEST_WAIT, self.mined, owner, message)

    def mined(self, owner: Owner, message: str) -> None:
        if done := self._unmined.get(owner, {}).pop(message, None):
            done.set()
            if not self._unmined[owner]:
                del self._unmined[owner]

    async def wait_for(self, owner: Owner) -> None:
        """Until what this user just said is mined."""
        for done in list(self._unmined.get(owner, {}).values()):
            self.jobs_added.set()
            await done.wait()
