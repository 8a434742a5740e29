"""The index's matches, as rows. SQL has the last word on what exists and who may see it."""

import asyncio
import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from gateway.domain.caller import Owner
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.projects import Reach
from gateway.domain.recall import Candidate, Item
from gateway.index.embedder import Embedder
from gateway.index.index import Index, Kind, Near
from gateway.language.passages import memory_passages
from gateway.memory.scanning import scan
from gateway.models.encoder import Vector
from gateway.models.mapping import need
from gateway.storage import messages
from gateway.storage.database import Database
from gateway.storage.memories import MEMORIES

# A memory can have been replaced this many times over, and still lead to today's.
_LONGEST_CHAIN = 8
# A cosine, and log-odds.
_HINT_NEARER, _HINT_LIKELIER = 0.13, 1.2


@dataclass(frozen=True, slots=True)
class Query:
    # None if the embedder failed: keywords still work. While it is on its way, they are searched first.
    vector: Vector | asyncio.Future[Vector | None] | None
    terms: Mapping[str, float]

    async def embedded(self) -> Vector | None:
        return await asyncio.shield(self.vector) if isinstance(self.vector, asyncio.Future) else self.vector


@dataclass(frozen=True, slots=True)
class Hits:
    """By row number: what has the query's keywords, what resembles it, and what it needs."""

    worded: Mapping[int, float]
    near: Mapping[int, Near]
    needed: Mapping[int, Near] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Search:
    database: Database
    index: Index
    embedder: Embedder

    async def memories(self, owner: Owner, reach: Reach, query: Query, limit: int) -> list[Candidate[Memory]]:
        return await self.memories_of(owner, reach, await self.memory_hits(owner, reach, query, limit, limit))

    async def messages(self, owner: Owner, reach: Reach, query: Query, limit: int) -> list[Candidate[Message]]:
        return await self.messages_of(owner, reach, await self.message_hits(owner, reach, query, limit), limit)

    async def memory_hits(self, owner: Owner, reach: Reach, query: Query, limit: int, by_keyword: int) -> Hits:
        return await self._hits(owner, reach, "memory", query, limit, by_keyword)

    async def message_hits(self, owner: Owner, reach: Reach, query: Query, limit: int) -> Hits:
        """Enough to choose `limit` from."""
        return await self._hits(owner, reach, "message", query, limit * 4 // 3, limit * 4 // 3)

    async def memories_of(self, owner: Owner, reach: Reach, hits: Hits) -> list[Candidate[Memory]]:
        """Whatever their status. What replaced a match is a match too: "I moved to Porto" says where I live."""
        rows = await MEMORIES.by_seq(self.database, owner, {*hits.worded, *hits.near, *hits.needed})
        found = {row.id: _candidate(row, hits) for row in sorted(rows, key=lambda row: row.seq not in hits.worded)}
        passed_on = list(found.values())
        for _ in range(_LONGEST_CHAIN):
            if not (replaced := [(old, old.item.superseded_by) for old in passed_on if old.item.superseded_by]):
                break
            missing = await MEMORIES.by_id(self.database, owner, {id for _, id in replaced} - found.keys())
            found |= {row.id: Candidate(row) for row in missing}
            passed_on = []
            for old, id in replaced:
                if (new := found.get(id)) and (heir := _inheriting(new, old)) != new:
                    found[id] = heir
                    passed_on.append(heir)
        return [candidate for candidate in found.values() if reach.sees(candidate.item)]

    async def messages_of(
        self, owner: Owner, reach: Reach, hits: Hits, limit: int, with_neighbours: int = 0, turns_around: int = 0
    ) -> list[Candidate[Message]]:
        """The best `limit` matches; the very best of them come with the messages around them."""
        dense = standings({seq: one.similarity for seq, one in hits.near.items()})
        sparse = standings(hits.worded, from_zero=True)
        best = sorted(dense.keys() | sparse.keys(), key=lambda seq: -dense.get(seq, 0) - sparse.get(seq, 0))[:limit]
        rows = await messages.around(
            self.database, owner, reach, best[:with_neighbours], turns_around, [*best, *hits.needed.keys() - best]
        )
        return [_candidate(row, hits) for row in rows]

    async def _hits(self, owner: Owner, reach: Reach, kind: Kind, query: Query, limit: int, by_keyword: int) -> Hits:
        async def nearest() -> dict[int, Near]:
            return await self.index.nearest(owner, reach, kind, await query.embedded(), limit)

        return Hits(*await asyncio.gather(self._matching(owner, reach, kind, query.terms, by_keyword), nearest()))

    async def _matching(
        self, owner: Owner, reach: Reach, kind: Kind, terms: Mapping[str, float], limit: int
    ) -> dict[int, float]:
        if self.index.is_rebuilding:
            return await scan(self.database, owner, reach, kind, terms, limit)
        return await self.index.matching(owner, reach, kind, terms, limit)


def standings(scores: Mapping[int, float], from_zero: bool = False) -> dict[int, float]:
    """Scores on one scale, from 0 for the weakest match to 1 for the best."""
    best = max(scores.values(), default=0)
    # Among a few matches, the weakest may be a good one.
    least = 0 if from_zero else min(*scores.values(), best - 0.15) if scores else 0
    return {seq: (score - least) / ((best - least) or 1) for seq, score in scores.items()}


def _inheriting(new: Candidate[Memory], old: Candidate[Memory]) -> Candidate[Memory]:
    return new._replace(
        similarity=max(old.similarity, new.similarity),
        keyword=max(old.keyword, new.keyword),
        need=max(old.need, new.need),
    )


def _candidate(row: Item, hits: Hits) -> Candidate[Item]:
    similarity, passage = hits.near.get(row.seq, (0.0, 0))
    nearness, odds = max(0, similarity - _HINT_NEARER * _is_private_hint(row, passage)), -math.inf
    if its := hits.needed.get(row.seq):
        odds = need(its.similarity) - _HINT_LIKELIER * _is_private_hint(row, its.passage)
        passage = passage if similarity else its.passage
    return Candidate(row, nearness, hits.worded.get(row.seq, 0.0), passage, odds)


def _is_private_hint(row: Item, passage: int) -> bool:
    """A hint is a request, so it is near any other by chance. That must not bring out a private matter."""
    if not (isinstance(row, Memory) and row.sensitive and row.hints):
        return False
    return passage >= len(memory_passages(row.text))
