"""Following the log of changes in fair turns: each user who waits gets a bounded piece of work, newcomers first."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from itertools import takewhile

from gateway.domain.caller import Owner
from gateway.ids import owner_key
from gateway.index.index import Row
from gateway.index.position import Position, Waiting
from gateway.memory.row_writer import RowWriter
from gateway.storage import changes
from gateway.storage.database import Database

GiveWay = Callable[[], Awaitable[None]]
# Entries that are sorted by user in one step, and that one turn looks at.
_SORTED, _TURN = 2000, 16
# Newcomers for each turn of someone who has had one; and users who wait, each of whom is named in the position.
_NEWCOMERS, _MOST_WAITING = 8, 500


@dataclass(slots=True)
class _Queue:
    owner: Owner
    after: int
    since: int
    entries: int = 0
    is_new: bool = True
    # The last erasure of something of theirs: the disk is scrubbed once the entries before it are done.
    purge_at: int = 0


class Follower:
    """It goes on from a saved position. After a failure, or if another has saved since, a new one is made."""

    def __init__(self, database: Database, writer: RowWriter, position: Position) -> None:
        self._database, self._writer = database, writer
        self._seen, self._rebuilt, self._rebuilt_at = position.followed, position.rebuilt, position.rebuilt_at
        # By the user's key, in the order of their next turns.
        self._queues: dict[str, _Queue] = {}
        # The keys of users who are to be erased from the index, or scrubbed, as the position is saved.
        self.erased, self.purged = set[str](), set[str]()

    def moved(self, saved: Position) -> Position:
        waiting = {key: Waiting(its.after, max(1, its.entries), its.since) for key, its in self._queues.items()}
        return replace(saved, seen=self._seen, rebuilt=self._rebuilt, waiting=waiting)

    async def step(self, give_way: GiveWay) -> int:
        """0 if there was nothing to do."""
        self.erased, self.purged = set(), set()
        done = await self._sort()
        # An erasure comes first, or it would take with it what its user has said since.
        if self.erased:
            return done
        new = [key for key, queue in self._queues.items() if queue.is_new][:_NEWCOMERS]
        old = [key for key, queue in self._queues.items() if not queue.is_new][:1]
        for key in (*new, *old):
            await self._turn(key, give_way)
        if is_rebuilding := self._rebuilt < self._rebuilt_at:
            batch = await changes.between(self._database, self._rebuilt, self._rebuilt_at, _TURN)
            self._rebuilt, _ = await self._work(batch, self._rebuilt_at, give_way)
        return done + len(new) + len(old) + is_rebuilding

    async def _sort(self) -> int:
        """Put the log's new entries in their users' queues."""
        settled, count = await self._database.settled("changes"), 0
        for change in await changes.between(self._database, self._seen, settled, _SORTED):
            if change.kind == "erasure":
                self._queues.pop(change.owner.user, None)
                self.erased.add(change.owner.user)
            elif change.kind == "part erased":
                if queue := self._queues.get(change.owner.user):
                    queue.purge_at = queue.purge_at or change.seq
                else:
                    self.purged.add(change.owner.user)
            elif change.kind != "merge":
                if (key := owner_key(change.owner)) not in self._queues:
                    if len(self._queues) >= _MOST_WAITING:
                        break
                    self._queues[key] = _Queue(change.owner, change.seq - 1, int(time.time()))
                self._queues[key].entries += 1
            self._seen, count = change.seq, count + 1
        return count

    async def _turn(self, key: str, give_way: GiveWay) -> None:
        queue = self._queues.pop(key)
        batch = await changes.of_owner(self._database, queue.owner, queue.after, self._seen, _TURN)
        queue.after, count = await self._work(batch, self._seen, give_way)
        queue.entries, queue.is_new = queue.entries - count, False
        if queue.purge_at and queue.after >= queue.purge_at:
            self.purged.add(key)
            queue.purge_at = await changes.next_erasure(self._database, key, queue.after, self._seen)
        if queue.after < self._seen:
            self._queues[key] = queue

    async def _work(self, batch: list[changes.Change], end: int, give_way: GiveWay) -> tuple[int, int]:
        """The number up to which all is then done, and how many entries that took in."""
        rows = {c.seq: Row(c.owner, c.kind, c.subject) for c in batch if c.kind == "message" or c.kind == "memory"}
        unfinished = await self._writer.work_on(list(rows.values()), give_way)
        count = len(list(takewhile(lambda change: rows.get(change.seq) not in unfinished, batch)))
        if count < len(batch):
            return batch[count].seq - 1, count
        return batch[-1].seq if count == _TURN else end, count
