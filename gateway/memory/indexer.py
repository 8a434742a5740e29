"""Keeping the index in line with SQL: by following the log of changes, and ahead of it for a user who waits."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from secrets import token_hex

from cachetools import LRUCache

from gateway.domain.caller import Owner
from gateway.ids import owner_key
from gateway.index.embedder import Embedder
from gateway.index.index import Index, Row
from gateway.index.position import Position
from gateway.language.passages import passage_spans, searched
from gateway.memory.following import Follower, GiveWay
from gateway.memory.row_writer import RowWriter
from gateway.settings import Settings
from gateway.settings.schema import StopWords
from gateway.storage import changes, jobs
from gateway.storage.database import Database
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES

# A user with more entries waiting than this is in an import or a rebuild.
_CHECKED = 64
# Seconds without a step after which another worker takes over a shared index.
_LEASE = 5
# Entries: of the log's end that stay as they are, for other gateways' own indexes; and compacted in one step.
_KEPT_WHOLE, _COMPACTED = 100_000, 500
# Seconds for which a status waits for the index.
_LOOK_FOR = 1.0


@dataclass(frozen=True, slots=True)
class Progress:
    # Entries of the log, and scrubbing. At 0 all is searchable, and what was erased has left the index's files.
    waiting: int
    # For which the oldest of them has waited, roughly.
    seconds: float
    is_rebuilding: bool


class Indexer:
    def __init__(self, database: Database, index: Index, embedder: Embedder, stop_words: StopWords) -> None:
        self._database, self._index, self._embedder = database, index, embedder
        self._writer, self._name = RowWriter(database, index, embedder, stop_words), token_hex(8)
        # With the step that it saved last.
        self._follower: tuple[Follower, str] | None = None
        # By a build of the index and a user's key: the entry up to which `catch_up` found nothing lacking.
        self._checked = LRUCache[tuple[str, str], int](10_000)
        # The log's last entry when `progress` first found that one unread, and when that was.
        self._unread = 0, 0.0

    async def open(self) -> None:
        """Read where the index stands, and start a new one if it is missing, damaged or of other settings."""
        if self._index.is_open and await self._index.look():
            return
        async with self._among_gateways():
            await self._index.open(lambda: changes.last(self._database), await self._database.settled("changes"))

    async def start_again(self) -> None:
        await self.open()
        async with self._among_gateways():
            await self._index.empty(await self._database.settled("changes"))

    async def progress(self) -> Progress:
        """An index that cannot be reached is never taken to be up to date, unless the log is empty."""
        is_reached = False
        # A failure is reported by those who need the index, and a status must still be given.
        with suppress(Exception):
            async with asyncio.timeout(_LOOK_FOR):
                is_reached = await self._index.look()
        position, now = self._index.position, time.time()
        waiting = sum(its.entries for its in position.waiting.values())
        waiting += self._index.holds_erased or (not is_reached and position.seen > 0)
        times: list[float] = [its.since for its in position.waiting.values()]
        if position.is_rebuilding:
            waiting += position.rebuilt_at - position.rebuilt
            times.append(position.began)
        if unread := await changes.count_since(self._database, position.seen):
            if self._unread[0] <= position.seen:
                self._unread = await changes.last(self._database), now
            times.append(self._unread[1])
        return Progress(waiting + unread, max(0.0, now - min(times, default=now)), position.is_rebuilding)

    async def keep_up(self, give_way: GiveWay, lull: bool) -> int:
        """One step of following the log, and of upkeep. 0 if there was nothing to do."""
        done = await self._follow(give_way)
        await give_way()
        return done + await self._index.tidy(lull and not done)

    async def hurry(self, owner: Owner, rows: Sequence[tuple[changes.Kind, int]]) -> None:
        """Index these rows now, ahead of the log, for the user's very next request. Of a long one, only the start."""
        await self._writer.hurry([Row(owner, kind, seq) for kind, seq in rows])

    async def catch_up(self, owner: Owner, until: datetime, most: int) -> bool:
        """`hurry` up to `most` of the user's newest memories and own messages. Whether the index then lacks none."""
        # A server is not asked at every request.
        if not (self._index.is_shared and self._index.is_known) and not await self._index.look():
            return False
        position, key = self._index.position, owner_key(owner)
        after = max(await self._done_for(owner, position), self._checked.get((position.build, key), 0))
        limit = max(most, _CHECKED)
        if not (entries := await changes.newest_of(self._database, owner, after, limit + 1, until)):
            return True
        rows = [Row(owner, kind, subject) for _, kind, subject in entries]
        if len(rows) > limit:
            await self._writer.hurry(rows[:most])
            return False
        if not await self._writer.hurry(rows, most):
            return False
        # Unless `until` left one out, these need no second look.
        if entries == await changes.newest_of(self._database, owner, after, limit + 1, until + timedelta(36_500)):
            self._checked[position.build, key] = entries[0][0]
        return True

    async def _done_for(self, owner: Owner, position: Position) -> int:
        if position.is_rebuilding and await changes.of_owner(
            self._database, owner, position.rebuilt, position.rebuilt_at, 1
        ):
            return position.rebuilt
        return position.of_user(owner_key(owner))

    async def _follow(self, give_way: GiveWay) -> int:
        await self.open()
        saved, kept, self._follower = self._index.position, self._follower, None
        if self._index.is_shared and saved.follower not in ("", self._name) and abs(time.time() - saved.saved) < _LEASE:
            return 0
        follower = kept[0] if kept and kept[1] == saved.step else Follower(self._database, self._writer, saved)
        done, step = await follower.step(give_way), saved.step
        # Read after the entries: if one that this index needed had been dropped by then, this says so.
        if saved.followed < (floor := await changes.floor(self._database)):
            await self.start_again()
            return 1
        if done:
            moved = replace(follower.moved(saved), follower=self._name)
            async with self._among_gateways():
                step = await self._index.advance(moved, follower.erased, follower.purged)
        self._follower = follower, step
        if floor + _COMPACTED <= saved.followed - _KEPT_WHOLE:
            async with self._database.transaction() as tx:
                await changes.compact(tx, floor, floor + _COMPACTED)
            return done + 1
        return done

    def _among_gateways(self) -> AbstractAsyncContextManager[bool]:
        """Only for saving a position, and for emptying: neither requests nor embedding wait for it."""
        return self._database.lock("index: position", True) if self._index.is_shared else nullcontext(True)

    async def mine(self, job: jobs.Job, settings: Settings) -> None:
        """An `embed` job: once its encoder has come, log the row again."""
        memory = await MEMORIES.get(self._database, job.owner, job.subject)
        message = await MESSAGES.get(self._database, job.owner, job.subject)
        text = searched(memory.text if memory else message.content if message else "")
        for start, end in passage_spans(text):
            await self._embedder.embed(text[start:end], "index")
        async with self._database.transaction(job.owner) as tx:
            if await jobs.claim(tx, job) and (row := memory or message):
                await changes.log(tx, job.owner, "memory" if memory else "message", row)
