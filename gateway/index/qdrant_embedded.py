"""Qdrant's engine, in this process. These calls block.

The engine only marks a deleted point, so after an erasure a shard is replaced by a copy. To keep that cheap, a shard
that grows is split, by copying too. Both go a little at a time.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from secrets import token_hex
from typing import Any

from gateway.domain.errors import GatewayError
from gateway.index.qdrant_shard import Shard
from gateway.index.shelf import Shelf, after
from gateway.index.vector_store import DamagedIndexError, Hit, Ids, Point, State, Terms, Write

log = logging.getLogger(__name__)
# Points: in a shard that several groups share, and copied at a stretch.
_LARGEST, _COPIED_AT_ONCE = 3000, 100
# After a copy, none is started for this many times the processor time that it took.
_REST = 4
# After a crash, what was written since the last flush is embedded again. So the first comes soon, lest crash upon
# crash pile that work up, and later ones after this many times as long as the last took, within these seconds.
_FLUSH_REST, _FLUSH_SOONEST, _FLUSH_IN_A_LULL, _FLUSH_LATEST = 100, 0.5, 5, 60


@dataclass(slots=True)
class _Copy:
    """Until they are whole, the drafts get each write too."""

    # By their starts. The first is that of the shard that they will replace.
    drafts: dict[str, Shard]
    position: Any = None
    seconds: float = 0
    # Groups of which something was erased meanwhile.
    purged: set[str] = field(default_factory=set)

    def start_of(self, group: str) -> str:
        return max(start for start in self.drafts if start <= group)


class EmbeddedQdrant:
    def __init__(self, directory: Path) -> None:
        self._shelf = Shelf(directory)
        self._copy: _Copy | None = None
        # A state that is saved once these shards are flushed.
        self._flushing: tuple[State, list[Shard]] | None = None
        self._grown: set[str] = set()
        self._rest_until, self._flushed_at, self._flush_took = 0.0, time.monotonic(), 0.0
        try:
            self._shelf.load()
        except DamagedIndexError as error:
            self._shelf.close()
            self._shelf.saved = {}
            log.warning("Building the index anew, since %s", error)
        except BaseException:
            self._shelf.close()
            raise
        # What was not flushed is lost, so nobody may go on from what they wrote before.
        self._state = self._shelf.saved and self._shelf.saved | {"build": token_hex(8), "step": token_hex(8)}

    def look(self) -> tuple[State, bool]:
        return self._state, bool(self._shelf.stale)

    def reset(self, dimensions: int, state: State, after: str | None) -> None:
        if after in (None, self._state.get("step", "")):
            self._drop_copy()
            self._state, self._flushing, self._grown = {}, None, set()
            self._shelf.reset(dimensions, state)
            self._state = state

    def write(self, write: Write) -> None:
        if write.state and write.after != self._state.get("step"):
            return
        for group, ids in (*((group, None) for group in write.erased), *write.deleted.items()):
            for shard in self._written(group):
                shard.delete(group, ids)
        by_group = defaultdict[str, list[Point]](list)
        for point in write.points:
            by_group[point.group].append(point)
        for group, points in by_group.items():
            for shard in self._written(group):
                shard.upsert(points)
            self._grown.add(self._shelf.start_of(group))
        for group in {*write.erased, *write.purged}:
            if self._shard_of(group).has_held(group):
                self._shelf.stale.add(start := self._shelf.start_of(group))
                if self._copy and start in self._copy.drafts:
                    self._copy.purged.add(group)
        self._state = write.state or self._state

    def digests(self, ids: Ids) -> dict[int, str]:
        return {id: its for group in ids for id, its in self._shard_of(group).digests(group, ids[group]).items()}

    def nearest(self, group: str, spaces: Collection[str], vector: list[float], limit: int) -> list[Hit]:
        return self._shard_of(group).nearest(group, spaces, vector, limit)

    def matching(self, group: str, spaces: Collection[str], terms: Terms, limit: int) -> list[Hit]:
        return self._shard_of(group).matching(group, spaces, terms, limit)

    def tidy(self, lull: bool) -> bool:
        if not self._state:
            return False
        now, rest = time.monotonic(), max(_FLUSH_SOONEST, _FLUSH_REST * self._flush_took)
        is_due = now - self._flushed_at > min(rest, _FLUSH_IN_A_LULL if lull else _FLUSH_LATEST)
        if self._flushing or (is_due and self._state != self._shelf.saved):
            earlier = self._flush_took if self._flushing else 0
            self._flush_one()
            self._flush_took = earlier + time.monotonic() - now
            return True
        try:
            if not self._copy and time.monotonic() >= self._rest_until:
                self._begin_copy()
            if copy := self._copy:
                self._copy_some(copy)
        except OSError:
            self._drop_copy()
            raise
        self._shelf.close_idle()
        return copy is not None

    def flush(self) -> None:
        self._flushing = None
        while self._state and self._flush_one():
            pass

    def close(self) -> None:
        self._drop_copy()
        with suppress(DamagedIndexError, OSError):
            self.flush()
        self._shelf.close()

    def _shard_of(self, group: str) -> Shard:
        if not self._state:
            raise GatewayError("the index is not open")
        return self._shelf.shard(self._shelf.start_of(group))

    def _written(self, group: str) -> list[Shard]:
        shard, copy = self._shard_of(group), self._copy
        is_copied = copy and self._shelf.start_of(group) in copy.drafts
        return [shard, copy.drafts[copy.start_of(group)]] if copy and is_copied else [shard]

    def _flush_one(self) -> bool:
        """Whether there is more to do."""
        self._flushing = self._flushing or (
            self._state,
            [shard for shard in self._shelf.open.values() if shard.is_dirty],
        )
        state, shards = self._flushing
        if shards:
            # One that was closed or replaced meanwhile was flushed then.
            if shards[-1] in self._shelf.open.values():
                shards[-1].flush()
            shards.pop()
            return True
        self._shelf.save(state)
        self._flushing, self._flushed_at = None, time.monotonic()
        return False

    def _begin_copy(self) -> None:
        for start in (*self._shelf.stale, *self._grown):
            self._grown.discard(start)
            cuts = [] if self._shelf.is_of_one(start) else _cuts(self._shelf.shard(start).sizes)
            if cuts or start in self._shelf.stale:
                self._copy = _Copy({})
                for one in sorted({start, *cuts}):
                    self._copy.drafts[one] = self._shelf.draft()
                return

    def _copy_some(self, copy: _Copy) -> None:
        began, by_start = time.thread_time(), defaultdict[str, list[Any]](list)
        rows, copy.position = self._shelf.shard(min(copy.drafts)).some(copy.position, _COPIED_AT_ONCE, vectors=True)
        for id, vectors, payload in rows:
            if payload:
                by_start[copy.start_of(payload["group"])].append((id, vectors, payload))
        for start, theirs in by_start.items():
            copy.drafts[start].put(theirs)
        copy.seconds += time.thread_time() - began
        if copy.position is None:
            self._shelf.put(copy.drafts, {copy.start_of(group) for group in copy.purged})
            self._grown.update(copy.drafts)
            self._copy, self._rest_until = None, time.monotonic() + _REST * copy.seconds

    def _drop_copy(self) -> None:
        copy, self._copy = self._copy, None
        for draft in copy.drafts.values() if copy else ():
            draft.remove()


def _cuts(sizes: dict[str, int]) -> list[str]:
    """Where to split a shard with such groups: in the middle, or around a group that fills half of one."""
    if (total := sum(sizes.values())) <= _LARGEST:
        return []
    if sizes[largest := max(sizes, key=lambda group: sizes[group])] >= _LARGEST / 2:
        return [largest, after(largest)]
    groups = sorted(sizes)
    passed = accumulate(sizes[group] for group in groups)
    return [next(group for group, points in zip(groups, passed, strict=True) if points > total / 2)]
