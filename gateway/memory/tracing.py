"""Traces on their way to the database. They are written in batches, off the requests' path."""

from datetime import UTC, datetime, timedelta

from gateway.domain.caller import Owner
from gateway.domain.traces import Trace
from gateway.storage.database import Database
from gateway.storage.traces import TRACES

# While the database is down, newer traces than these are dropped.
_MOST_WAITING = 2000
_LONGEST_REQUEST = timedelta(hours=2)


class Tracing:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: list[tuple[Owner, Trace]] = []
        self._erased: dict[Owner, datetime] = {}

    def add(self, owner: Owner, trace: Trace) -> None:
        if len(self._waiting) < _MOST_WAITING:
            self._waiting.append((owner, trace))

    def note_erasure(self, owner: Owner) -> None:
        """Requests that are under way may hold a copy of what is being erased."""
        now = datetime.now(UTC)
        self._erased = {known: at for known, at in self._erased.items() if now - at < _LONGEST_REQUEST} | {owner: now}

    def overtaken(self, owner: Owner, asked_at: datetime) -> bool:
        """Whether something of this user's was erased after a request began."""
        return owner in self._erased and asked_at <= self._erased[owner]

    async def flush(self) -> int:
        if not self._waiting:
            return 0
        async with self._database.transaction() as tx:
            batch = list(self._waiting)
            for owner, trace in batch:
                if not self.overtaken(owner, trace.created_at):
                    await TRACES.insert(tx, owner, trace)
        # Only now, so that a reader who finds none waiting finds them stored. Writing one twice does nothing.
        written = {trace.id for _, trace in batch}
        self._waiting = [entry for entry in self._waiting if entry[1].id not in written]
        return len(batch)
