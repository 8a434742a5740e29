"""A run of days."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo


@dataclass(frozen=True, slots=True)
class Period:
    first: date
    last: date
    # Where the text says it.
    span: tuple[int, int] = (0, 0)
    # "Yesterday" depends on when it was said; "May 2023" does not.
    relative: bool = True
    # "In June": the year is a guess.
    any_year: bool = False

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def bounds(self, zone: tzinfo) -> tuple[datetime, datetime]:
        """Its first moment, and the first one after it."""
        return datetime.combine(self.first, time(), zone), datetime.combine(self.last + timedelta(1), time(), zone)

    def __str__(self) -> str:
        if self.days == 1:
            return str(self.first)
        whole_months = self.first.day == (self.last + timedelta(1)).day == 1
        if whole_months and self.days <= 31:
            return f"{self.first:%Y-%m}"
        if whole_months and self.first.month == 1 and self.days in (365, 366):
            return str(self.first.year)
        return f"{self.first} to {self.last}"
