"""The days that a text names, in English and Portuguese."""

import calendar
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from gateway.domain.periods import Period
from gateway.language.numbers import NUMBER, number
from gateway.language.text import aligned, phrases

_MONTH_NAMES = """january|jan|janeiro february|feb|fevereiro march|marco april|apr|abril may|maio june|jun|junho
    july|jul|julho august|aug|agosto september|sept|sep|setembro october|oct|outubro november|nov|novembro
    december|dec|dezembro"""
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES.split(), 1) for name in names.split("|")}
_DAY_NAMES = "monday|segunda tuesday|terca wednesday|quarta thursday|quinta friday|sexta saturday|sabado sunday|domingo"
WEEKDAYS = {name: n for n, names in enumerate(_DAY_NAMES.split()) for name in names.split("|")}
UNIT_DAYS = {"da": 1, "di": 1, "we": 7, "se": 7, "fo": 14, "qu": 15, "mo": 30, "me": 30, "ye": 365, "an": 365}

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|o)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS)})(?:[- ]feira)?"
_UNIT = r"(?P<unit>days?|dias?|weeks?|semanas?|fortnights?|quinzenas?|months?|mes|meses|years?|anos?)"
_COUNT = rf"(?P<count>{NUMBER})"
_WEEKEND = "(?:weekend|fi(?:m|nal) de semana)"
_UNIT_WORDS = (
    "day days dia dias week weeks semana semanas fortnight fortnights quinzena quinzenas month months mes meses"
)
_OTHER_WORDS = """
    day dias days weekend semana anteontem yesterday ontem tomorrow tmrw amanha today tonight morning afternoon evening
    hoje hj manha tarde noite last past ultimas"""
# A form is tried only on a text with one of its cues.
_CUES = {
    "year": set("0123456789"),
    "month": set(_MONTHS),
    "unit": {*_UNIT_WORDS.split(), "year", "years", "ano", "anos"},
    "weekday": set(WEEKDAYS),
    "": set(_OTHER_WORDS.split()),
}
_LETTERS = re.compile(r"[a-z]+|\d")
_SINCE = re.compile(r"(?:since|desde)(?: the| [oa])? $")
_UNTIL = re.compile(r",? ?(?:to|until|till|through|and|-|–|a|ate|e) (?:the )?")


def periods(text: str, today: date, ahead: bool = False) -> list[Period]:
    """In the order of the text. `ahead` reads a bare "on Friday" or "in June" as the coming one."""
    plain, found = aligned(text), list[Period]()
    for match, read in _matches(plain):
        if not any(match.start() < known.span[1] and known.span[0] < match.end() for known in found):
            with suppress(ValueError, OverflowError):
                found.append(replace(read(match, today, ahead), span=match.span()))
    joined: list[Period] = []
    for period in sorted(found, key=lambda period: period.span):
        start, end = period.span
        if joined and joined[-1].first <= period.first and _is_range(plain, joined[-1], period):
            joined[-1] = replace(joined[-1], last=period.last, span=(joined[-1].span[0], end))
        elif _SINCE.search(plain, max(0, start - 10), start) and period.first <= today:
            joined.append(replace(period, last=today, any_year=False))
        else:
            joined.append(period)
    return joined


def names_a_day(text: str) -> bool:
    return any(_matches(aligned(text)))


def _matches(plain: str) -> Iterator[tuple[re.Match[str], Callable[[re.Match[str], date, bool], Period]]]:
    words = set(_LETTERS.findall(plain))
    cued = {kind for kind, cues in _CUES.items() if not cues.isdisjoint(words)}
    return ((match, read) for pattern, read, kind in _FORMS if kind in cued for match in pattern.finditer(plain))


def _is_range(plain: str, opening: Period, closing: Period) -> bool:
    return bool(_UNTIL.fullmatch(plain, opening.span[1], closing.span[0]))


def _month(year: int, month: int) -> tuple[date, date]:
    year, month = year + (month - 1) // 12, (month - 1) % 12 + 1
    return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])


def _year(year: int) -> tuple[date, date]:
    return date(year, 1, 1), date(year, 12, 31)


def _day(day: date) -> Period:
    return Period(day, day)


def _unit_days(match: re.Match[str]) -> int:
    return UNIT_DAYS[match["unit"][:2]]


def _on_calendar(unit_days: int, today: date, steps: int) -> Period:
    """The day, week (from Monday), month or year that is `steps` from this one."""
    if unit_days == 365:
        return Period(*_year(today.year + steps))
    if unit_days == 30:
        return Period(*_month(today.year, today.month + steps))
    first = today + timedelta(steps * unit_days - (today.weekday() if unit_days == 7 else 0))
    return Period(first, first + timedelta(unit_days - 1))


def _dated(match: re.Match[str], today: date, ahead: bool) -> Period:
    parts = match.groupdict()
    if not parts.get("month"):
        return Period(*_year(int(parts["year"])), relative=False)
    month = _MONTHS.get(parts["month"]) or int(parts["month"])

    def in_year(year: int) -> tuple[date, date]:
        return (date(year, month, int(parts["day"])),) * 2 if parts.get("day") else _month(year, month)

    if parts.get("year"):
        return Period(*in_year(int(parts["year"])), relative=False)
    first, last = in_year(today.year)
    return Period(*in_year(today.year + (last < today if ahead else -(first > today))), any_year=True)


def _rolling(match: re.Match[str], today: date, ahead: bool) -> Period:
    days = max(1, number(match.groupdict().get("count") or "1") * _unit_days(match))
    return Period(today - timedelta(days - 1), today)


def _hours(match: re.Match[str], today: date, ahead: bool) -> Period:
    """Every day that those hours may touch."""
    return Period(today - timedelta(math.ceil(number(match["count"]) / 24)), today)


def _counted(sign: int) -> Callable[[re.Match[str], date, bool], Period]:
    def read(match: re.Match[str], today: date, ahead: bool) -> Period:
        steps, unit_days = sign * number(match["count"]), _unit_days(match)
        return _on_calendar(unit_days, today, steps) if unit_days >= 30 else _day(today + timedelta(steps * unit_days))

    return read


def _stepped(steps: int) -> Callable[[re.Match[str], date, bool], Period]:
    return lambda match, today, ahead: _on_calendar(_unit_days(match), today, steps)


def _shifted(days: int) -> Callable[[re.Match[str], date, bool], Period]:
    return lambda match, today, ahead: _day(today + timedelta(days))


def _weekday(direction: int) -> Callable[[re.Match[str], date, bool], Period]:
    def read(match: re.Match[str], today: date, ahead: bool) -> Period:
        name, sign = match.groupdict().get("weekday"), direction or (1 if ahead else -1)
        gap = sign * ((WEEKDAYS[name] if name else 5) - today.weekday()) % 7
        if not name and direction < 0 and today.weekday() == 6:
            gap += 7
        day = today + timedelta(sign * (gap or 7 * abs(direction)))
        return _day(day) if name else Period(day, day + timedelta(1))

    return read


def _kind(pattern: str) -> str:
    groups = {"month": _MONTH, "unit": _UNIT, "weekday": _WEEKDAY, "year": _YEAR}
    return next((kind for kind, group in groups.items() if group in pattern), "")


def _after(words: str) -> str:
    return "(?:" + "|".join(rf"(?<=\b{word} )" for word in words.split()) + ")"


_THIS = r"(?:this|(?:[nd]?es[st][ae]))"
# An earlier form wins where two overlap.
_FORMS: list[tuple[re.Pattern[str], Callable[[re.Match[str], date, bool], Period], str]] = [
    (phrases(pattern), read, _kind(pattern))
    for pattern, read in [
        (rf"{_YEAR}[-/](?P<month>0[1-9]|1[0-2])[-/](?P<day>\d\d)", _dated),
        (rf"{_DAY} (?:of |de )?{_MONTH}(?:,? ?(?:de |of )?{_YEAR})?", _dated),
        (rf"{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR})?", _dated),
        (rf"{_MONTH},? (?:of |de )?{_YEAR}", _dated),
        (r"day before yesterday|anteontem", _shifted(-2)),
        (r"day after tomorrow|depois de amanha", _shifted(2)),
        (r"yesterday|last night|ontem", _shifted(-1)),
        (r"tomorrow|tmrw|amanha", _shifted(1)),
        (rf"today|tonight|this (?:morning|afternoon|evening)|hoje|hj|{_THIS} (?:manha|tarde|noite)", _shifted(0)),
        (rf"(?:last|past|previous) {_WEEKEND}|{_WEEKEND} passado|ultimo {_WEEKEND}", _weekday(-1)),
        (rf"(?:next|proximo) {_WEEKEND}", _weekday(1)),
        (rf"(?:{_THIS}|over the|at the|no) {_WEEKEND}", _weekday(0)),
        (rf"(?:last|past|previous|ultim[oa]s) {_COUNT} {_UNIT}", _rolling),
        (rf"(?:last|past|ultimas) {_COUNT} ?(?:hours|horas|h)", _hours),
        (r"(?:last|past|recent) days|ultimos dias", lambda match, today, ahead: Period(today - timedelta(6), today)),
        (rf"(?:past|the last|ultim[oa]) {_UNIT}(?! of| d[eoa])", _rolling),
        (rf"{_COUNT} {_UNIT} (?:ago|back|atras)", _counted(-1)),
        (rf"(?:ha|faz) {_COUNT} {_UNIT}", _counted(-1)),
        (rf"(?:in|daqui a|dentro de) {_COUNT} {_UNIT}", _counted(1)),
        (rf"(?:last|previous) (?!day){_UNIT}(?! of)", _stepped(-1)),
        (rf"{_UNIT} passad[oa]", _stepped(-1)),
        (rf"(?:next|proxim[oa]) (?!day|dia){_UNIT}", _stepped(1)),
        (rf"{_UNIT} que vem", _stepped(1)),
        (rf"{_THIS} (?!day|dia){_UNIT}", _stepped(0)),
        (rf"(?:last|ultim[oa]) {_WEEKDAY}", _weekday(-1)),
        (rf"{_WEEKDAY} passad[oa]", _weekday(-1)),
        (rf"(?:next|proxim[oa]) {_WEEKDAY}", _weekday(1)),
        (rf"{_after('on this since until desde from to between and me')}{_WEEKDAY}", _weekday(0)),
        (rf"(?:n[ao]|{_THIS}|ate|para) {_WEEKDAY}(?= (?:[aeo]|de|que|com|eu)\b|[.,!?]|$)", _weekday(0)),
        (rf"{_after('in of em de during since last early late desde')}{_MONTH}", _dated),
        (rf"{_after('from to between and')}(?!may|marco|march){_MONTH}", _dated),
        (rf"{_after('in of em de during since summer winter')}{_YEAR}", _dated),
    ]
]
