"""A request and its reply, free of any wire format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["system", "user", "assistant", "tool"]


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: str


@dataclass(frozen=True, slots=True)
class Utterance:
    """One message as it travels."""

    role: Role
    parts: tuple[str, ...] = ()
    name: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    has_media: bool = False
    # Its place in the request's list; None for what is not in that list.
    position: int | None = None
    # The provider's id for a reply, where a later request can name it.
    id: str = ""

    @property
    def text(self) -> str:
        return "\n".join(self.parts)


@dataclass(frozen=True, slots=True)
class Prompt:
    model: str
    messages: tuple[Utterance, ...]
    tools: tuple[str, ...] = ()
    # The name of the response format's schema, or its type; empty for free text.
    schema: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    # The size of the tools' definitions, and the most that the reply may take.
    tool_tokens: float = 0
    reply_tokens: int = 0
    # It has cache markers or reasoning, which hold only while what comes before them stays the same.
    binds_prefix: bool = False
    # The provider keeps the history: that of a named conversation, or up to the reply whose id is `follows`.
    provider_keeps: bool = False
    follows: str = ""

    @property
    def system_text(self) -> str:
        return "\n".join(message.text for message in self.messages if message.role == "system")


@dataclass(frozen=True, slots=True)
class Turn:
    """One human message, unwrapped, with all that answers it so far."""

    text: str
    name: str
    # Its place in Prompt.messages.
    position: int
    steps: tuple[Utterance, ...]
    # False where only the provider holds its human message.
    is_sent: bool = True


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


@dataclass(frozen=True, slots=True)
class Sent:
    """All that was added to a conversation since its block was built."""

    system: str
    # By the request's turn.
    after: Mapping[int, str]
    text: str
    shown: frozenset[str]
    since_turn: int
    # This very turn's, on a retry or in a tool loop.
    own: Addition | None
    # By id: memories that were shown and are no longer true; instructions and orders that no longer hold.
    outdated: Mapping[str, str] = field(default_factory=dict)
    withdrawn: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Insertions:
    """Text to add to a request: after its system text, and after the messages at these positions."""

    system: str = ""
    after: Mapping[int, str] = field(default_factory=dict)
