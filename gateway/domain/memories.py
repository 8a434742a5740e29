"""What is remembered about a user, and what the model is told to do."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from gateway.domain.names import Name

Category = Literal[
    "priority", "decision", "goal", "preference", "identity", "constraint", "fact", "event", "action", "insight"
]
Source = Literal["manual", "extracted_from_chat", "auto_summary", "standing_instruction"]
# Who put it in these words: the admin API, the user on their own page, an agent through MCP, or mining.
Author = Literal["operator", "user", "agent", "miner"]
Status = Literal["active", "superseded", "expired", "deleted"]
InstructionCategory = Literal["communication", "workflow", "decision", "security"]
# How a message relates to an item: it stated it, it drew on it or mentions it, or the item keeps it out of recall.
LinkKind = Literal["source", "use", "hides"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    seq: int = 0
    id: str
    scope: str = ""
    project: str = ""
    text: str
    category: Category = "fact"
    confidence: float = 1.0
    source: Source = "manual"
    author: Author = "operator"
    status: Status = "active"
    superseded_by: str | None = None
    uses: int = 0
    created_at: datetime
    # When it was last said.
    updated_at: datetime
    expires_at: datetime | None = None
    deleted_at: datetime | None = None
    # Who said it, where several people speak.
    speaker: str = ""
    # The kind of private matter that it gives away; empty for none, and None until it has been read for that.
    sensitive: str | None = None
    # It says who the user is, or what they must always reckon with.
    core: bool = False
    names: tuple[Name, ...] = ()
    # Where the mining model worded it: the user's own words. And the kinds of request on which it would matter.
    quote: str = ""
    hints: tuple[str, ...] = ()
    # What it said before it was corrected, oldest first.
    wordings: tuple[str, ...] = ()

    @property
    def from_chat(self) -> bool:
        """Chat can replace it and have it forgotten."""
        return self.author != "operator"

    @property
    def as_said(self) -> str:
        return self.quote or self.text

    def status_at(self, now: datetime) -> Status:
        lapsed = self.status == "active" and self.expires_at is not None and self.expires_at <= now
        return "expired" if lapsed else self.status


@dataclass(frozen=True, slots=True, kw_only=True)
class Instruction:
    seq: int = 0
    id: str
    scope: str = ""
    project: str = ""
    # Empty where it holds in every conversation.
    conversation: str = ""
    text: str
    category: InstructionCategory = "communication"
    priority: int = 5
    context_hints: tuple[str, ...] = ()
    enabled: bool = True
    # Mined from another product's chats, and off until someone accepts it.
    offered: bool = False
    source: Source = "manual"
    author: Author = "operator"
    status: Status = "active"
    created_at: datetime
    updated_at: datetime
    # When its topic last came up, for one with hints.
    used_at: datetime | None = None
    # For one conversation's or one project's: the general instructions that it stands in for there.
    overrides: tuple[str, ...] = ()

    @property
    def from_chat(self) -> bool:
        """The model is told that the user asked for it, and chat can withdraw it."""
        return self.author != "operator"
