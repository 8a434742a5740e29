"""Making the index hold what SQL says of some rows.

Any number of processes do this at once, with no lock. So each reads its rows again after it has written, and puts
right what it wrote of one that has changed meanwhile.
"""

import asyncio
import math
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from gateway.domain.caller import Owner
from gateway.domain.errors import NotReadyError
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.projects import Reach
from gateway.ids import owner_key
from gateway.index.embedder import Embedder
from gateway.index.index import Index, Kind, Passage, Row
from gateway.language.keywords import terms
from gateway.language.passages import MOST_PASSAGES, memory_passages, passage_spans, searched
from gateway.language.text import digest
from gateway.models.local import LONGEST_TEXT, Purpose
from gateway.settings.schema import StopWords
from gateway.storage import jobs
from gateway.storage.database import Database
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES

# Characters that are embedded at a stretch: in one turn at the log, or of one row ahead of it.
_PIECE = LONGEST_TEXT


@dataclass(frozen=True)
class _Text:
    """What is indexed of a row. It is empty for one that is gone."""

    kind: Kind = "message"
    reach: Reach = Reach()  # noqa: RUF009
    body: str = ""
    hints: tuple[str, ...] = ()

    @cached_property
    def passages(self) -> list[str]:
        if self.kind == "memory":
            return [*memory_passages(self.body), *self.hints][:MOST_PASSAGES]
        return [self.body[start:end].strip() for start, end in passage_spans(self.body)] if self.body else []

    @cached_property
    def digest(self) -> str:
        return digest(*self.reach, self.body, *self.hints)

    def lacking(self, held: Mapping[int, str], only_first: bool) -> list[int]:
        starts = accumulate(map(len, self.passages), initial=0)
        wanted = [
            n for n, start in zip(range(len(self.passages)), starts, strict=False) if not only_first or start < _PIECE
        ]
        return [number for number in wanted if held.get(number) != self.digest]


class RowWriter:
    def __init__(self, database: Database, index: Index, embedder: Embedder, stop_words: StopWords) -> None:
        self._database, self._index, self._embedder, self._stop_words = database, index, embedder, stop_words
        self._writing: set[asyncio.Task[None]] = set()

    async def hurry(self, rows: Sequence[Row], most: float = math.inf) -> bool:
        """The keywords and first passages of the `most` first rows that lack them. Whether no other row does."""
        _, texts, held = await self._compare(rows)
        lacking = [(row, its) for row, text in texts.items() if (its := text.lacking(held[row], only_first=True))]
        passages = [
            await self._passage(row, texts[row], number, "mining")
            for place, (row, numbers) in enumerate(lacking)
            if place < most
            for number in numbers
        ]
        await self._write(texts, held, passages)
        return len(lacking) <= most

    async def work_on(self, rows: Sequence[Row], give_way: Callable[[], Awaitable[None]]) -> set[Row]:
        """A bounded piece of the work, in the rows' order. Returns those that are left unfinished."""
        # First, since a live turn's own jobs may be indexing these very rows.
        await give_way()
        stored, texts, held = await self._compare(rows)
        passages, unfinished, unready, left = list[Passage](), set[Row](), list[Row](), _PIECE
        for row, text in texts.items():
            for number in text.lacking(held[row], only_first=False):
                if left <= 0:
                    unfinished.add(row)
                    break
                await give_way()
                passages.append(await self._passage(row, text, number, "index"))
                left -= len(text.passages[number])
                if not passages[-1].digest:
                    unready.append(row)
                    break
        await self._write(texts, held, passages)
        for row in unready:
            async with self._database.transaction(row.owner) as tx:
                # Unless it was erased meanwhile.
                if await (MEMORIES if row.kind == "memory" else MESSAGES).get(tx, row.owner, stored[row].id):
                    await jobs.add(tx, row.owner, "embed", stored[row])
        return unfinished

    async def _compare(
        self, rows: Collection[Row]
    ) -> tuple[dict[Row, Memory | Message], dict[Row, _Text], dict[Row, dict[int, str]]]:
        held, stored = await self._index.held(rows) if rows else {}, await self._stored(rows)
        return stored, {row: _text_of(stored.get(row)) for row in rows}, held

    async def _stored(self, rows: Collection[Row]) -> dict[Row, Memory | Message]:
        wanted, stored = defaultdict[tuple[Owner, Kind], list[int]](list), dict[Row, Memory | Message]()
        for owner, kind, seq in rows:
            wanted[owner, kind].append(seq)
        for (owner, kind), numbers in wanted.items():
            found: Sequence[Memory | Message]
            found = await (MEMORIES if kind == "memory" else MESSAGES).by_seq(self._database, owner, numbers)
            stored |= {Row(owner, kind, one.seq): one for one in found}
        return stored

    async def _changed(self, texts: Mapping[Row, _Text], rows: Collection[Row]) -> set[Row]:
        stored = await self._stored(rows)
        return {row for row in rows if _text_of(stored.get(row)) != texts[row]}

    async def _passage(self, row: Row, text: _Text, number: int, purpose: Purpose) -> Passage:
        words = () if number else terms(" ".join((text.body, *text.hints)), self._stop_words)
        try:
            vector, made_of = await self._embedder.embed(text.passages[number], purpose), text.digest
        except NotReadyError:
            # Found by keyword for now, so that one language does not hold up the log for all.
            vector, made_of = np.zeros(self._embedder.dimensions, np.float32), ""
        return Passage(row, number, text.reach, made_of, vector, words)

    async def _write(
        self, texts: Mapping[Row, _Text], held: Mapping[Row, Mapping[int, str]], passages: list[Passage]
    ) -> None:
        # Embedding took time. What has changed since is logged again, and left to that entry.
        changed = await self._changed(texts, {passage.row for passage in passages})
        passages = [passage for passage in passages if passage.row not in changed]
        surplus = {row: its for row in texts if (its := [n for n in held[row] if n >= len(texts[row].passages)])}
        if passages or surplus:
            # A request that stops waiting must not leave a write unchecked.
            self._writing.add(task := asyncio.create_task(self._write_and_check(texts, passages, surplus)))
            task.add_done_callback(self._written)
            await asyncio.shield(task)

    def _written(self, task: asyncio.Task[None]) -> None:
        self._writing.discard(task)
        _ = task.cancelled() or task.exception()

    async def _write_and_check(
        self, texts: Mapping[Row, _Text], passages: list[Passage], surplus: Mapping[Row, Sequence[int]]
    ) -> None:
        await self._index.write(passages, surplus)
        if overtaken := await self._changed(texts, {*surplus, *(passage.row for passage in passages)}):
            # The log may have been followed past that change already, and the change may be an erasure.
            everything = dict.fromkeys(overtaken, range(MOST_PASSAGES))
            await self._index.write([], everything, {owner_key(row.owner) for row in overtaken})
            while overtaken:
                overtaken = await self.work_on(list(overtaken), lambda: asyncio.sleep(0))


def _text_of(row: Memory | Message | None) -> _Text:
    if isinstance(row, Memory) and row.status != "deleted":
        return _Text("memory", Reach.of(row), searched(row.text), tuple(row.hints))
    if isinstance(row, Message) and row.content.strip():
        return _Text("message", Reach.of(row), searched(row.content))
    return _Text()
