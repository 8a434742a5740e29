"""Saying that something is over. English and Portuguese, folded."""

import re
from typing import Literal

from gateway.language.slots import is_so

# Selling a guitar ends having it and not playing it; leaving ends a job and not a laptop.
Ending = Literal["", "habit", "having", "job", "swap"]
_W = r"(?P<what>.+)"
_PATTERNS: list[tuple[Ending, str]] = [
    (
        "job",
        r"(?:laid off|fired|let go|made redundant|retired|resigned|pedi demissao|demitid[oa]|aposentei)"
        r"(?: (?:from|by|d[aoe]) (?P<what>.+)|(?= (?:last|this|yesterday|today|ontem|hoje)\b|$))",
    ),
    ("job", rf"(?:left|lost(?= my job)|sai d[aoe]|perdi(?= (?:o |meu )+emprego)) {_W}"),
    ("having", rf"(?:sold|got rid of|gave away|broke up with|cancell?ed|vendi|vendemos|cancelei|terminei com) {_W}"),
    (
        "swap",
        r"(?:(?:switched|changed|moved|migrated|upgraded)(?: over)? from|(?:mudei|mudamos|migramos) d[eoa]) "
        r"(?P<what>.+?) (?:to|para|pra)\b",
    ),
    ("swap", r"(?:traded(?: in)?|replaced|swapped|troquei|trocamos) (?P<what>.+?) (?:for|with|por|pel[oa])\b"),
    ("swap", rf"moved (?:out of|away from) {_W}"),
    (
        "habit",
        r"(?:no longer|used to|ja nao|parei de|deixei de|larguei|desisti d[aoe]|quit|stopped|(?:gave|given) up(?: on)?"
        rf"|dropped out of) {_W}",
    ),
    ("habit", r"not (?P<what>.+?) (?:anymore|any more|any longer)"),
    ("habit", r"nao (?P<what>.+ mais\b.*)"),
]
_ENDINGS = [(kind, re.compile(rf"\b{pattern}")) for kind, pattern in _PATTERNS]
REJECTED = re.compile(rf"(?:\b(?:instead of|em vez de)|, (?:not|nao)) {_W}")
_WHEN = re.compile(r"[,;]| (?:last|this|yesterday|today|because|after|for good|in \d+|\w+ \w+ ago|ontem|ha)\b")


def ending(predicate: str) -> tuple[Ending, str]:
    """Its kind, and the words for what is over."""
    for kind, pattern in _ENDINGS:
        if found := pattern.search(predicate):
            lead = predicate[: found.start()]
            # "I'm used to it" is no ending.
            accustomed = found.group().startswith("used") and re.search(r"\b(?:am|are|is|got|get) $", lead)
            if is_so(lead) and not accustomed and not re.search(r"\b(?:not|nao) $", lead):
                return kind, _WHEN.split(found["what"] or "job")[0]
    rejected = REJECTED.search(predicate)
    return ("swap", _WHEN.split(rejected["what"])[0]) if rejected else ("", "")
