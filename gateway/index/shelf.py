"""The embedded index's shards: which holds which groups, and which are open."""

import json
import os
import shutil
import time
from bisect import bisect_right
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

from gateway.index.qdrant_shard import Shard, check_room
from gateway.index.vector_store import DamagedIndexError, State

_CONTENTS, _LOADING = "shards.json", "loading"
# Each open shard has a thread, and about a kilobyte of memory for each point.
_MOST_OPEN, _OPENED_AT_START, _IDLE_SECONDS = 256, 4, 600


def after(group: str) -> str:
    """Where a shard ends that has this group alone."""
    return f"{group} "


class Shelf:
    """A shard is known by its start, and holds the groups that sort from there to the next one's."""

    def __init__(self, directory: Path) -> None:
        self._directory, self.dimensions = directory, 0
        self._folders: dict[str, str] = {}
        self._starts: list[str] = []
        # The least recently used comes first.
        self.open: dict[str, Shard] = {}
        self._used: dict[str, float] = {}
        # Shards whose files hold what was erased.
        self.stale: set[str] = set()
        # All that it tells of is on the disk.
        self.saved: State = {}

    def load(self) -> None:
        if not (self._directory / _CONTENTS).exists():
            return
        if (self._directory / _LOADING).exists():
            raise DamagedIndexError("it could not be read the last time")
        try:
            self.saved, self.dimensions, self._folders, stale = json.loads((self._directory / _CONTENTS).read_bytes())
        except ValueError:
            raise DamagedIndexError("its list of shards is garbled") from None
        self._starts, self.stale = sorted(self._folders), set(stale)
        # What a crash left of a copy.
        for name in {folder.name for folder in self._directory.iterdir()} - {*self._folders.values()}:
            shutil.rmtree(self._directory / name, ignore_errors=True)
        # One user's can be too large to open within a request.
        for start in (*self._starts[:_OPENED_AT_START], *filter(self.is_of_one, self._starts)):
            self.shard(start)

    def reset(self, dimensions: int, state: State) -> None:
        with suppress(NotADirectoryError):
            (self._directory / _CONTENTS).unlink(missing_ok=True)
        for shard in self.open.values():
            shard.remove()
        shutil.rmtree(self._directory, ignore_errors=True)
        if self._directory.is_file():
            self._directory.unlink()
        # A mount point outlasts rmtree.
        self._directory.mkdir(parents=True, exist_ok=True)
        self.dimensions, self.saved, self._folders, self.open, self.stale = dimensions, state, {}, {}, set()
        self.put({"": self.draft()}, ())

    def start_of(self, group: str) -> str:
        return self._starts[bisect_right(self._starts, group) - 1]

    def is_of_one(self, start: str) -> bool:
        return after(start) in self._folders

    def shard(self, start: str) -> Shard:
        self.open[start] = shard = self.open.pop(start, None) or self._load(start)
        self._used[start] = time.monotonic()
        return shard

    def draft(self) -> Shard:
        return Shard.create(self._directory / token_hex(8), self.dimensions)

    def put(self, drafts: Mapping[str, Shard], stale: Collection[str]) -> None:
        """In the place of the shard that starts where the first of them does. A crash leaves either it or them."""
        for draft in drafts.values():
            draft.flush()
        folders = self._folders | {start: draft.folder.name for start, draft in drafts.items()}
        replaced = self.shard(min(drafts)) if self._folders else None
        self._write(self.saved, folders, self.stale.difference(drafts).union(stale))
        self.open |= drafts
        self._used |= dict.fromkeys(drafts, time.monotonic())
        if replaced:
            replaced.remove()

    def save(self, state: State) -> None:
        self._write(state, self._folders, self.stale)

    def close_idle(self) -> None:
        start = next((start for start in self.open if not self.is_of_one(start)), None)
        if start is not None and time.monotonic() - self._used[start] > _IDLE_SECONDS:
            self._close(start)

    def close(self) -> None:
        while self.open:
            with suppress(DamagedIndexError, OSError):
                self.open.popitem()[1].close()

    def _close(self, start: str) -> None:
        # If this fails it stays open, and nothing is lost.
        self.open[start].flush()
        self.open.pop(start).close()

    def _load(self, start: str) -> Shard:
        if len(self.open) >= _MOST_OPEN:
            self._close(next(iter(self.open)))
        # The engine writes as it loads, so a full disk would look like damage.
        check_room(self._directory)
        # Some damage kills the process outright. It must not do so at every start.
        (marker := self._directory / _LOADING).touch()
        shard = Shard.load(self._directory / self._folders[start], self.dimensions)
        marker.unlink()
        return shard

    def _write(self, state: State, folders: dict[str, str], stale: set[str]) -> None:
        with (draft := self._directory / f"{_CONTENTS}.new").open("w") as file:
            json.dump([state, self.dimensions, folders, list(stale)], file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._directory / _CONTENTS)
        self.saved, self._folders, self._starts, self.stale = state, folders, sorted(folders), stale
