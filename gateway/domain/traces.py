"""What is kept of how one request was served."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Trace:
    """It names messages and memories by id, so that erasing them erases their text here too. Only `added` is a copy."""

    seq: int = 0
    id: str
    scope: str = ""
    conversation: str = ""
    # The human message, if it was stored.
    message: str = ""
    status: str
    # The HTTP status that the provider gave, or 0.
    provider_status: int = 0
    model: str
    tokens: int
    added_ms: float
    shown: tuple[str, ...] = ()
    created_at: datetime
    added: str = ""
    # JSON.
    detail: str = "{}"
