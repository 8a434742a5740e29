"""Pinning a sentence's relative dates to the day on which it was said."""

import re
from datetime import date

from gateway.domain.periods import Period
from gateway.language.periods import names_a_day, periods
from gateway.language.remembering import remembered
from gateway.language.text import aligned, phrases

_AHEAD = phrases(
    r"will|\w+'ll|going to|gonna|plan(?:ning)?|i have an?|i've got an?|is|are|am|i'm|im|we're|start|starts|until|vou"
    r"|vai|vamos|tenho|sera|ficou para|estou|ate"
)
_HOW_LONG = re.compile(r"(?:\b(?:not|never|first|\w+ed)|n't)\b.* in \w+ (?:hour|day|week|month|year)s?$")
_NOTE = re.compile(r" \[[^\[\]]{1,40}: \d{4}[^\[\]]{0,120}\]$")
# A question about a date reads a hundred messages for theirs, and most name none.
_names_a_day = remembered(names_a_day)


def relative_periods(text: str, said_on: date) -> list[Period]:
    if not _names_a_day(text):
        return []
    found = periods(text, said_on, ahead := bool(_AHEAD.search(aligned(text))))
    # "Not in four years" and "ran it in two hours" tell how long, and not when.
    spans = [period for period in found if not ahead and _HOW_LONG.search(aligned(text[: period.span[1]]))]
    return [period for period in found if period.relative and not period.any_year and period not in spans]


def dated(text: str, said_on: date) -> str:
    """The sentence, whole, and then "[yesterday: 2024-02-09]"."""
    notes = [f"{text[slice(*period.span)].lower()}: {period}" for period in relative_periods(text, said_on)[:2]]
    return f"{text} [{'; '.join(notes)}]" if notes else text


def undated(text: str) -> str:
    return _NOTE.sub("", text) if text.endswith("]") else text
