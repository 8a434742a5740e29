"""A Qdrant server, through qdrant-client."""

import re
from collections.abc import Collection
from typing import Any, Self

from qdrant_client import AsyncQdrantClient
from qdrant_client import models as q

from gateway.domain.errors import GatewayError
from gateway.index.vector_store import DENSE, SPARSE, Hit, Ids, State, Terms, VectorStore, Write

# The first that can weigh a word by one user's texts alone (IdfCorpusParams).
_OLDEST = (1, 19)
# The point whose payload is the state, which is so as durable as the vectors.
_STATE_POINT = 0


class QdrantServer(VectorStore):
    """It cannot compare and write in one call, so whoever saves a state or resets it holds a lock in the database."""

    def __init__(self, client: AsyncQdrantClient, collection: str) -> None:
        self._client, self._name = client, collection
        self._exists = False

    @classmethod
    def at(cls, url: str, api_key: str | None, collection: str) -> Self:
        return cls(AsyncQdrantClient(url=url, api_key=api_key, timeout=10, check_compatibility=False), collection)

    async def look(self) -> tuple[State, bool]:
        # Asked at first, and again after a failure.
        exists, self._exists = self._exists, False
        if not exists:
            await self._check_version()
            if not await self._client.collection_exists(self._name):
                return {}, False
        self._exists = True
        try:
            found = await self._client.retrieve(self._name, [_STATE_POINT])
        except Exception:
            self._exists = False
            raise
        return found[0].payload or {} if found else {}, False

    async def reset(self, dimensions: int, state: State, after: str | None) -> None:
        if after is not None and not await self._is_at(after):
            return
        await self._client.delete_collection(self._name)
        await self._client.create_collection(
            self._name,
            vectors_config={DENSE: q.VectorParams(size=dimensions, distance=q.Distance.DOT)},
            sparse_vectors_config={SPARSE: q.SparseVectorParams(modifier=q.Modifier.IDF)},
            # No search is of all users, so there is a graph for each tenant and none for the whole.
            hnsw_config=q.HnswConfigDiff(m=0, payload_m=16),
        )
        # A tenant's points are stored side by side.
        tenant = q.KeywordIndexParams(type=q.KeywordIndexType.KEYWORD, is_tenant=True)
        await self._client.create_payload_index(self._name, "group", tenant)
        without_graphs = q.KeywordIndexParams(type=q.KeywordIndexType.KEYWORD, enable_hnsw=False)
        await self._client.create_payload_index(self._name, "space", without_graphs)
        await self._save(state)

    async def write(self, write: Write) -> None:
        if write.state and not await self._is_at(write.after):
            return
        if write.erased:
            await self._client.delete(self._name, q.FilterSelector(filter=q.Filter(must=[_any("group", write.erased)])))
        if write.deleted:
            await self._client.delete(self._name, q.PointIdsList(points=_flat(write.deleted)))
        if write.points:
            rows = [
                q.PointStruct(id=p.id, vector={DENSE: p.dense, SPARSE: _sparse(p.sparse)}, payload=p.payload)
                for p in write.points
            ]
            await self._client.upsert(self._name, rows)
        if write.state:
            await self._save(write.state)

    async def digests(self, ids: Ids) -> dict[int, str]:
        found = await self._client.retrieve(self._name, _flat(ids), with_payload=["digest"])
        return {int(point.id): point.payload["digest"] for point in found if point.payload}

    async def nearest(self, group: str, spaces: Collection[str], vector: list[float], limit: int) -> list[Hit]:
        return await self._hits(vector, DENSE, _within(group, spaces), limit, None)

    async def matching(self, group: str, spaces: Collection[str], terms: Terms, limit: int) -> list[Hit]:
        within = _within(group, spaces)
        params = q.SearchParams(idf=q.IdfCorpusParams(corpus=within))
        return await self._hits(_sparse(terms), SPARSE, within, limit, params)

    async def close(self) -> None:
        await self._client.close()

    async def _check_version(self) -> None:
        version = (await self._client.info()).version
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST:
            raise GatewayError(
                f"index.url: the Qdrant server is version {version}, and the gateway needs "
                f"{_OLDEST[0]}.{_OLDEST[1]} or later. Upgrade it, or unset index.url for the embedded index."
            )

    async def _is_at(self, step: str) -> bool:
        state, _ = await self.look()
        return bool(state.get("step", "") == step)

    async def _save(self, state: State) -> None:
        await self._client.upsert(self._name, [q.PointStruct(id=_STATE_POINT, vector={}, payload=state)])

    async def _hits(
        self, query: Any, using: str, within: q.Filter, limit: int, params: q.SearchParams | None
    ) -> list[Hit]:
        found = await self._client.query_points(
            self._name, query, using, query_filter=within, search_params=params, limit=limit, with_payload=False
        )
        return [(int(point.id), point.score) for point in found.points]


def _flat(ids: Ids) -> list[q.ExtendedPointId]:
    return [id for theirs in ids.values() for id in theirs]


def _sparse(terms: Terms) -> q.SparseVector:
    return q.SparseVector(indices=list(terms), values=list(terms.values()))


def _within(group: str, spaces: Collection[str]) -> q.Filter:
    return q.Filter(must=[q.FieldCondition(key="group", match=q.MatchValue(value=group)), _any("space", spaces)])


def _any(field: str, values: Collection[str]) -> q.FieldCondition:
    return q.FieldCondition(key=field, match=q.MatchAny(any=list(values)))
