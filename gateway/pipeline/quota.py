"""The limits on stored bytes. Sizes are measured in the database now and then, and added to in between."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from cachetools import LRUCache

from gateway.domain.caller import Owner
from gateway.domain.errors import RequestError
from gateway.memory.erasure_log import ErasureLog
from gateway.runtime.faults import Faults
from gateway.settings import Settings
from gateway.storage.database import Database
from gateway.storage.sizes import stored_bytes

_MOST_KNOWN = 50_000
# Seconds that a measurement is good for; and so many times as long as it took, if that is more.
_GOOD_FOR, _TIMES_AS_LONG = 10.0, 100


@dataclass(slots=True)
class _Size:
    measured: int = 0
    # Since the measuring began.
    added: int = 0
    good_until: float = 0
    erasure_noted: int = 0
    measuring: asyncio.Task[None] | None = None

    @property
    def bytes(self) -> int:
        return self.measured + self.added


class Quota:
    def __init__(self, database: Database, erasures: ErasureLog, faults: Faults) -> None:
        self._database, self._erasures, self._faults = database, erasures, faults
        # By user, and by app.
        self._sizes = LRUCache[Owner, _Size](_MOST_KNOWN)
        self._measuring: set[asyncio.Task[None]] = set()

    async def why_full(self, owner: Owner, settings: Settings) -> str:
        """Empty if there is room. A chat does not wait long to be told, and in doubt it is stored."""
        for whose, limit, cause in _limits(owner, settings):
            if await self._bytes(whose, limit, settings.recall.timeout / 8) >= limit:
                return cause
        return ""

    async def take(self, adding: Mapping[Owner, int], settings: Settings) -> None:
        """Raises unless all of these bytes fit."""
        needed = Counter[tuple[Owner, int, str]]()
        for owner, size in adding.items():
            needed.update(dict.fromkeys(_limits(owner, settings), size))
        if needed:
            await self._erasures.up_to_date()
        for (whose, limit, cause), size in needed.items():
            if (stored := await self._bytes(whose, limit - size, None)) + size > limit:
                message = f"Nothing was stored: {cause}. It holds {stored:,} bytes, and this is {size:,} more."
                raise RequestError(message, 413, "storage_full")
        for owner, size in adding.items():
            self.add(owner, size)

    def add(self, owner: Owner, size: int) -> None:
        for whose in {owner, owner.everyone} if self._sizes else ():
            if known := self._sizes.get(whose):
                known.added += size

    async def aclose(self) -> None:
        for task in self._measuring:
            task.cancel()
        await asyncio.gather(*self._measuring, return_exceptions=True)

    async def _bytes(self, whose: Owner, limit: int, patience: float | None) -> int:
        size = self._sizes.setdefault(whose, _Size())
        may_be_freed = size.bytes >= limit and size.erasure_noted != self._erasures.latest
        if not size.measuring and (may_be_freed or time.monotonic() > size.good_until):
            size.measuring = asyncio.create_task(self._measure(whose, size))
            self._measuring.add(size.measuring)
            size.measuring.add_done_callback(self._measuring.discard)
        elif patience and not may_be_freed:
            # A large app takes a while, and only the request that starts its measuring waits.
            return size.bytes
        if size.measuring and (may_be_freed or not size.good_until or not patience):
            await asyncio.wait([size.measuring], timeout=patience)
        return size.bytes

    async def _measure(self, whose: Owner, size: _Size) -> None:
        start, added, noted = time.monotonic(), size.added, self._erasures.latest
        with self._faults.guard("limits"):
            size.measured = await stored_bytes(self._database, whose)
            size.added, size.erasure_noted = size.added - added, noted
            size.good_until = start + max(_GOOD_FOR, _TIMES_AS_LONG * (time.monotonic() - start))
        size.measuring = None


def is_limited(settings: Settings) -> bool:
    return bool(settings.limits.stored_bytes or settings.limits.app_stored_bytes)


def _limits(owner: Owner, settings: Settings) -> Iterator[tuple[Owner, int, str]]:
    if owner.user and (limit := settings.limits.stored_bytes):
        yield owner, limit, f"this user's memory is limited to {limit:,} bytes (limits.stored_bytes)"
    if limit := settings.limits.app_stored_bytes:
        yield owner.everyone, limit, f"this app's memory is limited to {limit:,} bytes (limits.app_stored_bytes)"
