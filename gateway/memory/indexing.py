"""Keeping the index in line with SQL, by following the log of changes."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from gateway.domain.caller import Owner
from gateway.index.embedder import Embedder
from gateway.index.index import Entry, Index
from gateway.language.dating import undated
from gateway.language.keywords import terms
from gateway.language.passages import passage_spans, searched
from gateway.settings.schema import StopWords
from gateway.storage import changes
from gateway.storage.database import Database
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES

_BATCH = 16


class Indexer:
    def __init__(self, database: Database, index: Index, embedder: Embedder, stop_words: StopWords) -> None:
        self._database, self._index, self._embedder, self._stop_words = database, index, embedder, stop_words
        # Held from reading a row to writing it out of turn, so that a later deletion cannot be overtaken.
        self._out_of_turn = asyncio.Lock()

    async def open(self) -> None:
        if not self._index.is_open:
            await self._index.open(await changes.last(self._database))

    async def follow(self, give_way: Callable[[], Awaitable[None]]) -> int:
        """Apply the next few changes, and return how many. `give_way` comes before each."""
        await self.open()
        batch = await changes.since(self._database, self._index.cursor, _BATCH)
        entries: dict[tuple[str, int], Entry] = {}
        for change in batch:
            if change.kind != "erasure":
                await give_way()
                entries[change.kind, change.subject] = await self._entry(change.owner, change.kind, change.subject)
        if batch:
            erased = [change.owner.user for change in batch if change.kind == "erasure"]
            async with self._out_of_turn:
                # An erasure takes its user's earlier changes out of the log, so the entries here came after it.
                for key in erased:
                    await self._index.erase(key)
                await self._index.write(list(entries.values()), cursor=batch[-1].seq)
        return len(batch)

    async def hurry(self, owner: Owner, rows: Sequence[tuple[changes.Kind, int]]) -> None:
        """Index these rows now, ahead of the log, for the user's very next request."""
        async with self._out_of_turn:
            await self._index.write([await self._entry(owner, kind, seq) for kind, seq in rows])

    async def _entry(self, owner: Owner, kind: changes.Kind, seq: int) -> Entry:
        if kind == "memory":
            memories = await MEMORIES.by_seq(self._database, owner, [seq])
            found = [(memory.scope, memory.text) for memory in memories if memory.status != "deleted"]
        else:
            messages = await MESSAGES.by_seq(self._database, owner, [seq])
            found = [(message.scope, message.content) for message in messages if message.content.strip()]
        if not found:
            return Entry(owner, "", kind, seq)
        scope, text = found[0]
        text = searched(text)
        passages = (
            [undated(text)] if kind == "memory" else [text[start:end].strip() for start, end in passage_spans(text)]
        )
        vectors = [await self._embedder.embed(passage, background=True) for passage in passages]
        return Entry(owner, scope, kind, seq, vectors, terms(text, self._stop_words))
