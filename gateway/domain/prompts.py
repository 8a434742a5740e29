"""A request and its reply, free of any wire format."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["system", "user", "assistant", "tool"]
_TOOLS = "(search_memory|remember|forget)"
# Clients join the server's name to a tool's, each in its own way. Codex's model calls tools from a script.
_IN_A_NAME, _IN_A_SCRIPT = (
    re.compile(rf"(?:^|[_./-]){_TOOLS}(?:$|_mcp_)"),
    re.compile(rf"tools\.mcp__\w{{1,64}}__{_TOOLS}\("),
)


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: str

    @property
    def memory_tools(self) -> list[str]:
        """Those of our own MCP server that it calls."""
        return _IN_A_NAME.findall(self.name) or _IN_A_SCRIPT.findall(self.arguments[:2000])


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
    # The provider's ids for a reply's items. In a request, those that are sent in the place of the items.
    item_ids: tuple[str, ...] = ()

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
    # The provider will store the reply, for later requests to name; and it goes on working if the client leaves.
    provider_stores: bool = False
    in_background: bool = False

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
