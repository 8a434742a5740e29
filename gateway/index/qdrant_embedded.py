"""Qdrant's engine, in this process.

Points start in a common shard. Filtering by user costs more than comparing vectors, so a large group moves to a shard
of its own. And the engine only marks a deleted point, and keeps it in its log too, so after an erasure a shard is
replaced by a copy. Both are copied a little at a time.
"""

import logging
import shutil
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gateway.domain.errors import GatewayError
from gateway.index.qdrant_shard import Shard, check_room
from gateway.index.vector_store import DamagedIndexError, Hit, Ids, Point, State, Terms, Write

log = logging.getLogger(__name__)
_COMMON, _DRAFT, _LOADING, _SEAL = "common", "draft", "loading", "seal"
# Each shard has a thread and some files open.
_LARGE_GROUP, _MOST_SHARDS = 4000, 100
_COPIED_AT_ONCE, _COUNTED_EVERY = 100, 500
# After a copy, none is started for this many times as long as it took.
_REST = 4


@dataclass(slots=True)
class _Copy:
    """Until it is whole, it gets each write too."""

    draft: Shard
    # Of the shard that it will be.
    name: str
    position: Any = None
    seconds: float = 0
    # Something was erased after it was copied.
    is_spoiled: bool = False


class EmbeddedQdrant:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        # The common one, and others by their group.
        self._shards: dict[str, Shard] = {}
        self._state: dict[str, Any] = {}
        self._dimensions, self._stale = 0, set[str]()
        self._copy: _Copy | None = None
        self._rest_until, self._uncounted = 0.0, _COUNTED_EVERY
        if (directory / _COMMON).exists():
            try:
                self._load()
            except DamagedIndexError as error:
                self._release()
                (directory / _LOADING).unlink(missing_ok=True)
                # The engine writes as it loads, so a full disk looks like damage.
                check_room(directory)
                log.warning("Building the index anew, since %s", error)

    def look(self) -> tuple[State, bool]:
        return self._state, bool(self._stale)

    def write(self, write: Write) -> None:
        if write.state and write.after != self._state.get("step"):
            return
        self._shard_of(_COMMON)
        if write.erased:
            self.delete_groups(write.erased)
        for ids in write.deleted.values():
            self.delete(ids)
        self.upsert(write.points)
        if purged := {*write.erased, *write.purged}:
            self.purge(purged)
        if write.state or purged:
            self.set_state(write.state or self._state)

    def digests(self, ids: Ids) -> dict[int, str]:
        return {id: its for group in ids for id, its in self._shard_of(group).digests(ids[group]).items()}

    def _shard_of(self, group: str) -> Shard:
        if not self._state:
            raise GatewayError("the index is not open")
        return self._shards.get(group) or self._shards[_COMMON]

    def set_state(self, state: dict[str, Any]) -> None:
        own = {"dimensions": self._dimensions, "shards": list(self._shards), "stale": list(self._stale)}
        self._shards[_COMMON].set_state({"state": state, **own})
        self._state = state

    def reset(self, dimensions: int, state: State, after: str | None) -> None:
        if after not in (None, self._state.get("step", "")):
            return
        self._release()
        shutil.rmtree(self._directory, ignore_errors=True)
        if self._directory.is_file():
            self._directory.unlink()
        # A mount point outlasts rmtree.
        self._directory.mkdir(parents=True, exist_ok=True)
        self._shards = {_COMMON: Shard.create(self._directory / _COMMON, dimensions, is_common=True)}
        self._dimensions, self._stale = dimensions, set()
        self.set_state(state)

    def upsert(self, points: Sequence[Point]) -> None:
        by_shard: dict[Shard, list[Point]] = defaultdict(list)
        for point in points:
            name = point.group if point.group in self._shards else _COMMON
            by_shard[self._shards[name]].append(point)
            if self._copy and self._copy.name in (name, point.group):
                by_shard[self._copy.draft].append(point)
        for shard, theirs in by_shard.items():
            shard.upsert(theirs)
        self._uncounted += len(points)

    def delete(self, ids: Sequence[int]) -> None:
        for shard in self._all():
            shard.delete(ids)

    def delete_groups(self, groups: Collection[str]) -> None:
        if self._copy and self._copy.name in groups:
            self._drop_draft()
        for shard in (self._shards[_COMMON], *([self._copy.draft] if self._copy else [])):
            shard.delete_groups(groups)
        if dropped := [self._shards.pop(group) for group in groups if group in self._shards]:
            self._stale -= set(groups)
            self.set_state(self._state)
            for shard in dropped:
                shard.remove()

    def purge(self, groups: Collection[str]) -> None:
        self._stale |= {_COMMON, *self._shards.keys() & groups}
        if self._copy and self._copy.name in (_COMMON, *groups):
            self._copy.is_spoiled = True

    def nearest(self, group: str, spaces: Collection[str], vector: list[float], limit: int) -> list[Hit]:
        return self._shard_of(group).nearest(spaces, vector, limit)

    def matching(self, group: str, spaces: Collection[str], terms: Terms, limit: int) -> list[Hit]:
        return self._shard_of(group).matching(spaces, terms, limit)

    def tidy(self, lull: bool) -> bool:
        if not self._state:
            return False
        try:
            if not self._copy and time.monotonic() >= self._rest_until and (name := self._next_to_copy()):
                self._copy = _Copy(Shard.create(self._directory / _DRAFT, self._dimensions, name == _COMMON), name)
            if copy := self._copy:
                self._copy_some(copy)
        except OSError:
            self._drop_draft()
            raise
        return copy is not None

    def flush(self) -> None:
        for shard in self._shards.values():
            shard.flush()

    def close(self) -> None:
        # Some damage raises no error. The next start finds it by this.
        with suppress(DamagedIndexError, OSError):
            if self._state:
                (self._directory / _SEAL).write_text(self._sample())
        self._release()

    def _load(self) -> None:
        # Some damage kills the process outright. It must not do so at every start.
        marker, seal = self._directory / _LOADING, self._directory / _SEAL
        if marker.exists():
            raise DamagedIndexError("the last start ended while it was read")
        marker.touch()
        self._shards[_COMMON] = Shard(self._directory / _COMMON, is_common=True)
        if saved := self._shards[_COMMON].state():
            self._state, self._dimensions, self._stale = saved["state"], saved["dimensions"], set(saved["stale"])
            for name in set(saved["shards"]) - {_COMMON}:
                self._shards[name] = Shard(self._directory / name)
            if seal.exists() and seal.read_bytes() not in (b"", self._sample().encode()):
                raise DamagedIndexError("it is not as it was left")
        seal.unlink(missing_ok=True)
        marker.unlink()
        # What a crash left of a copy, or of an erased group.
        for folder in self._directory.iterdir():
            if folder.name not in self._shards:
                shutil.rmtree(folder, ignore_errors=True)

    def _sample(self) -> str:
        return "\n".join(shard.sample(self._dimensions) for _, shard in sorted(self._shards.items()))

    def _all(self) -> list[Shard]:
        return [*self._shards.values(), *([self._copy.draft] if self._copy else [])]

    def _next_to_copy(self) -> str | None:
        if self._stale:
            return min(self._stale)
        if self._uncounted < _COUNTED_EVERY or len(self._shards) >= _MOST_SHARDS:
            return None
        for group, points in self._shards[_COMMON].counts("group", 1).items():
            if points >= _LARGE_GROUP:
                return group
        self._uncounted = 0
        return None

    def _copy_some(self, copy: _Copy) -> None:
        start, replaced = time.monotonic(), self._shards.get(copy.name)
        source, group = (replaced, None) if replaced else (self._shards[_COMMON], copy.name)
        copy.position = source.copy_to(copy.draft, group, copy.position, _COPIED_AT_ONCE)
        copy.seconds += time.monotonic() - start
        if copy.position is not None:
            return
        self._copy, self._rest_until = None, time.monotonic() + _REST * copy.seconds
        copy.draft.close()
        # A crash between these two leaves the shard missing, and the next start builds the index anew.
        if replaced:
            replaced.remove()
        folder = copy.draft.folder.rename(self._directory / copy.name)
        self._shards[copy.name] = Shard(folder, is_common=copy.name == _COMMON)
        self._stale = self._stale | {copy.name} if copy.is_spoiled else self._stale - {copy.name}
        if group:
            self._stale.add(_COMMON)
        self.set_state(self._state)
        if group:
            source.delete_groups([group])

    def _drop_draft(self) -> None:
        if self._copy:
            with suppress(DamagedIndexError):
                self._copy.draft.close()
        self._copy = None
        shutil.rmtree(self._directory / _DRAFT, ignore_errors=True)

    def _release(self) -> None:
        self._drop_draft()
        for shard in self._shards.values():
            with suppress(DamagedIndexError):
                shard.close()
        self._shards, self._state = {}, {}
