"""What follows an erasure, on every gateway: caches cleared, files scrubbed, and work under way overruled."""

import asyncio
import time
from collections.abc import Callable

from gateway.runtime.faults import Faults
from gateway.storage import changes
from gateway.storage.database import Database

# Seconds between two sweeps, however many erasures there are.
_SWEEP_EVERY = 30.0
# Scrubbing reads the whole file. It then rests this many times as long, so that a run of erasures shares the next.
_REST = 2


class ErasureLog:
    def __init__(self, database: Database, *sweeps: Callable[[], None]) -> None:
        """`sweeps` are for caches that cannot tell whose a text is. After two, a text that is not in use is gone."""
        self._database, self._sweeps, self._sweeps_due = database, sweeps, 0
        # Each is told at once the keys of the users of whom something was erased.
        self.of_users: list[Callable[[set[str]], None]] = []
        # The number in the log of the last erasure that this gateway knows of. Work notes it before its first read.
        self.latest = 0
        # A start takes the last erasure for a new one, in case a crash came before the scrubbing.
        self._unscrubbed = asyncio.Event()

    async def is_pending(self) -> bool:
        latest = await self.up_to_date()
        return bool(latest) and not await self._database.is_scrubbed(latest)

    async def up_to_date(self) -> int:
        """`latest`, with other gateways' erasures too."""
        await self.notice()
        return self.latest

    async def notice(self) -> None:
        if (latest := await changes.last_erasure(self._database)) <= self.latest:
            return
        # At a start nothing is cached yet, and the log can be long.
        keys = await changes.erased_users(self._database, self.latest) if self.of_users else set()
        for forget in self.of_users:
            forget(keys)
        self.latest = max(self.latest, latest)
        self._unscrubbed.set()
        if not self._sweeps_due:
            asyncio.get_running_loop().call_later(_SWEEP_EVERY, self._sweep)
        self._sweeps_due = 2

    def _sweep(self) -> None:
        for sweep in self._sweeps:
            sweep()
        self._sweeps_due -= 1
        if self._sweeps_due:
            asyncio.get_running_loop().call_later(_SWEEP_EVERY, self._sweep)

    async def scrub(self, faults: Faults) -> None:
        """The worker's loop."""
        while True:
            await self._unscrubbed.wait()
            began, latest, is_done = time.monotonic(), self.latest, False
            with faults.guard("scrubbing"):
                is_done = await self._database.scrub(latest)
            if is_done and latest == self.latest:
                self._unscrubbed.clear()
            await asyncio.sleep(_REST * (time.monotonic() - began) + (0 if is_done else 1))
