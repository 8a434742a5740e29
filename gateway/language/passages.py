"""The pieces of a message that are embedded one by one: a vector for all of it would blur its topics."""

import re

from gateway.language.dating import undated
from gateway.language.sentences import sentence_spans

MOST_PASSAGES = 32
# In a memory, between a question and its answer.
THEN = " → "
_WHOLE, _SHORTEST = 120, 30
# Of a longer text, only the two ends are searched.
_SEARCHED = 40_000
_ITEM = re.compile(r"(?:^[ *#]*|[.:!?] )(?:[^\W\d]+ )?(\d{1,2})[.):] ", re.MULTILINE)

Span = tuple[int, int]


def searched(text: str) -> str:
    return text if len(text) <= _SEARCHED else f"{text[: _SEARCHED // 2]}\n{text[-_SEARCHED // 2 :]}"


def is_numbered(text: str) -> bool:
    """Whether it holds a numbered list, which is of use only whole."""
    return {"1", "2", "3"} <= set(_ITEM.findall(text[:4000]))


def passage_spans(text: str) -> list[Span]:
    """Whole sentences: one each, or as many as it takes to cover a long text in MOST_PASSAGES."""
    if len(text) <= _WHOLE:
        return [(0, len(text))]
    shortest, spans = max(_SHORTEST, len(text) // (MOST_PASSAGES - 1) + 1), list[Span]()
    for start, end in sentence_spans(text):
        if spans and spans[-1][1] - spans[-1][0] < shortest:
            spans[-1] = spans[-1][0], end
        else:
            spans.append((start, end))
    return spans


def memory_passages(text: str) -> list[str]:
    """An answer is found by all that led to it, and by its own question alone."""
    text = undated(searched(text))
    steps = text.split(THEN)
    return [text, " ".join(steps[1:])] if len(steps) > 2 else [text]
