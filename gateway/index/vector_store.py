"""What embedded Qdrant and a Qdrant server both do. These calls block."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from gateway.domain.errors import GatewayError
from gateway.models.encoder import Vector

# Term hash to weight.
Terms = dict[int, float]
Hit = tuple[int, float]

DENSE, SPARSE = "meaning", "words"
# The point whose payload holds the stamp and the cursor, so that they are as durable as the vectors.
STATE_POINT = 0


@dataclass(frozen=True, slots=True)
class Point:
    id: int
    # Hashes: of the user and the kind of row; and of those with the scope and the project.
    group: str
    space: str
    dense: Vector
    sparse: Terms


class DamagedIndexError(GatewayError):
    """The index has to be opened again, and perhaps rebuilt."""


class VectorStore(Protocol):
    """A store that keeps its own files can inherit `holds_erased`, `purge`, `tidy` and `flush`."""

    @property
    def holds_erased(self) -> bool:
        """Whether `tidy` has yet to carry out a `purge`."""
        return False

    def state(self) -> dict[str, Any]:
        """What `set_state` last saved; empty if there is no index."""

    def set_state(self, state: dict[str, Any]) -> None: ...

    def reset(self, dimensions: int) -> None:
        """Drop everything, and start an empty index."""

    def upsert(self, points: Sequence[Point]) -> None: ...

    def delete(self, ids: Sequence[int]) -> None: ...

    def delete_groups(self, groups: Collection[str]) -> None: ...

    def purge(self, groups: Collection[str]) -> None:
        """What was deleted of these must leave the disk too. Saved by the next `set_state`."""

    def nearest(self, group: str, spaces: Collection[str], vector: Vector, limit: int) -> list[Hit]: ...

    def matching(self, group: str, spaces: Collection[str], terms: Terms, limit: int) -> list[Hit]:
        """BM25, with each term's rarity counted within `spaces`, so that other users' text has no say."""

    def tidy(self) -> bool:
        """Do a moment's upkeep, if there is any to do."""
        return False

    def flush(self) -> None:
        """Write out what is held in memory."""

    def close(self) -> None: ...
