"""What the local models make of a text. training/labels.md says what each label means."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

TELLING = ("fact", "inside", "answer", "state", "remember")
NOT_OWN = ("paste", "role", "hypo")
FORGETTING = ("forget", "forget-last", "forget-all", "offrecord")


class Mark(NamedTuple):
    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Part:
    """A sentence or a clause of a human message."""

    text: str
    start: int
    # The chance of each.
    acts: Mapping[str, float]
    categories: Mapping[str, float]
    rule_category: str
    # The kind of private matter that it gives away, if any.
    sensitive: str
    flags: Mapping[str, float]
    # For a request: the log-odds that its answer depends on who asks.
    personal: float
    # The words that say what to forget or take back.
    topic: str
    # Of people, pets and things; and the words for what they are to the user.
    names: tuple[Mark, ...]
    relations: tuple[Mark, ...]
    # Said in a project, it is about the person; or it tells something lasting of the work.
    is_personal: bool = False
    is_of_the_work: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def leans(self) -> bool:
        """Whether it may make no sense without what came before it. A few words too many cost little."""
        return self.flags["lean"] > 0.2

    @property
    def is_core(self) -> bool:
        return max(self.flags["core"], self.categories["identity"] - 0.5) > 0.3 and not self.sensitive

    @property
    def is_for_this_chat(self) -> bool:
        return self.flags["here"] > 0.5

    def chance(self, *acts: str) -> float:
        return sum(self.acts[act] for act in acts)


class Comparison(NamedTuple):
    """The log-odds that a later text says an earlier one again, makes it untrue, or is a request that means it."""

    repeats: float
    replaces: float
    refers: float
