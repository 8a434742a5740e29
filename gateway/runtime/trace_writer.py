"""Traces on their way to the database. They are written in batches, off the requests' path."""

from gateway.domain.caller import Owner
from gateway.domain.traces import Trace
from gateway.storage import changes
from gateway.storage.changes import erased_since
from gateway.storage.database import Database
from gateway.storage.traces import TRACES

# While the database is down, newer traces than these are dropped.
_MOST_WAITING = 2000


class TraceWriter:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: list[tuple[Owner, Trace, int]] = []

    def add(self, owner: Owner, trace: Trace, erasure_noted: int) -> None:
        if len(self._waiting) < _MOST_WAITING:
            self._waiting.append((owner, trace, erasure_noted))

    async def flush(self) -> int:
        if not self._waiting:
            return 0
        async with self._database.transaction() as tx:
            batch, latest = list(self._waiting), await changes.last_erasure(tx)
            for owner, trace, noted in batch:
                # It may hold a copy of what was erased.
                if noted == latest or not await erased_since(tx, owner, noted):
                    await TRACES.insert(tx, owner, trace)
        # Only now, so that a reader who finds none waiting finds them stored. Writing one twice does nothing.
        written = {trace.id for _, trace, _ in batch}
        self._waiting = [entry for entry in self._waiting if entry[1].id not in written]
        return len(batch)
