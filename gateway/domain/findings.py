"""What mining finds in one message, before it is set against what is known."""

from dataclasses import dataclass, field
from datetime import datetime

from gateway.domain.memories import Category, InstructionCategory
from gateway.domain.orders import Trigger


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
    this_chat: bool = False


@dataclass(frozen=True, slots=True)
class GivenOrder:
    text: str
    trigger: Trigger
    this_chat: bool
    # Its payload is in an earlier message.
    refers_back: bool


@dataclass(frozen=True, slots=True)
class Withdrawal:
    """A request to take back an instruction or an order. With no topic, the latest one."""

    topic: frozenset[str]
    everything: bool = False
    only_orders: bool = False
    # "Stop that" takes back only what asks for something, and "you may again" only what forbids.
    of_negative: bool | None = None
    # What it means if there is nothing to take back.
    otherwise: Directive | None = None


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
    orders: list[GivenOrder] = field(default_factory=list)
    withdrawals: list[Withdrawal] = field(default_factory=list)
    forgettings: list[Forgetting] = field(default_factory=list)


class Retraction(Withdrawal):
    """A bare "never mind", which takes back only what the message before it gave."""


class Amendment(Directive):
    """One like "Reply in Dutch instead", which stands only where there is an instruction for it to replace."""
