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


@dataclass(frozen=True, slots=True)
class Addition:
    """What the gateway adds to a turn. `stable` outlives the turn; `per_turn` holds only for it."""

    stable: str = ""
    per_turn: str = ""
    # The ids of the memories, instructions and messages in it.
    shown: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Insertions:
    """Text to add to a request: after its system text, and after the messages at these positions."""

    system: str = ""
    after: Mapping[int, str] = field(default_factory=dict)
