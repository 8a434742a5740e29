"""A user's own past, counted."""

from dataclasses import dataclass
from datetime import date

from gateway.domain.periods import Period


@dataclass(frozen=True, slots=True)
class Occasion:
    """Something that the user said, on the day that it tells of."""

    day: date
    text: str
    message: str
    # Whether `text` is all of that message.
    is_whole: bool


@dataclass(frozen=True, slots=True)
class Tally:
    period: Period
    conversations: int
    messages: int
    # The activity that was asked for, if any. With none, the occasions are all that the user said.
    activity: str
    occasions: tuple[Occasion, ...]
    # How many there were in as many days before the period.
    before: int
    longest_streak: int
    # Ending on the period's last day, or the day before it.
    current_streak: int
    # Of very many messages only the newest are read. The others are counted on the day when they were sent.
    unread: tuple[tuple[date, int], ...] = ()
    # What `before` leaves out. It is all of them once some of the period is unread, since no trend can then be told.
    unread_before: int = 0

    @property
    def days(self) -> list[date]:
        return sorted({occasion.day for occasion in self.occasions} | {day for day, _ in self.unread})
