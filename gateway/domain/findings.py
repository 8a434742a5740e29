"""What mining finds in one message, before it is set against what is known."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from gateway.domain.memories import Category, InstructionCategory
from gateway.domain.messages import Message, MessageKind
from gateway.domain.names import Name
from gateway.domain.orders import Trigger


@dataclass(frozen=True, slots=True, kw_only=True)
class _Said:
    # Said in a project, it is about the person and not the work.
    is_personal: bool = False

    def project_in(self, message: Message) -> str:
        return "" if self.is_personal else message.project


@dataclass(frozen=True, slots=True)
class Finding(_Said):
    text: str
    category: Category
    confidence: float
    expires_at: datetime | None = None
    # Further messages that it came from, such as the question that a user answered.
    also_from: tuple[str, ...] = ()
    sensitive: str = ""
    core: bool = False
    names: tuple[Name, ...] = ()
    # The chance that its wording tells of a change or a correction.
    changes: float = 0
    # The user asked in so many words to have it remembered.
    is_dictated: bool = False
    # As a memory's.
    quote: str = ""
    hints: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Directive(_Said):
    """A standing instruction, as the user gave it."""

    text: str
    category: InstructionCategory
    this_chat: bool = False


@dataclass(frozen=True, slots=True)
class GivenOrder(_Said):
    text: str
    trigger: Trigger
    this_chat: bool
    # Its payload is in an earlier message.
    refers_back: bool


@dataclass(frozen=True, slots=True)
class Retraction:
    """A request to forget facts, or to take back instructions and orders."""

    reach: Literal["described", "this message", "last message", "next message", "all facts", "all rules"]
    text: str = ""
    topic: str = ""
    # For what is described: the chance that it means a fact, and that it means a rule.
    of_facts: float = 0
    of_rules: float = 0
    # What it means if there is nothing to take back: "Stop using emoji."
    otherwise: Directive | None = None


@dataclass(frozen=True, slots=True)
class Reading:
    findings: Sequence[Finding] = ()
    directives: Sequence[Directive] = ()
    orders: Sequence[GivenOrder] = ()
    retractions: Sequence[Retraction] = ()
    kind: MessageKind = ""
