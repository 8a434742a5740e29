"""Keeping the index in line with SQL, by following the log of changes."""

import asyncio
from collections.abc import Sequence

from gateway.domain.caller import Owner
from gateway.index.embedder import Embedder
from gateway.index.index import MOST_PASSAGES, Entry, Index
from gateway.language.keywords import terms
from gateway.language.sentences import sentences
from gateway.settings.schema import StopWords
from gateway.storage import changes
from gateway.storage.database import Database
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES

_BATCH = 32
# A long message is found by its best passage: one vector for all of it would blur its topics.
_PASSAGE_LENGTH = 240
_SEARCHED_LENGTH = 40_000


class Indexer:
    def __init__(self, database: Database, index: Index, embedder: Embedder, stop_words: StopWords) -> None:
        self._database, self._index, self._embedder, self._stop_words = database, index, embedder, stop_words
        # Held from reading a row to writing it out of turn, so that a later deletion cannot be overtaken.
        self._out_of_turn = asyncio.Lock()

    async def open(self) -> None:
        if not self._index.is_open:
            await self._index.open(await changes.last(self._database))

    async def follow(self) -> int:
        """Apply the next few changes, and return how many."""
        await self.open()
        batch = await changes.since(self._database, self._index.cursor, _BATCH)
        entries: dict[tuple[str, int], Entry] = {}
        for change in batch:
            if change.kind != "erasure":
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
            found = [(memory.scope, memory.text) for memory in memories if memory.status == "active"]
        else:
            messages = await MESSAGES.by_seq(self._database, owner, [seq])
            found = [(message.scope, message.content) for message in messages if message.content.strip()]
        if not found:
            return Entry(owner, "", kind, seq)
        scope, text = found[0]
        if len(text) > _SEARCHED_LENGTH:
            text = f"{text[: _SEARCHED_LENGTH // 2]}\n{text[-_SEARCHED_LENGTH // 2 :]}"
        passages = [text] if kind == "memory" else _passages(text)
        vectors = [await self._embedder.embed(passage, background=True) for passage in passages]
        return Entry(owner, scope, kind, seq, vectors, terms(text, self._stop_words))


def _passages(text: str) -> list[str]:
    if len(text) <= _PASSAGE_LENGTH:
        return [text]
    passages: list[str] = []
    for sentence in sentences(text):
        if passages and len(passages[-1]) + len(sentence) <= _PASSAGE_LENGTH:
            passages[-1] += f" {sentence}"
        else:
            passages.append(sentence)
    half = MOST_PASSAGES // 2
    return passages if len(passages) <= MOST_PASSAGES else passages[:half] + passages[-half:]
