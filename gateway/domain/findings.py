"""What mining finds in one message, before it is set against what is known."""

from dataclasses import dataclass, field
from datetime import datetime

from gateway.domain.memories import Category, InstructionCategory


@dataclass(frozen=True, slots=True)
class Finding:
    text: str
    category: Category
    confidence: float
    expires_at: datetime | None = None
    # A memory that the mining model says is no longer true.
    replaces: str | None = None
    # Further messages that it came from, such as the proposal that a user accepted.
    also_from: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Directive:
    """A standing instruction, as the user gave it."""

    text: str
    category: InstructionCategory
    priority: int


@dataclass(frozen=True, slots=True)
class Forgetting:
    """A request to forget: a topic, the previous message, or everything."""

    topic: str = ""
    previous: bool = False
    everything: bool = False


@dataclass(slots=True)
class Reading:
    findings: list[Finding] = field(default_factory=list)
    # What the user asked in so many words to have remembered.
    dictated: list[Finding] = field(default_factory=list)
    directives: list[Directive] = field(default_factory=list)
    forgettings: list[Forgetting] = field(default_factory=list)
