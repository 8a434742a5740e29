"""Counting a user's past from the stored messages."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta, tzinfo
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
_MOST_READ = 2000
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
    since, until = earlier.bounds(zone)[0], end + _LOGGED_WITHIN
    # The database picks out an activity's few messages. With no activity every message would have to be read.
    if not activity:
        until = await tallies.time_after(session, owner, reach, end, until, _MOST_READ // 2)
    most = 2**62 if activity else _MOST_READ
    said = await tallies.said(session, owner, reach, since, until, leaving_out, beginnings, most)
    unread = Counter[date]()
    if len(said) == most:
        unread = await _unread(session, owner, reach, since, said, zone, leaving_out)
    found = await asyncio.to_thread(_occasions, said, activity, beginnings, zone)
    within = tuple(one for one in found if period.first <= one.day <= period.last)
    unread_within = tuple((day, count) for day, count in unread.items() if period.first <= day <= period.last)
    before = sum(earlier.first <= one.day <= earlier.last for one in found)
    before += sum(count for day, count in unread.items() if day <= earlier.last)
    runs = list(_runs(sorted({one.day for one in within} | {day for day, _ in unread_within})))
    return Tally(
        period=period,
        conversations=conversations,
        messages=messages,
        activity=activity.name if activity else "",
        occasions=within,
        before=0 if unread_within else before,
        longest_streak=max((length for _, length in runs), default=0),
        current_streak=runs[-1][1] if runs and (period.last - runs[-1][0]).days <= 1 else 0,
        unread=unread_within,
        unread_before=before if unread_within else 0,
    )


async def _unread(
    session: Session, owner: Owner, reach: Reach, since: datetime, read: Sequence[Said], zone: tzinfo, leaving_out: str
) -> Counter[date]:
    """By day, the user's messages from `since` to those that were read."""
    oldest = read[0].at
    first = max(since, await tallies.first_spoke_at(session, owner, reach) or since).astimezone(zone).date()
    last = oldest.astimezone(zone).date()
    days = [first + timedelta(number) for number in range((last - first).days + 2)]
    midnights = [datetime.combine(day, time(), zone) for day in days]
    # An import can give many messages one time.
    sent = await tallies.sent_by_day(session, owner, reach, midnights, oldest + timedelta.resolution, leaving_out)
    by_day = Counter({days[place]: count for place, count in sent.items()})
    return by_day - Counter({last: sum(one.microseconds == read[0].microseconds for one in read)})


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
        "times": len(tally.occasions) + sum(count for _, count in tally.unread),
        "times_in_the_period_before": tally.before + tally.unread_before,
        "dates": [str(day) for day in tally.days],
        "longest_streak": tally.longest_streak,
        "current_streak": tally.current_streak,
        "latest": [{"date": str(one.day), "text": one.text} for one in tally.occasions[-_MOST_ENTRIES:]],
    }
