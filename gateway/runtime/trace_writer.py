"""Traces and counts on their way to the database. They are written in batches, off the requests' path."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from math import inf
from time import monotonic

from gateway.domain.caller import Owner
from gateway.domain.traces import Trace
from gateway.runtime.counting import count_earlier_traces
from gateway.storage import changes, counts, locks
from gateway.storage.changes import erased_since
from gateway.storage.counts import Amounts
from gateway.storage.database import Database, Session
from gateway.storage.traces import TRACES

# While the database is down, newer traces than these are dropped, and the counts of more users than these.
_MOST_WAITING, _MOST_USERS = 2000, 20_000
# Users in one transaction, and the seconds that a flush waits for one who is busy.
_BATCH, _PATIENCE = 50, 1.0
# An owner, and the last erasure that their requests knew of.
_Key = tuple[Owner, int]
_Counted = dict[_Key, Amounts]
_Waiting = tuple[Owner, Trace, int]


class TraceWriter:
    def __init__(self, database: Database) -> None:
        self._database, self._flushing = database, asyncio.Lock()
        self._waiting: list[_Waiting] = []
        self._counted: _Counted = {}
        self._busy_since: dict[Owner, float] = {}
        self._has_caught_up = False

    def add(self, owner: Owner, trace: Trace, erasure_noted: int) -> None:
        if len(self._waiting) < _MOST_WAITING:
            self._waiting.append((owner, trace, erasure_noted))

    def count(self, owner: Owner, at: datetime, by_name: Mapping[str, int], erasure_noted: int = 0) -> None:
        if len(self._counted) < _MOST_USERS or (owner, erasure_noted) in self._counted:
            self._counted.setdefault((owner, erasure_noted), Counter()).update(counts.at(at, by_name))

    async def flush(self) -> None:
        """Once it returns, all that was handed in before is stored, but for a user whom another writer holds long."""
        left = await self._write_free(None)
        while any(monotonic() - self._busy_since.get(owner, -inf) < _PATIENCE for owner in left):
            await asyncio.sleep(_PATIENCE / 100)
            left = await self._write_free(left)

    async def _write_free(self, only: set[Owner] | None) -> set[Owner]:
        """Returns those who are still to be written."""
        async with self._flushing:
            # Here, since all that reads or writes counts, or removes traces, flushes first.
            if not self._has_caught_up:
                await count_earlier_traces(self._database)
                self._has_caught_up = True
            waiting = {owner for owner, _, _ in self._waiting} | {owner for owner, _ in self._counted}
            owners, left = sorted(waiting if only is None else waiting & only), set[Owner]()
            # Apps' own rows go apart, so that no user is held while gateways wait for each other there.
            apps, users = [one for one in owners if not one.user], [one for one in owners if one.user]
            for some in filter(None, (apps, *(users[at : at + _BATCH] for at in range(0, len(users), _BATCH)))):
                left |= await self._write(some)
            untried = waiting.difference(owners)
            since = {owner: at for owner, at in self._busy_since.items() if owner in untried}
            self._busy_since = since | {owner: self._busy_since.get(owner, monotonic()) for owner in left}
            return left

    async def _write(self, owners: list[Owner]) -> set[Owner]:
        batch, counted = list[_Waiting](), _Counted()
        try:
            async with self._database.transaction() as tx:
                # An erasure holds its user, so it either finds these rows or is found in the log.
                free = await locks.take_free(self._database, tx, owners) if owners[0].user else set(owners)
                batch = [one for one in self._waiting if one[0] in free]
                counted = {key: self._counted.pop(key) for key in list(self._counted) if key[0] in free}
                inherited = await _store(tx, batch, counted)
        except BaseException:
            self._keep(counted.items())
            raise
        written = set(map(id, batch))
        self._waiting = [one for one in self._waiting if id(one) not in written]
        self._keep(inherited)
        return set(owners) - free | {heir for (heir, _), _ in inherited}

    def _keep(self, counted: Iterable[tuple[_Key, Amounts]]) -> None:
        for key, amounts in counted:
            self._counted.setdefault(key, Counter()).update(amounts)


async def _store(tx: Session, batch: list[_Waiting], counted: _Counted) -> list[tuple[_Key, Amounts]]:
    """Returns the counts of those who were merged into another user, as that user's."""
    latest, by_owner = await changes.last_erasure(tx), defaultdict[Owner, Amounts](Counter)
    for owner, trace, noted in batch:
        # It may hold a copy of what was erased.
        if noted == latest or not await erased_since(tx, owner, noted):
            await TRACES.insert(tx, owner, trace)
    inherited = []
    for (owner, noted), amounts in counted.items():
        is_stale = owner.user and noted != latest
        if is_stale and (merged := await changes.merge_since(tx, owner, noted)):
            inherited.append(((merged[1], merged[0]), amounts))
        elif not (is_stale and "erasure" in await erased_since(tx, owner, noted)):
            by_owner[owner].update(amounts)
    await counts.add(tx, by_owner)
    return inherited
