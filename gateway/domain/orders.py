"""Orders that wait for a turn, a time or a cue."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

OrderKind = Literal["turn", "time", "condition"]
# An order is also "due", but only ever for one request: that is worked out, and not stored.
OrderStatus = Literal["waiting", "done", "cancelled", "expired"]
# An order that could not be given on time is given late, up to here.
LATEST_TURNS, LATEST_TIME = 20, timedelta(days=7)


@dataclass(frozen=True, slots=True, kw_only=True)
class Trigger:
    kind: OrderKind
    # For "turn": turns from the order's own; then again after `every`, up to `lasts` turns from it if that is set.
    after: int = 0
    every: int = 0
    lasts: int = 0
    at: datetime | None = None
    # For "condition": the words of the condition, and whether it holds only for the next time.
    cue: str = ""
    once: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Order:
    seq: int = 0
    id: str
    scope: str = ""
    project: str = ""
    # In the user's words.
    text: str
    kind: OrderKind
    status: OrderStatus = "waiting"
    # Empty where it holds in any.
    conversation: str = ""
    # The message that gave it, and an earlier one that holds what it refers to.
    message: str = ""
    refers_to: str | None = None
    due_turn: int = 0
    every: int = 0
    last_turn: int = 0
    due_at: datetime | None = None
    cue: str = ""
    once: bool = False
    created_at: datetime
    updated_at: datetime

    def status_at(self, now: datetime) -> OrderStatus:
        overdue = self.status == "waiting" and self.due_at is not None and now > self.due_at + LATEST_TIME
        return "expired" if overdue else self.status


@dataclass(frozen=True, slots=True)
class ActiveOrder:
    """One that is due on this turn, or a conditional one in force."""

    order: Order
    referred_text: str = ""
