"""Turns on their way to the database. Through an outage they wait here, each user's in order."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from gateway.domain.caller import Owner
from gateway.domain.errors import StoreError
from gateway.record.recorder import Receipt
from gateway.runtime.faults import Faults

log = logging.getLogger(__name__)
_MOST_WAITING, _MOST_EXTENSIONS = 1000, 15
# Seconds.
_RETRY_AFTER, _AT_SHUTDOWN = 1.0, 10.0


class Outbox:
    def __init__(self, faults: Faults) -> None:
        self._faults, self._stored = faults, 0
        self._waiting: set[asyncio.Task[Receipt | None]] = set()
        self._newest: dict[Owner, asyncio.Task[Receipt | None]] = {}
        # Those whose request has stopped waiting for them.
        self._late: dict[asyncio.Task[Receipt | None], Owner] = {}

    @property
    def is_stalled(self) -> bool:
        return bool(self._late)

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def is_behind(self, owner: Owner) -> bool:
        """Whether the database lacks a turn whose reply this user has had."""
        return owner in self._late.values()

    async def put(self, owner: Owner, write: Callable[[], Awaitable[Receipt]], seconds: float) -> Receipt | None:
        """None unless it was stored before the wait ended. Neither that nor a client that leaves makes it give up."""
        if len(self._late) >= _MOST_WAITING:
            self._faults.report("backlog", f"{_MOST_WAITING} turns wait for the database, and newer ones are dropped")
            return None
        task = self._newest[owner] = asyncio.create_task(self._write(write, self._newest.get(owner)))
        self._waiting.add(task)
        task.add_done_callback(lambda _: self._forget(owner, task))
        try:
            await self._wait(task, seconds)
        finally:
            if not task.done():
                self._late[task] = owner
        if not task.done() and "record" not in self._faults.current:
            self._faults.report("record", "the database is slow or locked")
        return task.result() if task.done() else None

    async def close(self) -> None:
        if self._waiting and (unstored := (await asyncio.wait(self._waiting, timeout=_AT_SHUTDOWN))[1]):
            log.error("%d turns are lost: the database has not come back.", len(unstored))
            for task in unstored:
                task.cancel()
            await asyncio.wait(unstored)

    async def _wait(self, task: asyncio.Task[Receipt | None], seconds: float) -> None:
        """A burst is no outage: while the turns ahead of it are being stored, the reply's end keeps waiting."""
        for _ in range(_MOST_EXTENSIONS):
            stored = self._stored
            # Once an outage is known, it need not slow every request.
            await asyncio.wait([task], timeout=seconds / 10 if self.is_stalled else seconds)
            if task.done() or self._stored == stored:
                return

    async def _write(
        self, write: Callable[[], Awaitable[Receipt]], previous: asyncio.Task[Receipt | None] | None
    ) -> Receipt | None:
        if previous:
            await asyncio.wait([previous])
        while True:
            with self._faults.guard("record") as attempt:
                receipt = await write()
                self._stored += 1
                return receipt
            if not isinstance(attempt.error, StoreError):
                return None
            await asyncio.sleep(_RETRY_AFTER)

    def _forget(self, owner: Owner, task: asyncio.Task[Receipt | None]) -> None:
        self._waiting.discard(task)
        self._late.pop(task, None)
        if self._newest.get(owner) is task:
            del self._newest[owner]
        self._faults.clear("backlog")
