"""How requests and the background worker wait for each other. The work itself is in the database."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from weakref import WeakValueDictionary

from gateway.domain.caller import Owner

# Seconds: for which other work gives way at most, and for which it then goes on undisturbed.
_LONGEST_COURTESY, _OWN_SHARE = 0.2, 0.05


class Backlog:
    def __init__(self) -> None:
        self.jobs_added = asyncio.Event()
        self.imports_added = asyncio.Event()
        self.model_jobs_added = asyncio.Event()
        self.rows_changed = asyncio.Event()
        self.unmarked_added = asyncio.Event()
        # These pass the news on, where requests and the worker are in different processes.
        self.on_wake: Callable[[], None] = lambda: None
        self.on_done: Callable[[Owner], None] = lambda _: None
        self._serving, self._idle, self._undisturbed_until = 0, asyncio.Event(), 0.0
        self._watched = WeakValueDictionary[Owner, asyncio.Event]()

    @contextmanager
    def serving(self) -> Iterator[None]:
        """A request, or a job that one may wait for, is using the processor or the stores."""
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
        if self._serving and time.monotonic() > self._undisturbed_until:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LONGEST_COURTESY):
                    await self._idle.wait()
                    return
            self._undisturbed_until = time.monotonic() + _OWN_SHARE

    def wake(self) -> None:
        for event in (self.jobs_added, self.imports_added, self.rows_changed, self.unmarked_added):
            event.set()
        self.on_wake()

    def done(self, owner: Owner) -> None:
        """A job on one of this user's live turns has ended."""
        if event := self._watched.pop(owner, None):
            event.set()
        self.on_done(owner)

    def next_done(self, owner: Owner) -> asyncio.Event:
        return self._watched.setdefault(owner, asyncio.Event())
