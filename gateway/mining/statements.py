"""From a judged clause to a memory: its category, its confidence, its dates, and whom it is about."""

import re
from datetime import UTC, datetime, timedelta
from typing import cast

from gateway.domain.findings import Finding
from gateway.domain.memories import Category
from gateway.language.dating import dated, relative_periods
from gateway.language.text import aligned, one_line, phrases
from gateway.mining.classifier import KEPT, Verdict

LONGEST_MEMORY = 400
_STATE_LASTS, _PLAN_LINGERS = timedelta(days=3), timedelta(days=14)
_HEDGE = phrases("maybe|perhaps|probably|i think|i guess|might|not sure|talvez|acho que|provavelmente")
_PRONOUN = re.compile(r"(?:(?P<person>she|he|ela|ele)(?P<short>'s|s(?= ))?|her|his|they|it|it'?s|eles|elas)\b")
_SOMEONE = re.compile(
    r"\b(?:[Mm]y|[Oo]ur|[Mm]eu|[Mm]inha)(?: (?:best|little|big|old(?:er|est)|young(?:er|est)|new))? [\w-]+"
    r"(?:,? [A-ZÀ-Ý]\w+)?"
)


def finding(text: str, verdict: Verdict, said_at: datetime, confidence: float | None = None) -> Finding:
    """`said_at` is in the user's zone."""
    label = max(KEPT, key=verdict.of.__getitem__)
    # These two are shown on every request, so a doubt goes the other way.
    if label in ("constraint", "priority") and verdict.of[label] < (0.85 if label == "priority" else 0.6):
        label = max(("preference", "fact", "identity", "goal"), key=verdict.of.__getitem__)
    if confidence is None:
        confidence = min(0.95, 0.45 + verdict.worth_keeping / 2) * (0.75 if _HEDGE.search(aligned(text)) else 1)
    passing = label == "state" and verdict.of[label] > 0.5 * verdict.worth_keeping
    return dated_finding(text, "fact" if label == "state" else cast(Category, label), confidence, said_at, passing)


def dated_finding(
    text: str, category: Category, confidence: float, said_at: datetime, passing: bool = False
) -> Finding:
    text = one_line(text)
    named = relative_periods(text, said_at.date())
    ends = [period.bounds(said_at.tzinfo or UTC)[1] for period in named]
    expires_at = None
    if passing:
        expires_at = max([said_at + _STATE_LASTS, *ends])
    elif category == "event" and any(period.first > said_at.date() for period in named):
        expires_at = max(ends) + _PLAN_LINGERS
    if text.split(" ", 1)[0].islower():
        text = text[0].upper() + text[1:]
    return Finding(dated(text, said_at.date()), category, round(confidence, 2), expires_at)


def leans_back(plain: str) -> bool:
    """Whether it opens with a pronoun, and so makes no sense alone."""
    return bool(_PRONOUN.match(plain)) and not re.match(r"it(?:'?s| is| has| was)? .*\b(?:i|me|my)\b", plain)


def with_antecedent(text: str, before: str) -> str | None:
    """ "She can't eat shellfish." after "My cousin Ilse lives in Graz." is about my cousin Ilse."""
    pronoun, people = _PRONOUN.match(aligned(text)), _SOMEONE.findall(before)
    if pronoun and pronoun["person"] and len(people) == 1 and not people[0].endswith("'s"):
        verb = (
            (" has" if re.match(r" (?:got|been|had)\b", text[pronoun.end() :]) else " is") if pronoun["short"] else ""
        )
        return f"{people[0].replace(',', '')}{verb}{text[pronoun.end() :]}"
    return None
