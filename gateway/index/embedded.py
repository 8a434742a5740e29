"""Qdrant's engine, in this process.

The engine only marks a deleted point, and keeps it in its log too. So after an erasure the shard is copied, a little
at a time, and the copy takes its place.
"""

import logging
import shutil
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gateway.index.shard import Shard
from gateway.index.vectors import DamagedIndexError, Hit, Point, Terms, Vector

log = logging.getLogger(__name__)
_COMMON, _DRAFT, _LOADING = "common", "draft", "loading"
_COPIED_AT_ONCE = 100
# After a copy, none is started for this many times as long as it took.
_REST = 4


@dataclass(slots=True)
class _Copy:
    """Until it is whole, it gets each write too."""

    draft: Shard
    position: Any = None
    seconds: float = 0
    # Something was erased after it was copied.
    is_spoiled: bool = False


class EmbeddedQdrant:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._shards: dict[str, Shard] = {}
        self._state: dict[str, Any] = {}
        self._dimensions, self._stale = 0, False
        self._copy: _Copy | None = None
        self._rest_until = 0.0
        if (directory / _COMMON).exists():
            try:
                self._load()
            except DamagedIndexError as error:
                log.warning("Building the index anew, since %s", error)
                self.close()

    @property
    def holds_erased(self) -> bool:
        return self._stale

    def state(self) -> dict[str, Any]:
        return self._state

    def set_state(self, state: dict[str, Any]) -> None:
        self._shards[_COMMON].set_state({"state": state, "dimensions": self._dimensions, "stale": self._stale})
        self._state = state

    def reset(self, dimensions: int) -> None:
        self.close()
        shutil.rmtree(self._directory, ignore_errors=True)
        if self._directory.is_file():
            self._directory.unlink()
        # A mount point outlasts rmtree.
        self._directory.mkdir(parents=True, exist_ok=True)
        self._shards = {_COMMON: Shard.create(self._directory / _COMMON, dimensions)}
        self._state, self._dimensions, self._stale = {}, dimensions, False

    def upsert(self, points: Sequence[Point]) -> None:
        for shard in self._written():
            shard.upsert(points)

    def delete(self, ids: Sequence[int]) -> None:
        for shard in self._written():
            shard.delete(ids)

    def delete_groups(self, groups: Collection[str]) -> None:
        for shard in self._written():
            shard.delete_groups(groups)

    def purge(self, groups: Collection[str]) -> None:
        self._stale = True
        if self._copy:
            self._copy.is_spoiled = True

    def nearest(self, spaces: Collection[str], vector: Vector, limit: int) -> list[Hit]:
        return self._shards[_COMMON].nearest(spaces, vector, limit)

    def matching(self, spaces: Collection[str], terms: Terms, limit: int) -> list[Hit]:
        return self._shards[_COMMON].matching(spaces, terms, limit)

    def tidy(self) -> bool:
        if not self._stale or time.monotonic() < self._rest_until:
            return False
        try:
            self._copy_some()
        except OSError:
            self._drop_draft()
            raise
        return True

    def flush(self) -> None:
        for shard in self._shards.values():
            shard.flush()

    def close(self) -> None:
        self._drop_draft()
        for shard in self._shards.values():
            with suppress(DamagedIndexError):
                shard.close()
        self._shards, self._state = {}, {}

    def _load(self) -> None:
        # Some damage kills the process outright. It must not do so at every start.
        marker = self._directory / _LOADING
        if marker.exists():
            raise DamagedIndexError("the last start ended while it was read")
        marker.touch()
        self._shards[_COMMON] = Shard(self._directory / _COMMON)
        if saved := self._shards[_COMMON].state():
            self._state, self._dimensions, self._stale = saved["state"], saved["dimensions"], saved["stale"]
        marker.unlink()
        self._drop_draft()

    def _written(self) -> list[Shard]:
        return [self._shards[_COMMON], *([self._copy.draft] if self._copy else [])]

    def _copy_some(self) -> None:
        start, source = time.monotonic(), self._shards[_COMMON]
        copy = self._copy = self._copy or _Copy(Shard.create(self._directory / _DRAFT, self._dimensions))
        copy.position = source.copy_to(copy.draft, None, copy.position, _COPIED_AT_ONCE)
        copy.seconds += time.monotonic() - start
        if copy.position is None:
            self._copy = None
            for shard in (copy.draft, source):
                shard.close()
            # A crash between these two leaves no index, and the next start builds one.
            shutil.rmtree(source.folder)
            copy.draft.folder.rename(source.folder)
            self._shards[_COMMON], self._stale = Shard(source.folder), copy.is_spoiled
            self.set_state(self._state)
            self._rest_until = time.monotonic() + _REST * copy.seconds

    def _drop_draft(self) -> None:
        if self._copy:
            with suppress(DamagedIndexError):
                self._copy.draft.close()
        self._copy = None
        shutil.rmtree(self._directory / _DRAFT, ignore_errors=True)
