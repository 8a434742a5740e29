"""Traces and counts on their way to the database. They are written in batches, off the requests' path."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.traces import Trace
from gateway.runtime.counting import count_earlier_traces
from gateway.storage import changes, counts
from gateway.storage.changes import erased_since
from gateway.storage.counts import Amounts
from gateway.storage.database import Database, Session
from gateway.storage.traces import TRACES

# While the database is down, newer traces than these are dropped, and the counts of more users than these.
_MOST_WAITING, _MOST_USERS = 2000, 20_000
# By owner, and the last erasure that their requests knew of.
_Counted = dict[tuple[Owner, int], Amounts]


class TraceWriter:
    def __init__(self, database: Database) -> None:
        self._database, self._flushing = database, asyncio.Lock()
        self._waiting: list[tuple[Owner, Trace, int]] = []
        self._counted: _Counted = {}
        self._has_caught_up = False

    def add(self, owner: Owner, trace: Trace, erasure_noted: int) -> None:
        if len(self._waiting) < _MOST_WAITING:
            self._waiting.append((owner, trace, erasure_noted))

    def count(self, owner: Owner, at: datetime, by_name: Mapping[str, int], erasure_noted: int = 0) -> None:
        if len(self._counted) < _MOST_USERS or (owner, erasure_noted) in self._counted:
            self._counted.setdefault((owner, erasure_noted), Counter()).update(counts.at(at, by_name))

    async def flush(self) -> None:
        """Once it returns, all that was handed in before is stored."""
        async with self._flushing:
            # Here, since all that reads or writes counts, or removes traces, flushes first.
            if not self._has_caught_up:
                await count_earlier_traces(self._database)
                self._has_caught_up = True
            if not (self._waiting or self._counted):
                return
            batch, counted, self._counted = list(self._waiting), self._counted, {}
            try:
                async with self._database.transaction() as tx:
                    await _write(tx, batch, counted)
            except BaseException:
                for key, amounts in counted.items():
                    self._counted.setdefault(key, Counter()).update(amounts)
                raise
            del self._waiting[: len(batch)]


async def _write(tx: Session, batch: list[tuple[Owner, Trace, int]], counted: _Counted) -> None:
    latest, by_owner = await changes.last_erasure(tx), defaultdict[Owner, Amounts](Counter)
    for owner, trace, noted in batch:
        # It may hold a copy of what was erased.
        if noted == latest or not await erased_since(tx, owner, noted):
            await TRACES.insert(tx, owner, trace)
    for (owner, noted), amounts in counted.items():
        if heir := await _heir(tx, owner, noted) if owner.user and noted != latest else owner:
            by_owner[heir].update(amounts)
    await counts.add(tx, by_owner)


async def _heir(tx: Session, owner: Owner, noted: int) -> Owner | None:
    """Whose the counts are now: the user may have been merged into another, or erased."""
    if merged := await changes.merge_since(tx, owner, noted):
        return merged[1]
    return None if "erasure" in await erased_since(tx, owner, noted) else owner
