"""Turns on their way to the database, each user's in order. One that is late is spooled, to outlast the process."""

import asyncio
import logging
import random
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from gateway.domain.caller import Owner
from gateway.domain.errors import StoreError
from gateway.ids import owner_key
from gateway.record.recorder import Receipt
from gateway.record.spool import Spool
from gateway.record.spooled import Spooled
from gateway.runtime.faults import Faults, describe

log = logging.getLogger(__name__)
# Past so many late turns, newer ones wait in the spool alone.
_MOST_HELD, _MOST_EXTENSIONS = 1000, 15
# Seconds.
_RETRY_AFTER, _AT_SHUTDOWN = 1.0, 10.0
# It is given a way to ask whether the turn may be stored already: any process stores what it finds in the spool.
Write = Callable[[Callable[[], bool]], Awaitable[Receipt]]
Restore = Callable[[Spooled], Awaitable[None]]


@dataclass(slots=True, eq=False)
class _Entry:
    user: str
    # Of its file, if it comes to have one.
    name: str
    is_late: bool = False
    is_spooled: bool = False
    was_tried: bool = False


class Outbox:
    _restore: Restore

    def __init__(self, spool: Spool, faults: Faults) -> None:
        self._spool, self._faults = spool, faults
        self._waiting: dict[_Entry, asyncio.Task[Receipt | str]] = {}
        self._newest: dict[str, asyncio.Task[Receipt | str]] = {}
        # By user, how many of those their requests have stopped waiting for.
        self._late = Counter[str]()
        # The users with a turn that was late since any was last stored. One alone is no outage.
        self._held_up: set[str] = set()

    @property
    def waiting(self) -> int:
        """The turns that this process holds, and one for each other user who has any in the spool."""
        others = (user for user in self._spool.users() if user not in self._newest)
        return len(self._waiting) + sum(bool(self._spool.names(user)) for user in others)

    def is_behind(self, owner: Owner) -> bool:
        """Whether the database lacks a turn whose reply this user has had."""
        return (user := owner_key(owner)) in self._late or bool(self._spool.names(user))

    async def put(self, owner: Owner, write: Write, spooled: Callable[[], Spooled], seconds: float) -> Receipt | str:
        """A receipt, or why there is none. Neither the wait's end nor a client that leaves makes it give up."""
        entry = _Entry(owner_key(owner), self._spool.next_name())
        if self._late.total() >= _MOST_HELD:
            cause = self._keep(entry, spooled)
            return f"this turn is lost: {cause}" if cause else "this turn waits on disk for the database"
        task = asyncio.create_task(self._write(entry, write, self._newest.get(entry.user)))
        self._waiting[entry] = self._newest[entry.user] = task
        task.add_done_callback(lambda _: self._forget(entry))
        try:
            await self._wait(entry, task, seconds)
        finally:
            if not task.done():
                entry.is_late, cause = True, self._keep(entry, spooled)
                self._late[entry.user] += 1
                self._held_up.add(entry.user)
        if task.done():
            return task.result()
        if "record" not in self._faults.current:
            self._faults.report("record", "the database is slow or locked")
        where = f"and is lost if the gateway stops: {cause}" if cause else "on disk"
        return f"this turn waits for the database, {where}"

    @asynccontextmanager
    async def running(self, restore: Restore) -> AsyncIterator[None]:
        self._restore = restore
        sweeping = asyncio.create_task(self._sweep())
        try:
            yield
        finally:
            sweeping.cancel()
            await asyncio.wait([sweeping])
            await self._close()

    def _keep(self, entry: _Entry, spooled: Callable[[], Spooled]) -> str:
        """Why it could not be spooled; empty if it was."""
        with self._faults.guard("spool") as attempt:
            self._spool.add(entry.user, entry.name, spooled())
            entry.is_spooled = True
        return describe(attempt.error) if attempt.error else ""

    async def _wait(self, entry: _Entry, task: asyncio.Task[Receipt | str], seconds: float) -> None:
        """A burst is no outage: while the turns ahead of it are being stored, the reply's end keeps waiting."""
        for _ in range(_MOST_EXTENSIONS):
            ahead = self._ahead_of(entry)
            # Once an outage is known, it need not slow every request.
            is_known = entry.user in self._late or len(self._held_up) > 1
            await asyncio.wait([task], timeout=seconds / 10 if is_known else seconds)
            if task.done() or self._ahead_of(entry) == ahead:
                return

    def _ahead_of(self, entry: _Entry) -> int:
        return sum(other.name < entry.name for other in self._waiting) + len(self._spool.names(entry.user))

    async def _write(self, entry: _Entry, write: Write, previous: asyncio.Task[Receipt | str] | None) -> Receipt | str:
        if previous:
            await asyncio.wait([previous])
        result: Receipt | str | None = None
        while result is None:
            with self._faults.guard("record") as attempt:
                await self._drain(entry.user, before=entry.name)
                result = await write(lambda: entry.is_spooled or entry.was_tried)
                self._held_up.clear()
            if isinstance(attempt.error, StoreError):
                entry.was_tried = True
                await asyncio.sleep(_RETRY_AFTER)
            elif attempt.error:
                result = f"this turn could not be stored: {describe(attempt.error)}"
        if entry.is_spooled:
            self._spool.remove(entry.user, entry.name)
        return result

    async def _drain(self, user: str, before: str = "") -> None:
        """Store the user's spooled turns. Raises `StoreError` at the first that must wait."""
        for name in self._spool.names(user):
            if (name < before or not before) and (spooled := self._spool.read(user, name)):
                with self._faults.guard("a spooled turn", refusal=StoreError):
                    await self._restore(spooled)
                    self._held_up.clear()
                self._spool.remove(user, name)

    async def _sweep(self) -> None:
        """For the turns that no write of this process's is about to store."""
        while True:
            users = await self._spool.survey()
            # A round ends at the first failure, which must not always be the same user's.
            for user in random.sample(users, len(users)):
                if user not in self._newest:
                    with self._faults.guard("record") as attempt:
                        await self._drain(user)
                    if attempt.failed:
                        break
            await asyncio.sleep(_RETRY_AFTER)

    async def _close(self) -> None:
        unspooled = [task for entry, task in self._waiting.items() if not entry.is_spooled]
        if unspooled and (lost := (await asyncio.wait(unspooled, timeout=_AT_SHUTDOWN))[1]):
            log.error("%d turns are lost: neither the database nor the spool takes them.", len(lost))
        for task in (left := list(self._waiting.values())):
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)

    def _forget(self, entry: _Entry) -> None:
        if self._waiting.pop(entry) is self._newest.get(entry.user):
            del self._newest[entry.user]
        if entry.is_late:
            self._late -= Counter([entry.user])
        if not self._late:
            self._faults.clear("spool")
