"""Times, however they are spelled, as long as they can mean only one thing."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"\d+(\.\d+)?")
# Hours from UTC. CST, IST and BST are left out: each names several zones.
_ZONES = {"EST": -5, "EDT": -4, "CDT": -5, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "JST": 9}
_ADVICE = "write it as YYYY-MM-DD or YYYY-MM-DDThh:mm:ssZ"


def read_time(value: object) -> datetime:
    """In UTC, which is also the zone of a time that names none. Raises ValueError."""
    at = value if isinstance(value, datetime) else _parsed(str(value).strip())
    if not 1900 <= at.year <= 9000:
        raise ValueError("the year must be from 1900 to 9000")
    return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)


def _parsed(text: str) -> datetime:
    # Eight digits are a date, such as 20240508.
    is_epoch = bool(_NUMBER.fullmatch(text)) and len(text) != 8
    with suppress(ValueError, ArithmeticError):
        if not is_epoch:
            return datetime.fromisoformat(text)
    try:
        readings = {_from_epoch(float(text))} if is_epoch else _readings(text)
    except (ValueError, ArithmeticError):
        raise ValueError(f"{text[:60]!r} is not a whole date in a known zone; {_ADVICE}") from None
    if len(readings) > 1:
        raise ValueError(f"{text!r} is ambiguous, since the day or the month may come first; {_ADVICE}")
    return readings.pop()


def _from_epoch(number: float) -> datetime:
    # Anything before 1973 is more likely a year or a spreadsheet's count of days.
    if number < 1e8:
        raise ValueError
    return _EPOCH + (timedelta(seconds=number) if number < 1e11 else timedelta(milliseconds=number))


def _readings(text: str) -> set[datetime]:
    if len(text) > 100 or not re.search(r"\d{4}", text):
        raise ValueError
    # JavaScript writes "GMT+0200 (its name)", and dateutil would turn that sign around.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)|\(.*\)$", "", " ".join(text.split()))
    orders = [False] if re.match(r"\d{4}", text) else [False, True]
    readings = set()
    for day_first in orders:
        # dateutil fills in what is missing from its default, so two defaults give a gap away.
        one, other = (
            parser.parse(text, default=datetime(2000 + n, n, n, tzinfo=UTC), dayfirst=day_first, tzinfos=_offset)
            for n in (1, 3)
        )
        if one != other:
            raise ValueError
        readings.add(one)
    return readings


def _offset(name: str | None, seconds: int | None) -> int:
    if seconds is not None or name is None:
        return seconds or 0
    if name not in _ZONES:
        raise ValueError
    return _ZONES[name] * 3600
