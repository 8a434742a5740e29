"""What the gateway adds to a request."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Addition:
    """What the gateway adds to a turn. `stable` outlives the turn; `per_turn` holds only for it."""

    stable: str = ""
    per_turn: str = ""
    # The ids of the memories, instructions and messages in it.
    shown: tuple[str, ...] = ()
    # The ids of what it says is no longer so.
    retracted: tuple[str, ...] = ()
    # As it was sent: new in the system text, and after the human message.
    in_system: str = ""
    in_message: str = ""
    # The turn on which the block that it adds to was built, and how many turns its request held.
    since_turn: int = 0
    turns_sent: int = 0


# Each turn's fingerprint and addition, from the one that built the block.
Run = tuple[tuple[str, Addition], ...]


@dataclass(frozen=True, slots=True)
class Sent:
    """All that was added to a conversation since its block was built."""

    system: str
    # By the request's turn.
    after: Mapping[int, str]
    text: str
    shown: frozenset[str]
    # 0 where all of it came before the first turn.
    since_turn: int
    # This very turn's, on a retry or in a tool loop.
    own: Addition | None
    run: Run
    # By id: memories that were shown and are no longer true; instructions and orders that no longer hold.
    outdated: Mapping[str, str] = field(default_factory=dict)
    withdrawn: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Insertions:
    """Text to add to a request: after its system text, and after the messages at these positions."""

    system: str = ""
    after: Mapping[int, str] = field(default_factory=dict)
