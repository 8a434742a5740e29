"""What recall hands to the rewriter."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, TypeVar

from gateway.domain.memories import Instruction, Memory
from gateway.domain.messages import Message

Item = TypeVar("Item", Memory, Message)


@dataclass(frozen=True, slots=True)
class Candidate(Generic[Item]):
    """Something that a search found, with its raw signals."""

    item: Item
    similarity: float = 0.0
    keyword: float = 0.0


@dataclass(frozen=True, slots=True)
class Ranked(Generic[Item]):
    item: Item
    score: float
    parts: Mapping[str, float]
    # Why it is not offered; None if it is.
    dropped: str | None = None


@dataclass(slots=True)
class Recollection:
    """Filled in piece by piece, so that a request can go on with what is ready."""

    turn: int
    instructions: list[Instruction] = field(default_factory=list)
    memories: list[Ranked[Memory]] = field(default_factory=list)
    quotes: list[Ranked[Message]] = field(default_factory=list)
    recent: list[Message] = field(default_factory=list)
    previous_message_at: datetime | None = None
