"""One shard of Qdrant's embedded engine, in a folder of its own."""

import errno
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import qdrant_edge as q

from gateway.index.vector_store import DENSE, SPARSE, DamagedIndexError, Hit, Point, Terms

# Written once, first of all. With its segments lost the engine still loads, and its log replays only the latest state.
_FIRST_POINT, STATE_POINT = 2**63, 0
# The engine writes through memory maps, and on a full disk that kills the process.
_LEAST_FREE = 64 * 2**20


class Shard:
    def __init__(self, folder: Path, is_common: bool = False) -> None:
        self.folder = folder
        with _engine():
            self._shard = q.EdgeShard.load(str(folder))
            if not self._shard.retrieve([_FIRST_POINT], False, False):
                self._shard.close()
                raise ValueError("its points are missing")
        # Known only where they are few: a search that may see them all needs no filter.
        self._spaces = None if is_common else set(self.counts("space", 2**31))

    @classmethod
    def create(cls, folder: Path, dimensions: int, is_common: bool) -> Self:
        folder.mkdir()
        check_room(folder)
        # A quarter of the size of floats and three times as fast to scan, for an error under 0.002 in a similarity.
        # Cold still uses the page cache, and spares each shard 32 MiB of empty pages.
        dense = q.EdgeVectorParams(
            dimensions, q.Distance.Dot, datatype=q.VectorStorageDatatype.Turbo8, memory=q.Memory.Cold
        )
        sparse = q.EdgeSparseVectorParams(modifier=q.Modifier.Idf)
        with _engine():
            shard = q.EdgeShard.create(
                str(folder), q.EdgeConfig({DENSE: dense}, {SPARSE: sparse}, max_search_threads=1)
            )
            shard.update(q.UpdateOperation.upsert_points([q.Point(_FIRST_POINT, {}, {})]))
            for field in ("group", "space"):
                shard.update(q.UpdateOperation.create_field_index(field, q.PayloadSchemaType.Keyword))
            shard.close()
        return cls(folder, is_common)

    def state(self) -> dict[str, Any]:
        with _engine():
            found = self._shard.retrieve([STATE_POINT], True, False)
        return dict(found[0].payload or {}) if found else {}

    def set_state(self, state: dict[str, Any]) -> None:
        self._update(q.UpdateOperation.upsert_points([q.Point(STATE_POINT, {}, state)]))

    def upsert(self, points: Sequence[Point]) -> None:
        rows = [q.Point(p.id, {DENSE: p.dense, SPARSE: _sparse(p.sparse)}, p.payload) for p in points]
        if self._spaces is not None:
            self._spaces.update(point.space for point in points)
        self._update(q.UpdateOperation.upsert_points(rows))

    def digests(self, ids: Sequence[int]) -> dict[int, str]:
        with _engine():
            found = self._shard.retrieve(list(ids), True, False)
        return {int(str(point.id)): point.payload["digest"] for point in found if point.payload}

    def delete(self, ids: Sequence[int]) -> None:
        self._update(q.UpdateOperation.delete_points(list(ids)))

    def delete_groups(self, groups: Collection[str]) -> None:
        self._update(q.UpdateOperation.delete_points_by_filter(_one_of("group", groups)))

    def nearest(self, spaces: Collection[str], vector: list[float], limit: int) -> list[Hit]:
        within = self._within(spaces)
        return self._hits(q.QueryRequest(limit, query=q.Query.Nearest(vector, using=DENSE), filter=within))

    def matching(self, spaces: Collection[str], terms: Terms, limit: int) -> list[Hit]:
        query, within = q.Query.Nearest(_sparse(terms), using=SPARSE), self._within(spaces)
        params = q.SearchParams(idf=q.IdfParams(within)) if within else None
        return self._hits(q.QueryRequest(limit, query=query, filter=within, params=params))

    def counts(self, field: str, limit: int) -> dict[str, int]:
        """The commonest values of `group` or `space`, each with its points."""
        with _engine():
            hits = self._shard.facet(q.FacetRequest(field, limit)).hits
        return {str(hit.value): hit.count for hit in hits if hit.count}

    def sample(self, dimensions: int) -> str:
        """A summary that changes if points or their vectors go missing."""
        with _engine():
            count = self._shard.count(q.CountRequest())
        hits = self._hits(q.QueryRequest(50, query=q.Query.Nearest([1.0] * dimensions, using=DENSE)))
        return f"{count} {[round(score, 3) for _, score in hits]}"

    def copy_to(self, other: "Shard", group: str | None, start: Any, count: int) -> Any:
        """Some points of a group, or of any. Returns where to go on, or None at the end."""
        within = _one_of("group", [group]) if group else None
        with _engine():
            found, following = self._shard.scroll(q.ScrollRequest(start, count, within, True, True))
        other._update(q.UpdateOperation.upsert_points([q.Point(p.id, p.vector or {}, p.payload) for p in found]))
        return following

    def flush(self) -> None:
        check_room(self.folder)
        with _engine():
            self._shard.flush()

    def close(self) -> None:
        with _engine():
            self._shard.close()

    def remove(self) -> None:
        self.close()
        shutil.rmtree(self.folder)

    def _within(self, spaces: Collection[str]) -> q.Filter | None:
        return None if self._spaces is not None and self._spaces.issubset(spaces) else _one_of("space", spaces)

    def _update(self, operation: q.UpdateOperation) -> None:
        check_room(self.folder)
        with _engine():
            self._shard.update(operation)

    def _hits(self, request: q.QueryRequest) -> list[Hit]:
        with _engine():
            return [(int(str(point.id)), point.score) for point in self._shard.query(request)]


@contextmanager
def _engine() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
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


def _one_of(field: str, values: Collection[str]) -> q.Filter:
    return q.Filter(must=[q.FieldCondition(field, match=q.MatchAny(list(values)))])
