"""Search over one user's messages and memories, by meaning and by keyword."""

import asyncio
import logging
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar, get_args

from gateway.domain.caller import Owner
from gateway.domain.errors import GatewayError
from gateway.domain.projects import Reach
from gateway.ids import owner_key
from gateway.index.embedder import Embedder
from gateway.index.qdrant_embedded import EmbeddedQdrant
from gateway.index.vector_store import DamagedIndexError, Point, Terms, VectorStore
from gateway.language.passages import MOST_PASSAGES
from gateway.language.text import digest
from gateway.models.encoder import Vector
from gateway.settings import Settings

log = logging.getLogger(__name__)
T = TypeVar("T")
Kind = Literal["message", "memory"]

INDEX_FOLDER = "index"
# Raise it when the points made from a row change: every index is then rebuilt.
_LAYOUT = 3
# An index that opens, and then fails, this many times is rebuilt.
_MOST_BREAKDOWNS = 3
_BM25_K, _BM25_B, _USUAL_LENGTH = 1.2, 0.6, 16


@dataclass(frozen=True, slots=True)
class Entry:
    """A row as the index sees it. With no passages, it is taken out."""

    owner: Owner
    reach: Reach
    kind: Kind
    seq: int
    passages: Sequence[Vector] = ()
    terms: Sequence[str] = ()


class Near(NamedTuple):
    """A row's nearest passage."""

    similarity: float
    passage: int


@dataclass(frozen=True, slots=True)
class Progress:
    """A step along the log, with the keys of the users whose data it erases."""

    cursor: int
    wholly: Sequence[str]
    in_whole_or_part: Sequence[str]


class Index:
    def __init__(self, settings: Settings, store_id: str, embedder: Embedder) -> None:
        self._settings, self._store_id, self._dimensions = settings, store_id, embedder.dimensions
        words = settings.stop_words
        self._stamp = digest(str(_LAYOUT), store_id, embedder.name, str(embedder.dimensions), words.en, words.pt)
        # For a server. The embedded engine holds the interpreter lock, so a thread would only add its own delay.
        self._thread = ThreadPoolExecutor(1, "index")
        self._opened: VectorStore | None = None
        # The last change in SQL's log that the index reflects.
        self.cursor = 0
        # The last change there was when the index was emptied.
        self._rebuilt_at = 0
        self._was_opened, self._breakdowns = False, 0

    @property
    def is_shared(self) -> bool:
        return bool(self._settings.index.url)

    @property
    def holds_erased(self) -> bool:
        return bool(self._opened and self._opened.holds_erased)

    @property
    def is_rebuilding(self) -> bool:
        return self.cursor < self._rebuilt_at

    @property
    def is_open(self) -> bool:
        return self._opened is not None

    @property
    def _store(self) -> VectorStore:
        if self._opened is None:
            raise GatewayError("the index is not open")
        return self._opened

    async def open(self, last_change: int) -> None:
        await self._call(lambda: self._open(last_change))

    async def read_cursor(self) -> int:
        """Other gateways move a shared index's cursor too."""
        if self.is_shared:
            await self._call(self._read_state)
        return self.cursor

    async def empty(self, last_change: int) -> None:
        await self._call(lambda: self._empty(self._store, last_change))

    async def nearest(
        self, owner: Owner, reach: Reach, kind: Kind, vector: Vector | None, limit: int
    ) -> dict[int, Near]:
        """By row number."""
        if vector is None:
            return {}
        hits = await self._call(lambda: self._store.nearest(*_visible(owner, reach, kind), vector, limit))
        return {point // (2 * MOST_PASSAGES): Near(score, point % MOST_PASSAGES) for point, score in reversed(hits)}

    async def matching(
        self, owner: Owner, reach: Reach, kind: Kind, terms: Mapping[str, float], limit: int
    ) -> dict[int, float]:
        """Keyword scores by row number."""
        if not (query := {_term_id(term): weight for term, weight in terms.items()}):
            return {}
        hits = await self._call(lambda: self._store.matching(*_visible(owner, reach, kind), query, limit))
        return {point // (2 * MOST_PASSAGES): score for point, score in hits}

    async def write(self, entries: Sequence[Entry], progress: Progress | None = None) -> None:
        def apply() -> None:
            store = self._store
            if progress and progress.wholly:
                store.delete_groups(_groups(progress.wholly))
            # A message's text changes only by being erased, which leaves no passages. A memory can lose its second.
            if single := [entry for entry in entries if entry.kind == "memory" and len(entry.passages) == 1]:
                store.delete([_point_id(entry, 1) for entry in single])
            if gone := [entry for entry in entries if not entry.passages]:
                store.delete([_point_id(entry, part) for entry in gone for part in range(MOST_PASSAGES)])
            if points := [point for entry in entries for point in _points(entry)]:
                store.upsert(points)
            if progress and progress.in_whole_or_part:
                store.purge(_groups(progress.in_whole_or_part))
            if progress:
                store.set_state({"stamp": self._stamp, "cursor": progress.cursor, "rebuilt_at": self._rebuilt_at})
                self.cursor = progress.cursor

        await self._call(apply)

    async def tidy(self) -> bool:
        return await self._call(lambda: self._store.tidy())

    async def flush(self) -> None:
        await self._call(lambda: self._store.flush())

    async def close(self) -> None:
        if self._opened:
            await self._call(self._opened.close)
        self._thread.shutdown()

    def _open(self, last_change: int) -> None:
        if self._opened:
            return
        store = self._connect()
        try:
            state = store.state()
            is_ours = state.get("stamp") == self._stamp
            # Only a start takes a shared index over, or two gateways would rebuild it in turn for ever.
            if state and not is_ours and self.is_shared and self._was_opened:
                raise GatewayError("another gateway rebuilt the index with other settings: restart this one with those")
            # A cursor beyond the log means that the database was put back to an earlier copy.
            if not is_ours or state["cursor"] > last_change or self._breakdowns >= _MOST_BREAKDOWNS:
                if last_change:
                    log.info("Rebuilding the index from the database, in the background.")
                self._empty(store, last_change)
            else:
                self.cursor, self._rebuilt_at = state["cursor"], state.get("rebuilt_at", 0)
        except BaseException:
            store.close()
            raise
        self._opened, self._was_opened = store, True

    def _empty(self, store: VectorStore, last_change: int) -> None:
        self.cursor, self._breakdowns, self._rebuilt_at = 0, 0, last_change
        try:
            store.reset(self._dimensions)
            store.set_state({"stamp": self._stamp, "cursor": 0, "rebuilt_at": last_change})
        except BaseException:
            self._opened = None
            store.close()
            raise

    def _read_state(self) -> None:
        state = self._store.state()
        if state.get("stamp") != self._stamp:
            raise DamagedIndexError("the index was removed or replaced")
        self.cursor, self._rebuilt_at = state["cursor"], state.get("rebuilt_at", 0)

    def _connect(self) -> VectorStore:
        if url := self._settings.index.url:
            from gateway.index.qdrant_server import QdrantServer

            return QdrantServer.at(url, self._settings.index.api_key, f"memory_gateway_{self._store_id}")
        return EmbeddedQdrant(self._settings.storage.directory / INDEX_FOLDER)

    async def _call(self, work: Callable[[], T]) -> T:
        def watched() -> T:
            try:
                return work()
            except DamagedIndexError:
                # The worker opens it again.
                if damaged := self._opened:
                    self._opened, self._breakdowns = None, self._breakdowns + (not self.is_shared)
                    damaged.close()
                raise

        return await asyncio.get_running_loop().run_in_executor(self._thread, watched) if self.is_shared else watched()


def _points(entry: Entry) -> list[Point]:
    group, space = digest(owner_key(entry.owner), entry.kind), _space(entry.owner, *entry.reach, entry.kind)
    return [
        Point(_point_id(entry, part), group, space, vector, {} if part else _bm25(entry.terms))
        for part, vector in enumerate(entry.passages)
    ]


def _groups(owner_keys: Sequence[str]) -> set[str]:
    return {digest(key, kind) for key in owner_keys for kind in get_args(Kind)}


def _point_id(entry: Entry, part: int) -> int:
    return (entry.seq * 2 + (entry.kind == "memory")) * MOST_PASSAGES + part


def _visible(owner: Owner, reach: Reach, kind: Kind) -> tuple[str, list[str]]:
    """The group, and the spaces in it."""
    spaces = [_space(owner, scope, project, kind) for scope in {"", reach.scope} for project in {"", reach.project}]
    return digest(owner_key(owner), kind), spaces


def _space(owner: Owner, scope: str, project: str, kind: Kind) -> str:
    return digest(*owner, scope, kind, *filter(None, [project]))


def _term_id(term: str) -> int:
    return zlib.crc32(term.encode())


def _bm25(terms: Sequence[str]) -> Terms:
    damping = _BM25_K * (1 - _BM25_B + _BM25_B * len(terms) / _USUAL_LENGTH)
    return {term: count * (_BM25_K + 1) / (count + damping) for term, count in Counter(map(_term_id, terms)).items()}
