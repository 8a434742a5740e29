"""Seeing to it that a user's next request has what was just written, on whichever gateway."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from gateway.domain.caller import Owner
from gateway.domain.messages import Message
from gateway.language.sentences import ASKING, SHORT_ANSWER
from gateway.memory.indexer import Indexer
from gateway.memory.user_cache import UserCache
from gateway.runtime.backlog import Backlog
from gateway.runtime.faults import Faults
from gateway.runtime.guard import Guard
from gateway.settings import Settings
from gateway.storage import changes, jobs, messages
from gateway.storage.database import Database
from gateway.storage.messages import MESSAGES

# Seconds. A worker on another machine sends no word.
_LOOK_EVERY = 0.03
# Messages by which a conversation may run ahead of mining. Past that it waits, so that a backlog cannot grow.
_MOST_AHEAD = 4
# Requests that gave up sooner would come faster than mining goes, and the queue would grow for good.
_TIMEOUTS = 3
_MOST_ROWS, _SEARCHED_BACK = 8, 200
IsIdle = Callable[[Message], bool]


class Freshness:
    def __init__(
        self, database: Database, indexer: Indexer, cache: UserCache, backlog: Backlog, faults: Faults
    ) -> None:
        self._database, self._indexer, self._cache = database, indexer, cache
        self._backlog, self._faults = backlog, faults

    async def publish(self, owner: Owner, rows: Sequence[tuple[changes.Kind, int]]) -> None:
        """After a write: index these rows ahead of the log, and load the user's cache."""
        with self._faults.guard("indexing"):
            await self._indexer.hurry(owner, rows)
        self._backlog.rows_changed.set()
        await self._cache.write_through(owner)

    async def before_recall(
        self, owner: Owner, settings: Settings, guard: Guard, conversation: str = "", is_idle: IsIdle = lambda _: False
    ) -> None:
        """Wait for what the user just said, and note in `guard` what the request must go without."""
        waiting = await guard.attempt("store", jobs.unmined(self._database, owner), (), 1 / 2)
        if any(one.bulk and not one.was_mined for one in waiting):
            guard.lacks["import"] = "this user's import is still being read"
        needed = self._last_needed(owner, [one for one in waiting if not one.bulk], conversation, is_idle)
        if last := await guard.attempt("store", needed, 0, 1 / 2):
            mined = self._mined(owner, last, settings.recall.timeout)
            if cause := await guard.attempt("store", mined, ""):
                guard.lacks["mining"] = cause
            guard.restart_clock()
        # What was passed over is for the worker to index.
        passed = [one.said_at for one in waiting if not one.bulk and one.seq > last]
        until = min(passed) - timedelta(microseconds=1) if passed else datetime.now(UTC)
        is_indexed = self._indexer.catch_up(owner, until, _MOST_ROWS)
        if not await guard.attempt("index", is_indexed, True, 1 / 2):
            guard.lacks["index"] = "some of what this user said is not indexed yet"

    async def _last_needed(
        self, owner: Owner, waiting: Sequence[jobs.Unmined], conversation: str, is_idle: IsIdle
    ) -> int:
        """The model sees this conversation's last messages anyway, so they matter only for what they change."""
        for at, one in enumerate(waiting):
            if at >= _MOST_AHEAD or one.conversation != conversation:
                return one.seq
            if not (message := await MESSAGES.get(self._database, owner, one.message)):
                continue
            if not is_idle(message) or (one.role == "user" and await self._leans_back(owner, message)):
                return one.seq
        return 0

    async def _leans_back(self, owner: Owner, message: Message) -> bool:
        """A short answer tells something with its question, and an edit takes back what the other wording said."""
        is_short = len(message.content) <= SHORT_ANSWER
        before = await MESSAGES.get(self._database, owner, message.parent) if is_short else None
        is_answer = before is not None and before.content.rstrip().endswith(ASKING)
        return is_answer or bool(await messages.versions(self._database, owner, message))

    async def _mined(self, owner: Owner, last: int, timeout: float) -> str:
        """Why not, if it is not. A burst is no outage: it waits on for as long as the queue moves, within reason."""
        database, backlog = self._database, self._backlog
        with suppress(TimeoutError):
            async with asyncio.timeout(_TIMEOUTS * timeout):
                look_at, ahead = time.monotonic() + timeout / 4, await jobs.live_up_to(database, last)
                while True:
                    done = backlog.next_done(owner)
                    if not (first := await jobs.first_live(database, owner)) or first.seq > last:
                        return ""
                    if first.attempts:
                        return "an earlier message of this user's could not be mined yet, and will be tried again"
                    if time.monotonic() > look_at:
                        if ahead == (ahead := await jobs.live_up_to(database, last)):
                            break
                        look_at += timeout / 4
                    with suppress(TimeoutError):
                        await asyncio.wait_for(done.wait(), _LOOK_EVERY)
                    if database.is_shared:
                        # The gateway that took the turn may be gone.
                        backlog.wake()
        return "what this user just said is not mined yet"

    async def catch_up(self, owner: Owner, until: datetime) -> None:
        """Index the last of what the user had said by then, where the log is behind."""
        with self._faults.guard("indexing"):
            await self._indexer.catch_up(owner, until, _SEARCHED_BACK)
