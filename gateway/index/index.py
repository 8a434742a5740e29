"""Search over one user's messages and memories, by meaning and by keyword."""

import logging
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from secrets import token_hex
from typing import Literal, NamedTuple, get_args

from gateway.domain.caller import Owner
from gateway.domain.errors import GatewayError
from gateway.domain.projects import Reach
from gateway.ids import owner_key
from gateway.index.embedded_store import InItsOwnProcess, InThisProcess
from gateway.index.embedder import Embedder
from gateway.index.position import Position
from gateway.index.vector_store import INDEX_FOLDER as INDEX_FOLDER
from gateway.index.vector_store import DamagedIndexError, Ids, Point, Terms, VectorStore, Write
from gateway.language.passages import MOST_PASSAGES
from gateway.language.text import digest
from gateway.models.encoder import Vector
from gateway.processes.channel import Address, UnreachableError
from gateway.settings import Settings

log = logging.getLogger(__name__)
Kind = Literal["message", "memory"]

# Raise it when the points made from a row change: every index is then rebuilt.
_LAYOUT = 4
# Seconds for which the position, as it was last read, is good enough for a search.
_KNOWN_FOR = 1.0
_BM25_K, _BM25_B, _USUAL_LENGTH = 1.2, 0.6, 16


class Row(NamedTuple):
    owner: Owner
    kind: Kind
    seq: int


@dataclass(frozen=True, slots=True)
class Passage:
    row: Row
    number: int
    reach: Reach
    digest: str
    vector: Vector
    # A row's first passage has the keywords of all of it.
    terms: Sequence[str] = ()


class Near(NamedTuple):
    """A row's nearest passage."""

    similarity: float
    passage: int


class Index:
    def __init__(self, settings: Settings, store_id: str, embedder: Embedder, at: Address | None = None) -> None:
        """`at` is the process that holds the embedded index, if this one does not."""
        words, self._dimensions = settings.stop_words, embedder.dimensions
        self._stamp = digest(str(_LAYOUT), store_id, embedder.name, str(embedder.dimensions), words.en, words.pt)
        self._store, self.is_shared = _store_for(settings, store_id, at), bool(settings.index.url)
        # These are as they were at the last `look`: other processes change the index too.
        self.position, self.holds_erased, self.is_open = Position(), False, False
        self._was_opened, self._looked_at = False, 0.0

    @property
    def is_rebuilding(self) -> bool:
        return self.position.is_rebuilding

    @property
    def is_known(self) -> bool:
        return self.is_open and time.monotonic() - self._looked_at < _KNOWN_FOR

    async def look(self) -> bool:
        """Read where it stands. False if it is missing, or was built with other settings."""
        await self._look()
        return self.is_open

    async def open(self, last_change: Callable[[], Awaitable[int]], settled: int) -> None:
        """Empty it, unless it is of these settings and this database."""
        step = await self._look()
        # Only a start takes a shared index over, or two gateways would rebuild it in turn for ever.
        if step and not self.is_open and self.is_shared and self._was_opened:
            raise GatewayError("another gateway rebuilt the index with other settings: restart this one with those")
        # A position beyond the log means that the database was put back to an earlier copy.
        if not self.is_open or self.position.seen > await last_change():
            if settled:
                log.info("Rebuilding the index from the database, in the background.")
            await self.empty(settled, step)
        self._was_opened = True

    async def empty(self, settled: int, after: str | None = None) -> None:
        """`after` is the step at which it was found wanting: another process may have emptied it since."""
        new = Position(self._stamp, token_hex(8), token_hex(8), 0, settled, int(time.time()), settled)
        with self._watched():
            await self._store.reset(self._dimensions, new.state, after)
        await self._look()

    async def nearest(
        self, owner: Owner, reach: Reach, kind: Kind, vector: Vector | None, limit: int
    ) -> dict[int, Near]:
        """By row number."""
        if vector is None:
            return {}
        await self._check_open()
        with self._watched():
            hits = await self._store.nearest(*_visible(owner, reach, kind), vector.tolist(), limit)
        return {point // (2 * MOST_PASSAGES): Near(score, point % MOST_PASSAGES) for point, score in reversed(hits)}

    async def matching(
        self, owner: Owner, reach: Reach, kind: Kind, terms: Mapping[str, float], limit: int
    ) -> dict[int, float]:
        """Keyword scores by row number."""
        if not (query := {_term_id(term): weight for term, weight in terms.items()}):
            return {}
        await self._check_open()
        with self._watched():
            hits = await self._store.matching(*_visible(owner, reach, kind), query, limit)
        return {point // (2 * MOST_PASSAGES): score for point, score in hits}

    async def held(self, rows: Collection[Row]) -> dict[Row, dict[int, str]]:
        """The digests of each row's passages that are in the index, by their numbers."""
        await self._check_open()
        numbers = range(MOST_PASSAGES)
        with self._watched():
            found = await self._store.digests(_ids((row, numbers) for row in rows))
        return {row: {n: found[id] for n in numbers if (id := _point_id(row, n)) in found} for row in rows}

    async def write(
        self, passages: Sequence[Passage], deleted: Mapping[Row, Sequence[int]], purged: Collection[str] = ()
    ) -> None:
        """`purged` has the keys of users of whom nothing deleted may stay on the disk."""
        points = [_point(passage) for passage in passages]
        with self._watched():
            await self._store.write(Write((), _ids(deleted.items()), points, _groups(purged)))

    async def advance(self, position: Position, erased: Collection[str], purged: Collection[str]) -> str:
        """Save a position that was made from the saved one, or do nothing. Returns the step that it would have."""
        state = replace(position, step=token_hex(8), saved=int(time.time())).state
        with self._watched():
            await self._store.write(Write(_groups(erased), purged=_groups(purged), state=state, after=position.step))
        await self._look()
        return str(state["step"])

    async def tidy(self, lull: bool) -> bool:
        with self._watched():
            did = await self._store.tidy(lull)
        if did:
            await self._look()
        return did

    async def flush(self) -> None:
        with self._watched():
            await self._store.flush()

    async def close(self) -> None:
        self.is_open = False
        await self._store.close()

    async def _look(self) -> str:
        """The step of the saved state, whoever's it is."""
        try:
            state, self.holds_erased = await self._store.look()
        except Exception:
            self.is_open = False
            raise
        self.is_open, self._looked_at = state.get("stamp") == self._stamp, time.monotonic()
        self.position = Position.of(state) if self.is_open else Position()
        return str(state.get("step", ""))

    async def _check_open(self) -> None:
        if not self.is_known and not await self.look():
            raise GatewayError("the index is not open")

    @contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            yield
        except (DamagedIndexError, UnreachableError):
            self.is_open = False
            raise


def _store_for(settings: Settings, store_id: str, at: Address | None) -> VectorStore:
    if url := settings.index.url:
        from gateway.index.qdrant_server import QdrantServer

        return QdrantServer.at(url, settings.index.api_key, f"memory_gateway_{store_id}")
    return InItsOwnProcess(at) if at else InThisProcess(settings.storage.directory / INDEX_FOLDER)


def _point(passage: Passage) -> Point:
    owner, kind, _ = row = passage.row
    group, space = _group(owner_key(owner), kind), _space(owner, *passage.reach, kind)
    id = _point_id(row, passage.number)
    return Point(id, group, space, passage.digest, passage.vector.tolist(), _bm25(passage.terms))


def _ids(passages: Iterable[tuple[Row, Sequence[int]]]) -> Ids:
    ids = defaultdict[str, list[int]](list)
    for row, numbers in passages:
        ids[_group(owner_key(row.owner), row.kind)] += [_point_id(row, number) for number in numbers]
    return ids


def _group(key: str, kind: Kind) -> str:
    # In sorted order a user's groups are neighbours, and so share a shard.
    return f"{digest(key)}-{kind}"


def _groups(owner_keys: Collection[str]) -> set[str]:
    return {_group(key, kind) for key in owner_keys for kind in get_args(Kind)}


def _point_id(row: Row, number: int) -> int:
    return (row.seq * 2 + (row.kind == "memory")) * MOST_PASSAGES + number


def _visible(owner: Owner, reach: Reach, kind: Kind) -> tuple[str, list[str]]:
    """The group, and the spaces in it."""
    spaces = [_space(owner, scope, project, kind) for scope in {"", reach.scope} for project in {"", reach.project}]
    return _group(owner_key(owner), kind), spaces


def _space(owner: Owner, scope: str, project: str, kind: Kind) -> str:
    return digest(*owner, scope, kind, *filter(None, [project]))


def _term_id(term: str) -> int:
    return zlib.crc32(term.encode())


def _bm25(terms: Sequence[str]) -> Terms:
    damping = _BM25_K * (1 - _BM25_B + _BM25_B * len(terms) / _USUAL_LENGTH)
    return {term: count * (_BM25_K + 1) / (count + damping) for term, count in Counter(map(_term_id, terms)).items()}
