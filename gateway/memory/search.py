"""The index's matches, as rows. SQL has the last word on what exists and who may see it."""

from dataclasses import dataclass
from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.recall import Candidate, Item
from gateway.index.index import Kind
from gateway.index.vectors import Vector
from gateway.memory.stores import Stores
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.storage.table import Table


@dataclass(frozen=True, slots=True)
class Query:
    # None if the embedder failed: keywords still work.
    vector: Vector | None
    terms: list[str]


async def find_memories(
    stores: Stores, owner: Owner, scope: str, query: Query, now: datetime, limit: int
) -> list[Candidate[Memory]]:
    found = await _find(stores, MEMORIES, "memory", owner, scope, query, limit)
    return [candidate for candidate in found if candidate.item.status_at(now) == "active"]


async def find_messages(stores: Stores, owner: Owner, scope: str, query: Query, limit: int) -> list[Candidate[Message]]:
    found = await _find(stores, MESSAGES, "message", owner, scope, query, limit)
    return [candidate for candidate in found if not candidate.item.hidden]


async def _find(
    stores: Stores, table: Table[Item], kind: Kind, owner: Owner, scope: str, query: Query, limit: int
) -> list[Candidate[Item]]:
    matches = await stores.index.search(owner, scope, kind, query.vector, query.terms, limit)
    rows = await table.by_seq(stores.database, owner, matches.similarity.keys() | matches.keyword.keys())
    return [
        Candidate(row, matches.similarity.get(row.seq, 0.0), matches.keyword.get(row.seq, 0.0))
        for row in rows
        if row.scope in ("", scope)
    ]
