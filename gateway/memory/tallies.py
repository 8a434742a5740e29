"""Counting a user's past from the stored messages."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta, tzinfo
from typing import Any

from gateway.domain.caller import Owner
from gateway.domain.periods import Period
from gateway.domain.projects import Reach
from gateway.domain.tallies import Occasion, Tally
from gateway.language.activities import Activity, is_statement, tells_of_doing
from gateway.language.dating import relative_periods
from gateway.language.markup import prose
from gateway.language.sentences import sentences
from gateway.language.text import aligned, one_line
from gateway.storage import tallies
from gateway.storage.database import Session
from gateway.storage.tallies import Said

# "I ran on Monday" may be said some days later.
_LOGGED_WITHIN = timedelta(days=14)
MOST_DAYS = 3660
_READ, _LONGEST_ENTRY = 3000, 300


async def tally(
    session: Session,
    owner: Owner,
    reach: Reach,
    period: Period,
    activity: Activity | None,
    zone: tzinfo,
    leaving_out: str = "",
) -> Tally:
    """`leaving_out` is the id of the message that asks."""
    start, end = period.bounds(zone)
    earlier = Period(period.first - timedelta(min(period.days, MOST_DAYS)), period.first - timedelta(1))
    conversations, messages = await tallies.counts(session, owner, reach, start, end, leaving_out)
    beginnings = activity.beginnings if activity else set()
    said = await tallies.said(
        session, owner, reach, earlier.bounds(zone)[0], end + _LOGGED_WITHIN, leaving_out, beginnings
    )
    found = await asyncio.to_thread(_occasions, said, activity, beginnings, zone)
    within = tuple(one for one in found if period.first <= one.day <= period.last)
    runs = list(_runs(sorted({one.day for one in within})))
    return Tally(
        period=period,
        conversations=conversations,
        messages=messages,
        activity=activity.name if activity else "",
        occasions=within,
        before=sum(earlier.first <= one.day <= earlier.last for one in found),
        longest_streak=max((length for _, length in runs), default=0),
        current_streak=runs[-1][1] if runs and (period.last - runs[-1][0]).days <= 1 else 0,
    )


def _occasions(said: Sequence[Said], activity: Activity | None, beginnings: set[str], zone: tzinfo) -> list[Occasion]:
    # The same words on the same day count once.
    found: dict[tuple[date, str], Occasion] = {}
    sieve = re.compile(rf"\b(?:{'|'.join(map(re.escape, beginnings))})" if activity else "")
    for one in (one for one in said if sieve.search(aligned(one.content))):
        for day, text in _told(one.content[:_READ], one.at.astimezone(zone).date(), activity):
            found.setdefault((day, text), Occasion(day, text, one.id, len(one.content) <= _LONGEST_ENTRY))
    return sorted(found.values(), key=lambda occasion: occasion.day)


def _told(content: str, said_on: date, activity: Activity | None) -> Iterator[tuple[date, str]]:
    if activity is None:
        parts = [sentence for sentence in sentences(content) if len(sentence) <= _LONGEST_ENTRY]
        stated = [sentence for sentence in parts if is_statement(sentence)] or parts
        if text := one_line(content) if len(content) <= _LONGEST_ENTRY else " ".join(stated[:1]):
            yield _days(text, said_on)[0], text
    elif activity.is_in(content):
        days: dict[date, str] = {}
        # "Morning run: 7 km" is a log entry, and no speaker's label.
        label, _, rest = content.partition(": ")
        for sentence in sentences(prose(f"{label} {rest}" if len(label) < 25 and activity.is_in(label) else content)):
            if len(sentence) <= 2 * _LONGEST_ENTRY and tells_of_doing(sentence, activity):
                for day in _days(sentence, said_on):
                    days.setdefault(day, one_line(content if len(content) <= _LONGEST_ENTRY else sentence))
        yield from days.items()


def _days(text: str, said_on: date) -> list[date]:
    named = [period for period in relative_periods(text, said_on) if period.first <= said_on and period.days <= 2]
    return sorted({day for period in named for day in _named_days(period, text)}) or [said_on]


def _named_days(period: Period, text: str) -> tuple[date, ...]:
    """ "Yesterday and today" is two days; "last weekend" is one occasion."""
    return (period.first, period.last) if re.search(" (?:and|e) ", text[slice(*period.span)]) else (period.first,)


def _runs(days: Sequence[date]) -> Iterator[tuple[date, int]]:
    """Each run of days in a row: its last day, and its length."""
    length = 0
    for at, day in enumerate(days):
        length += 1
        if at + 1 == len(days) or (days[at + 1] - day).days > 1:
            yield day, length
            length = 0


_MOST_ENTRIES = 50


def as_figures(tally: Tally) -> dict[str, Any]:
    return {
        "from": str(tally.period.first),
        "to": str(tally.period.last),
        "days": tally.period.days,
        "conversations": tally.conversations,
        "messages": tally.messages,
        "activity": tally.activity or None,
        "times": len(tally.occasions),
        "times_in_the_period_before": tally.before,
        "dates": [str(day) for day in tally.days],
        "longest_streak": tally.longest_streak,
        "current_streak": tally.current_streak,
        "latest": [{"date": str(one.day), "text": one.text} for one in tally.occasions[-_MOST_ENTRIES:]],
    }
