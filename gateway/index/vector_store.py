"""What embedded Qdrant and a Qdrant server both do. The index's own process imports this, so it needs no numpy."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from gateway.domain.errors import GatewayError

# Term hash to weight.
Terms = dict[int, float]
Hit = tuple[int, float]
# How far the index has followed the log. Its "step" is new at each saving.
State = dict[str, Any]
# By their group.
Ids = Mapping[str, Sequence[int]]

INDEX_FOLDER = "index"
DENSE, SPARSE = "meaning", "words"


@dataclass(frozen=True, slots=True)
class Point:
    id: int
    # Hashes: of the user and the kind of row; of those with the scope and the project; and of what was embedded.
    group: str
    space: str
    digest: str
    dense: list[float]
    sparse: Terms

    @property
    def payload(self) -> dict[str, str]:
        return {"group": self.group, "space": self.space, "digest": self.digest}


@dataclass(frozen=True, slots=True)
class Write:
    """Its parts are done in this order."""

    erased: Collection[str] = ()
    deleted: Ids = field(default_factory=dict)
    points: Sequence[Point] = ()
    # What was deleted of these groups, or erased, must leave the disk too.
    purged: Collection[str] = ()
    state: State | None = None
    # With a state, nothing is done unless the saved one is still at this step.
    after: str = ""


class DamagedIndexError(GatewayError):
    """The index has to be opened again, and perhaps rebuilt."""


class VectorStore(Protocol):
    async def look(self) -> tuple[State, bool]:
        """The state, empty if there is no index; and whether `tidy` has yet to carry out a purge."""

    async def reset(self, dimensions: int, state: State, after: str | None) -> None:
        """Start an empty index. Given a step, only if the saved state is still at it."""

    async def write(self, write: Write) -> None: ...

    async def digests(self, ids: Ids) -> dict[int, str]:
        """Of those that are there."""

    async def nearest(self, group: str, spaces: Collection[str], vector: list[float], limit: int) -> list[Hit]: ...

    async def matching(self, group: str, spaces: Collection[str], terms: Terms, limit: int) -> list[Hit]:
        """BM25, with each term's rarity counted within `spaces`, so that other users' text has no say."""

    async def tidy(self, lull: bool) -> bool:
        """Do a moment's upkeep, if there is any to do."""
        return False

    async def flush(self) -> None:
        """Write out what is held in memory."""

    async def close(self) -> None: ...
