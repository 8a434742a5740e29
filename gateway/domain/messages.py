"""Stored conversations: trees of messages."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from gateway.domain.names import Name
from gateway.domain.prompts import Role, ToolCall

MessageKind = Literal["", "order", "list edit", "role play", "off the record", "replaced"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Conversation:
    seq: int = 0
    id: str
    scope: str = ""
    project: str = ""
    agent: str = ""
    title: str = ""
    summary: str = ""
    status: Literal["active", "deleted"] = "active"
    metadata: dict[str, Any] = field(default_factory=dict)
    # The last message of the branch that is in use.
    head: str | None = None
    created_at: datetime
    updated_at: datetime
    deleted_at: datetime | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    seq: int = 0
    id: str
    scope: str = ""
    project: str = ""
    conversation: str
    parent: str | None = None
    turn: int
    role: Role
    name: str = ""
    agent: str = ""
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    # Recognises this message when a client sends it back.
    fingerprint: str
    # Tells apart equal exchanges by what came before them.
    trail: str = ""
    # The tools and response format of the call that it came from.
    call_shape: str = ""
    # The provider's id for a reply, by which a later request may follow it.
    reply_id: str = ""
    # The zone that it was said in, for its "today"; empty for the configured one.
    timezone: str = ""
    # What mining found it to be. "order": no more than instructions and orders. "off the record": so is the next one.
    # "replaced": edited or regenerated away, or its instruction is gone; it is not quoted.
    kind: MessageKind = ""
    # Kept out of recall, because a memory that it states was deleted.
    hidden: bool = False
    mined: bool = False
    # As a memory's.
    sensitive: str | None = None
    names: tuple[Name, ...] = ()
    # It says something of the user's own, and does not only set a task.
    tells: bool = False
    # The product whose export it came from.
    origin: str = ""
    created_at: datetime

    @property
    def speaker(self) -> str:
        """Empty for a speaker with no name."""
        return self.name or (self.agent if self.role == "assistant" else "")


@dataclass(frozen=True, slots=True)
class Place:
    """Where a request's newest turn stands in the tree."""

    conversation: str
    turn: int
    # What the turn's human message follows.
    parent: str | None = None
    # The turn's human message, where it is stored already.
    human: Message | None = None
    # In a tool loop: the last stored step, and how many of the turn's steps that covers.
    resume_from: str | None = None
    steps_stored: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkingMemory:
    """The current values of the operator's template, for one conversation or, with none, for all of a user's."""

    seq: int = 0
    id: str
    scope: str = ""
    conversation: str = ""
    fields: dict[str, Any] = field(default_factory=dict)
    created_at: datetime
    updated_at: datetime
