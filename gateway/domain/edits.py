"""One change that the mining model made. What it had forgotten or withdrawn is a removal instead."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

Action = Literal["added", "reworded", "marked", "merged", "superseded", "dropped", "restored"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Edit:
    seq: int = 0
    id: str
    scope: str = ""
    # The human message, and the words in it that support the change.
    message: str
    quote: str
    action: Action
    # A memory or an instruction, and the values that its changed fields had.
    item: str
    earlier: dict[str, Any] = field(default_factory=dict)
    model: str = ""
    status: Literal["made", "undone"] = "made"
    created_at: datetime
