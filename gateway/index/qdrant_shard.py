"""One shard of Qdrant's embedded engine, in a folder of its own.

It has neither the engine's log nor its payload indexes, which would take 15 MB of memory for each shard. So a write
is durable only once it is flushed, and a search is confined by a set of ids.
"""

import errno
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import qdrant_edge as q

from gateway.index.vector_store import DENSE, SPARSE, DamagedIndexError, Hit, Point, Terms

# Written first of all, since with its segments lost the engine still loads. Its payload names the `_shrunk`.
_FIRST_POINT = 2**63
# Among those, it stands for any group: what was written before a crash may be in the files, though in no point.
_ANY = "*"
# The engine writes through memory maps, and on a full disk that kills the process.
_LEAST_FREE = 64 * 2**20
_READ_AT_ONCE, _MANY = 5000, 1500


class Shard:
    def __init__(self, folder: Path, dimensions: int, engine: q.EdgeShard) -> None:
        self.folder, self._dimensions, self._shard = folder, dimensions, engine
        # By group, and then by space.
        self._ids: dict[str, dict[str, set[int]]] = {}
        # Groups that have lost points, which the engine only marks as deleted.
        self._shrunk: set[str] = set()
        # Some damage raises no error. This file is there while the shard is as it was closed, and tells of that.
        self._seal, self._is_sealed = folder / "seal", False
        self._last_filter: tuple[Collection[str], q.Filter] | None = None
        self.is_dirty = False

    @classmethod
    def create(cls, folder: Path, dimensions: int) -> Self:
        folder.mkdir()
        check_room(folder)
        # A quarter of the size of floats and three times as fast to scan, for an error under 0.002 in a similarity.
        # Cold still uses the page cache, and spares each shard 32 MiB of empty pages.
        dense = q.EdgeVectorParams(
            dimensions, q.Distance.Dot, datatype=q.VectorStorageDatatype.Turbo8, memory=q.Memory.Cold
        )
        sparse = q.EdgeSparseVectorParams(modifier=q.Modifier.Idf)
        config = q.EdgeConfig({DENSE: dense}, {SPARSE: sparse}, max_search_threads=1, wal_enabled=False)
        with _engine():
            shard = cls(folder, dimensions, q.EdgeShard.create(str(folder), config))
        shard._note_shrunk(())
        return shard

    @classmethod
    def load(cls, folder: Path, dimensions: int) -> Self:
        with _engine():
            shard = cls(folder, dimensions, q.EdgeShard.load(str(folder)))
        try:
            shard._read()
        except BaseException:
            with suppress(DamagedIndexError), _engine():
                shard._shard.close()
            raise
        return shard

    @property
    def sizes(self) -> dict[str, int]:
        """The points of each group."""
        return {group: sum(map(len, spaces.values())) for group, spaces in self._ids.items()}

    def has_held(self, group: str) -> bool:
        """Whether its files can have a byte of the group's."""
        return group in self._ids or not self._shrunk.isdisjoint((group, _ANY))

    def upsert(self, points: Sequence[Point]) -> None:
        self.put([(p.id, {DENSE: p.dense, SPARSE: _sparse(p.sparse)}, p.payload) for p in points])

    def put(self, rows: Sequence[tuple[int, Any, dict[str, str]]]) -> None:
        """Points as `some` gives them."""
        self._update(q.UpdateOperation.upsert_points([q.Point(*row) for row in rows]))
        for id, _, payload in rows:
            self._place(id, payload)

    def delete(self, group: str, ids: Collection[int] | None = None) -> None:
        """These, or all of the group's."""
        spaces = self._ids.get(group, {})
        if gone := [id for its in spaces.values() for id in (its if ids is None else its.intersection(ids))]:
            if group not in self._shrunk:
                self._note_shrunk([group])
            self._update(q.UpdateOperation.delete_points(list(gone)))
            for its in spaces.values():
                its.difference_update(gone)

    def digests(self, group: str, ids: Collection[int]) -> dict[int, str]:
        held = [id for its in self._ids.get(group, {}).values() for id in its.intersection(ids)]
        with _engine():
            found = self._shard.retrieve(list(held), True, False) if held else []
        return {int(str(point.id)): point.payload["digest"] for point in found if point.payload}

    def nearest(self, group: str, spaces: Collection[str], vector: list[float], limit: int) -> list[Hit]:
        within = self._within(group, spaces)
        return self._hits(q.QueryRequest(limit, query=q.Query.Nearest(vector, using=DENSE), filter=within))

    def matching(self, group: str, spaces: Collection[str], terms: Terms, limit: int) -> list[Hit]:
        query, within = q.Query.Nearest(_sparse(terms), using=SPARSE), self._within(group, spaces)
        params = q.SearchParams(idf=q.IdfParams(within)) if within else None
        return self._hits(q.QueryRequest(limit, query=query, filter=within, params=params))

    def some(self, start: Any, count: int, vectors: bool) -> tuple[list[tuple[int, Any, dict[str, str]]], Any]:
        """The id, vectors and payload of some points; and where to go on, or None at the end."""
        with _engine():
            found, following = self._shard.scroll(q.ScrollRequest(start, count, None, True, vectors))
            return [(int(str(p.id)), p.vector, p.payload or {}) for p in found if p.id != _FIRST_POINT], following

    def flush(self) -> None:
        if self.is_dirty:
            check_room(self.folder)
            with _engine():
                self._shard.flush()
            self.is_dirty = False

    def close(self) -> None:
        try:
            self.flush()
            if not self._is_sealed:
                self._seal.write_text(self._sample())
        finally:
            with _engine():
                self._shard.close()

    def remove(self) -> None:
        with suppress(DamagedIndexError), _engine():
            self._shard.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _read(self) -> None:
        with _engine():
            first = next(iter(self._shard.retrieve([_FIRST_POINT], True, False)), None)
            if not first or not first.payload:
                raise ValueError("its points are missing")
            self._shrunk, start = set(first.payload["shrunk"]), 0
            while start is not None:
                rows, start = self.some(start, _READ_AT_ONCE, vectors=False)
                for id, _, payload in rows:
                    # A crash in a flush can leave a point half there. The log then brings it again.
                    if payload:
                        self._place(id, payload)
        if not (seal := self._seal.read_bytes() if self._seal.exists() else b""):
            self._note_shrunk([_ANY])
        elif seal != self._sample().encode():
            raise DamagedIndexError("it is not as it was left")
        self._is_sealed = bool(seal)

    def _place(self, id: int, payload: dict[str, str]) -> None:
        spaces = self._ids.setdefault(payload["group"], defaultdict(set))
        for its in spaces.values():
            its.discard(id)
        spaces[payload["space"]].add(id)

    def _note_shrunk(self, groups: Collection[str]) -> None:
        shrunk = self._shrunk.union(groups)
        self._update(q.UpdateOperation.upsert_points([q.Point(_FIRST_POINT, {}, {"shrunk": list(shrunk)})]))
        self._shrunk = shrunk

    def _sample(self) -> str:
        """A summary that changes if points or their vectors go missing."""
        with _engine():
            count = self._shard.count(q.CountRequest())
        hits = self._hits(q.QueryRequest(50, query=q.Query.Nearest([1.0] * self._dimensions, using=DENSE)))
        return f"{count} {[round(score, 3) for _, score in hits]}"

    def _within(self, group: str, spaces: Collection[str]) -> q.Filter | None:
        """None if the search may see all that is here, and that is much."""
        theirs = self._ids.get(group, {})
        if self._ids.keys() == {group} and theirs.keys() <= set(spaces) and self.sizes[group] > _MANY:
            return None
        # One request makes several searches, and a large user's filter takes a while to make.
        if not self._last_filter or self._last_filter[0] != [group, *spaces]:
            ids = set[Any]().union(*(theirs.get(space, ()) for space in spaces))
            self._last_filter = [group, *spaces], q.Filter(must=[q.HasIdCondition(ids)])
        return self._last_filter[1]

    def _update(self, operation: q.UpdateOperation) -> None:
        check_room(self.folder)
        if self._is_sealed:
            self._seal.unlink(missing_ok=True)
        self.is_dirty, self._is_sealed, self._last_filter = True, False, None
        with _engine():
            self._shard.update(operation)

    def _hits(self, request: q.QueryRequest) -> list[Hit]:
        with _engine():
            return [(int(str(point.id)), point.score) for point in self._shard.query(request)]


@contextmanager
def _engine() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit, DamagedIndexError):
        raise
    # A damaged file can make the engine panic, and a panic is no Exception.
    except BaseException as error:
        raise DamagedIndexError(f"the index is damaged: {error}") from None


def check_room(folder: Path) -> None:
    try:
        free = shutil.disk_usage(folder).free
    except FileNotFoundError:
        raise DamagedIndexError("the index is damaged: its folder is gone") from None
    if free < _LEAST_FREE:
        raise OSError(errno.ENOSPC, f"the disk has under {_LEAST_FREE // 2**20} MiB free")


def _sparse(terms: Terms) -> q.SparseVector:
    return q.SparseVector(list(terms), list(terms.values()))
