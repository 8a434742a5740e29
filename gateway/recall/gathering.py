"""Fetching the pieces of a recollection side by side. A piece that fails or is late is left out."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass, field
from datetime import datetime
from typing import get_args

from gateway.domain.caller import Caller
from gateway.domain.memories import Category
from gateway.domain.messages import Place
from gateway.domain.recall import Candidate, Recollection
from gateway.language.keywords import terms
from gateway.memory.search import Query, find_memories, find_messages
from gateway.memory.stores import Stores
from gateway.recall.ranking import ALWAYS_SHOWN, rank_memories, rank_messages, without_the_outshone
from gateway.settings import Settings
from gateway.storage import instructions, memories, messages


@dataclass(slots=True)
class Recall:
    stores: Stores
    settings: Settings
    caller: Caller
    text: str
    place: Place | None
    now: datetime
    deadline: float
    found: Recollection
    degraded: bool = field(default=False, init=False)

    async def run(self) -> None:
        await asyncio.gather(self._attempt("store", self._standing()), self._searched())

    async def _attempt(self, part: str, work: Awaitable[None], deadline: float | None = None) -> None:
        with self.stores.faults.guard(part) as attempt:
            async with asyncio.timeout_at(deadline or self.deadline):
                await work
        self.degraded |= attempt.failed

    async def _standing(self) -> None:
        database, owner, scope = self.stores.database, self.caller.owner, self.caller.scope
        words = set(terms(self.text[-1000:], self.settings.stop_words))
        self.found.instructions = [
            row
            for row in await instructions.in_force(database, owner, scope)
            if not row.context_hints or words & set(terms(" ".join(row.context_hints), self.settings.stop_words))
        ]
        if self.place:
            own = self.place.human.id if self.place.human else ""
            self.found.previous_message_at = await messages.last_spoke_at(database, owner, scope, own)
            branch = await messages.branch(database, owner, self.place.parent, self.settings.recall.recent_messages)
            self.found.recent = [message for message in branch if message.scope in ("", scope) and not message.hidden]

    async def _searched(self) -> None:
        stores, owner, scope, settings = self.stores, self.caller.owner, self.caller.scope, self.settings
        text, vector, candidates = self.text[-1000:], None, {}

        async def embed() -> None:
            nonlocal vector
            vector = await stores.embedder.embed(text) if text else None

        async def pinned() -> None:
            kinds = ALWAYS_SHOWN if settings.ranking.relevance else get_args(Category)
            for memory in await memories.current(stores.database, owner, scope, self.now, kinds, 200):
                candidates[memory.id] = Candidate(memory)

        async def search() -> None:
            query = Query(vector, terms(text, settings.stop_words))
            for candidate in await find_memories(stores, owner, scope, query, self.now, 50):
                candidates[candidate.item.id] = candidate
            quotes = await find_messages(stores, owner, scope, query, 60)
            self.found.quotes = rank_messages(quotes, settings.embedding.floor)

        await self._attempt("embedder", embed(), self.deadline - settings.recall.timeout / 3)
        await stores.backlog.wait_for(owner, settings.recall.timeout / 4)
        await self._attempt("store", pinned())
        await self._attempt("index", search())
        self.found.memories = rank_memories(
            list(candidates.values()), settings.ranking, settings.embedding.floor, self.now
        )
        parts = [entry.parts for entry in self.found.memories] + [entry.parts for entry in self.found.quotes]
        best = max(entry["relevance"] for entry in parts) if parts else 0
        self.found.quotes = without_the_outshone(self.found.quotes, best)
        if settings.ranking.relevance:
            self.found.memories = [
                entry if entry.item.category in ALWAYS_SHOWN else cut
                for entry, cut in zip(self.found.memories, without_the_outshone(self.found.memories, best), strict=True)
            ]
