"""Where sentences end."""

import re
from collections.abc import Iterator

ASKING = ("?", "？", "؟")
# Characters. Up to this, an answer says little without its question.
SHORT_ANSWER = 40
_END = re.compile(r"""(?<![.!?…])[.!?…]++["'”’)\]*]*+(?=\s)|[。！？।॥؟۔።։]++[」』”）]*+|\n""")
# A full stop after one of these, an initial or a list's number does not end a sentence.
_ABBREVIATION = re.compile(
    r"(?:(?<![\w.'’])(?:(?i:mrs?|ms|dra?|prof|profa|sra?|st|jr|vs|av|approx|incl|fig|mt|e\.g|i\.e)"
    r"|[A-HJ-Z](?:\.[A-Z])*)|^\s*\d{1,2})\.$"
)
_DOTTED = re.compile(r"(?:\b[ap]\.m|\betc|\bInc|\bLtd|\bNo|\.\.)\.$")
_LOWER_NEXT = re.compile(r"[ \t]+[a-z\d(]")


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end in _END.finditer(text):
        if end.group().startswith("."):
            tail = text[max(start, end.end() - 12) : end.end()]
            if _ABBREVIATION.search(tail) or (_DOTTED.search(tail) and _LOWER_NEXT.match(text, end.end())):
                continue
        if text[start : end.end()].strip():
            yield start, end.end()
        start = end.end()
    if text[start:].strip():
        yield start, len(text)


def sentences(text: str) -> list[str]:
    return [text[start:end].strip() for start, end in sentence_spans(text)]
