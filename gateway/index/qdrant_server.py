"""A Qdrant server, through qdrant-client."""

import re
from collections.abc import Collection, Sequence
from typing import Any, Self

from qdrant_client import QdrantClient
from qdrant_client import models as q

from gateway.domain.errors import GatewayError
from gateway.index.vector_store import DENSE, SPARSE, STATE_POINT, Hit, Point, Terms, VectorStore
from gateway.models.encoder import Vector

# The first that can weigh a word by one user's texts alone (IdfCorpusParams).
_OLDEST = (1, 19)


class QdrantServer(VectorStore):
    def __init__(self, client: QdrantClient, collection: str) -> None:
        self._client, self._name = client, collection

    @classmethod
    def at(cls, url: str, api_key: str | None, collection: str) -> Self:
        client = QdrantClient(url=url, api_key=api_key, timeout=10, check_compatibility=False)
        try:
            version = client.info().version
            if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST:
                raise GatewayError(
                    f"index.url: the Qdrant server is version {version}, and the gateway needs "
                    f"{_OLDEST[0]}.{_OLDEST[1]} or later. Upgrade it, or unset index.url for the embedded index."
                )
        except BaseException:
            client.close()
            raise
        return cls(client, collection)

    def state(self) -> dict[str, Any]:
        exists = self._client.collection_exists(self._name)
        found = self._client.retrieve(self._name, [STATE_POINT]) if exists else []
        return found[0].payload or {} if found else {}

    def set_state(self, state: dict[str, Any]) -> None:
        self._client.upsert(self._name, [q.PointStruct(id=STATE_POINT, vector={}, payload=state)])

    def reset(self, dimensions: int) -> None:
        self._client.delete_collection(self._name)
        self._client.create_collection(
            self._name,
            vectors_config={DENSE: q.VectorParams(size=dimensions, distance=q.Distance.DOT)},
            sparse_vectors_config={SPARSE: q.SparseVectorParams(modifier=q.Modifier.IDF)},
        )
        for field in ("group", "space"):
            self._client.create_payload_index(self._name, field, q.PayloadSchemaType.KEYWORD)

    def upsert(self, points: Sequence[Point]) -> None:
        rows = [
            q.PointStruct(
                id=p.id,
                vector={DENSE: p.dense.tolist(), SPARSE: _sparse(p.sparse)},
                payload={"group": p.group, "space": p.space},
            )
            for p in points
        ]
        self._client.upsert(self._name, rows)

    def delete(self, ids: Sequence[int]) -> None:
        self._client.delete(self._name, q.PointIdsList(points=list(ids)))

    def delete_groups(self, groups: Collection[str]) -> None:
        self._client.delete(self._name, q.FilterSelector(filter=_one_of("group", groups)))

    def nearest(self, group: str, spaces: Collection[str], vector: Vector, limit: int) -> list[Hit]:
        return self._hits(vector.tolist(), DENSE, spaces, limit, None)

    def matching(self, group: str, spaces: Collection[str], terms: Terms, limit: int) -> list[Hit]:
        params = q.SearchParams(idf=q.IdfCorpusParams(corpus=_one_of("space", spaces)))
        return self._hits(_sparse(terms), SPARSE, spaces, limit, params)

    def close(self) -> None:
        self._client.close()

    def _hits(
        self, query: Any, using: str, spaces: Collection[str], limit: int, params: q.SearchParams | None
    ) -> list[Hit]:
        within = _one_of("space", spaces)
        found = self._client.query_points(
            self._name, query, using, query_filter=within, search_params=params, limit=limit, with_payload=False
        )
        return [(int(point.id), point.score) for point in found.points]


def _sparse(terms: Terms) -> q.SparseVector:
    return q.SparseVector(indices=list(terms), values=list(terms.values()))


def _one_of(field: str, values: Collection[str]) -> q.Filter:
    return q.Filter(must=[q.FieldCondition(key=field, match=q.MatchAny(any=list(values)))])
