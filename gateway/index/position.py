"""How far an index has followed the log of changes."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from gateway.index.vector_store import State


class Waiting(NamedTuple):
    """A user's entries that were seen in the log, and are not yet in the index."""

    after: int
    entries: int
    since: int


@dataclass(frozen=True, slots=True)
class Position:
    # Of the settings that it was built with; new at each emptying; and new at each saving.
    stamp: str = ""
    build: str = ""
    step: str = ""
    # A rebuild has come this far, of the entries that there were when it began.
    rebuilt: int = 0
    rebuilt_at: int = 0
    began: int = 0
    # All later entries up to this one are in the index, but for those of the users who wait, by their keys.
    seen: int = 0
    waiting: dict[str, Waiting] = field(default_factory=dict)
    # Who saved it, and when.
    follower: str = ""
    saved: int = 0

    @classmethod
    def of(cls, state: State) -> Self:
        return replace(cls(**state), waiting={key: Waiting(*its) for key, its in state["waiting"].items()})

    @property
    def state(self) -> State:
        plain = {name: getattr(self, name) for name in self.__slots__}
        return plain | {"waiting": {key: list(its) for key, its in self.waiting.items()}}

    @property
    def is_rebuilding(self) -> bool:
        return self.rebuilt < self.rebuilt_at

    @property
    def followed(self) -> int:
        """No entry up to this one is still to do, but for a rebuild's."""
        return min((its.after for its in self.waiting.values()), default=self.seen)

    def of_user(self, key: str) -> int:
        return self.waiting[key].after if key in self.waiting else self.seen
