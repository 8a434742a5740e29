"""What one message had forgotten or withdrawn. It is undone as one act."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal


@dataclass(frozen=True, slots=True, kw_only=True)
class Removal:
    seq: int = 0
    id: str
    scope: str = ""
    # The message that asked. Where an agent did, in no stored turn, it is an id that names nothing.
    message: str
    status: Literal["removed", "undone"] = "removed"
    # By id, the status that each had.
    memories: dict[str, Any] = field(default_factory=dict)
    instructions: tuple[str, ...] = ()
    orders: tuple[str, ...] = ()
    # The messages whose turns are kept out of recall.
    messages: tuple[str, ...] = ()
    # The memories that were made of what else a removed one said.
    remainders: tuple[str, ...] = ()
    created_at: datetime
