"""Keeping the index in line with SQL, by following the log of changes."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext

import numpy as np

from gateway.domain.caller import Owner
from gateway.domain.errors import NotReadyError
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.projects import Reach
from gateway.index.embedder import Embedder
from gateway.index.index import Entry, Index, Progress
from gateway.language.keywords import terms
from gateway.language.passages import memory_passages, passage_spans, searched
from gateway.models.local import Purpose
from gateway.settings import Settings
from gateway.settings.schema import StopWords
from gateway.storage import changes, jobs
from gateway.storage.database import Database
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES

_BATCH = 16
# A flush stalls the process for a moment, and only shortens the next start; so it waits for a lull.
_FLUSH_AFTER = 500


class Indexer:
    def __init__(self, database: Database, index: Index, embedder: Embedder, stop_words: StopWords) -> None:
        self._database, self._index, self._embedder, self._stop_words = database, index, embedder, stop_words
        self._here, self._unflushed = asyncio.Lock(), 0

    async def open(self) -> None:
        if not self._index.is_open:
            async with self._writing():
                await self._index.open(await changes.last(self._database))

    async def start_again(self) -> None:
        await self.open()
        async with self._writing():
            await self._index.empty(await changes.last(self._database))

    async def keep_up(self, give_way: Callable[[], Awaitable[None]], lull: bool) -> int:
        """One step of following the log, or of upkeep. 0 if there was nothing to do."""
        applied = await self._follow(give_way)
        self._unflushed += applied
        if lull and not applied and self._unflushed >= _FLUSH_AFTER:
            await self._index.flush()
            self._unflushed = 0
        await give_way()
        return applied + await self._index.tidy()

    async def _follow(self, give_way: Callable[[], Awaitable[None]]) -> int:
        """Apply the next few changes, and return how many. `give_way` comes before each."""
        await self.open()
        async with self._among_gateways("index: follow", wait=False) as ours:
            cursor = await self._index.read_cursor()
            if not ours or not (batch := await changes.since(self._database, cursor, _BATCH)):
                return 0
            entries: dict[tuple[str, int], Entry] = {}
            for change in batch:
                if change.kind == "message" or change.kind == "memory":
                    await give_way()
                    entries[change.kind, change.subject] = await self._entry(
                        change.owner, change.kind, change.subject, "index"
                    )
            # An erasure takes its user's earlier changes out of the log, so the entries here came after it.
            erased = [change.owner.user for change in batch if change.kind == "erasure"]
            purged = [change.owner.user for change in batch if change.kind in ("erasure", "part erased")]
            async with self._writing():
                # Unless it was emptied meanwhile.
                if await self._index.read_cursor() == cursor:
                    await self._index.write(list(entries.values()), Progress(batch[-1].seq, erased, purged))
            return len(batch)

    async def hurry(self, owner: Owner, rows: Sequence[tuple[changes.Kind, int]]) -> None:
        """Index these rows now, ahead of the log, for the user's very next request."""
        # Held from reading a row to writing it, so that a later deletion cannot be overtaken.
        async with self._writing():
            await self._index.write([await self._entry(owner, kind, seq, "mining") for kind, seq in rows])

    @asynccontextmanager
    async def _writing(self) -> AsyncIterator[None]:
        async with self._here, self._among_gateways("index: write", wait=True):
            yield

    def _among_gateways(self, name: str, wait: bool) -> AbstractAsyncContextManager[bool]:
        return self._database.lock(name, wait) if self._index.is_shared else nullcontext(True)

    async def _entry(self, owner: Owner, kind: changes.Kind, seq: int, purpose: Purpose) -> Entry:
        rows: Sequence[Memory | Message]
        if kind == "memory":
            rows = [
                memory for memory in await MEMORIES.by_seq(self._database, owner, [seq]) if memory.status != "deleted"
            ]
        else:
            rows = [
                message for message in await MESSAGES.by_seq(self._database, owner, [seq]) if message.content.strip()
            ]
        if not rows:
            return Entry(owner, Reach(), kind, seq)
        row = rows[0]
        if isinstance(row, Memory):
            passages = [*memory_passages(row.text), *row.hints]
            text = " ".join((searched(row.text), *row.hints))
        else:
            text = searched(row.content)
            passages = [text[start:end].strip() for start, end in passage_spans(text)]
        try:
            vectors = [await self._embedder.embed(passage, purpose) for passage in passages]
        except NotReadyError:
            # Found by keyword for now, so that one language does not hold up the log for all.
            vectors = [np.zeros(self._embedder.dimensions, np.float32)]
            async with self._database.transaction(owner) as tx:
                await jobs.add(tx, owner, "embed", row)
        return Entry(owner, Reach.of(row), kind, seq, vectors, terms(text, self._stop_words))

    async def mine(self, job: jobs.Job, settings: Settings) -> None:
        """An `embed` job: once its encoder has come, log the row again."""
        memory = await MEMORIES.get(self._database, job.owner, job.subject)
        message = await MESSAGES.get(self._database, job.owner, job.subject)
        text = searched(memory.text if memory else message.content if message else "")
        for start, end in passage_spans(text):
            await self._embedder.embed(text[start:end], "index")
        async with self._database.transaction(job.owner) as tx:
            if await jobs.claim(tx, job) and (row := memory or message):
                await changes.log(tx, job.owner, "memory" if memory else "message", row)
