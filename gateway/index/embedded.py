"""Qdrant's engine, in this process."""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import qdrant_edge as q

from gateway.index.vectors import DENSE, SPARSE, STATE_POINT, Hit, Point, Terms, Vector

log = logging.getLogger(__name__)
# Written once, first of all. With its segments lost the engine still loads, and its log replays only the latest state.
_FIRST_POINT = 2**63


class EmbeddedQdrant:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._loaded: q.EdgeShard | None = None
        if directory.exists():
            try:
                self._loaded = q.EdgeShard.load(str(directory))
            except (KeyboardInterrupt, SystemExit):
                raise
            # A damaged file can make the engine panic, and a panic is no Exception.
            except BaseException as error:
                log.warning("The index cannot be read, and will be rebuilt: %s", error)

    @property
    def _shard(self) -> q.EdgeShard:
        if self._loaded is None:
            raise RuntimeError("the index is not open")
        return self._loaded

    def state(self) -> dict[str, Any]:
        found = self._loaded.retrieve([STATE_POINT, _FIRST_POINT], True, False) if self._loaded else []
        payloads = {point.id: point.payload for point in found}
        return dict(payloads.get(STATE_POINT) or {}) if _FIRST_POINT in payloads else {}

    def set_state(self, state: dict[str, Any]) -> None:
        self._shard.update(q.UpdateOperation.upsert_points([q.Point(STATE_POINT, {}, state)]))

    def reset(self, dimensions: int) -> None:
        self.close()
        shutil.rmtree(self._directory, ignore_errors=True)
        if self._directory.is_file():
            self._directory.unlink()
        # A mount point outlasts rmtree.
        self._directory.mkdir(parents=True, exist_ok=True)
        config = q.EdgeConfig(
            vectors={DENSE: q.EdgeVectorParams(dimensions, q.Distance.Dot)},
            sparse_vectors={SPARSE: q.EdgeSparseVectorParams(modifier=q.Modifier.Idf)},
            max_search_threads=1,
        )
        self._loaded = q.EdgeShard.create(str(self._directory), config)
        self._shard.update(q.UpdateOperation.upsert_points([q.Point(_FIRST_POINT, {}, {})]))
        for field in ("owner", "space"):
            self._shard.update(q.UpdateOperation.create_field_index(field, q.PayloadSchemaType.Keyword))

    def upsert(self, points: Sequence[Point]) -> None:
        rows = [
            q.Point(p.id, {DENSE: p.dense.tolist(), SPARSE: _sparse(p.sparse)}, {"owner": p.owner, "space": p.space})
            for p in points
        ]
        self._shard.update(q.UpdateOperation.upsert_points(rows))

    def delete(self, ids: Sequence[int]) -> None:
        self._shard.update(q.UpdateOperation.delete_points(list(ids)))

    def delete_owner(self, owner: str) -> None:
        self._shard.update(q.UpdateOperation.delete_points_by_filter(_one_of("owner", [owner])))

    def nearest(self, spaces: Sequence[str], vector: Vector, limit: int) -> list[Hit]:
        query = q.Query.Nearest(vector.tolist(), using=DENSE)
        return self._hits(q.QueryRequest(limit, query=query, filter=_one_of("space", spaces)))

    def matching(self, spaces: Sequence[str], terms: Terms, limit: int) -> list[Hit]:
        query, within = q.Query.Nearest(_sparse(terms), using=SPARSE), _one_of("space", spaces)
        params = q.SearchParams(idf=q.IdfParams(within))
        return self._hits(q.QueryRequest(limit, query=query, filter=within, params=params))

    def flush(self) -> None:
        self._shard.flush()

    def close(self) -> None:
        if self._loaded:
            self._loaded.close()
            self._loaded = None

    def _hits(self, request: q.QueryRequest) -> list[Hit]:
        return [(int(str(point.id)), point.score) for point in self._shard.query(request)]


def _sparse(terms: Terms) -> q.SparseVector:
    return q.SparseVector(list(terms), list(terms.values()))


def _one_of(field: str, values: Sequence[str]) -> q.Filter:
    return q.Filter(must=[q.FieldCondition(field, match=q.MatchAny(list(values)))])
