"""Plain statements of fact and preference, in the user's own words."""

import re

from gateway.domain.memories import Category
from gateway.language.secrets import REDACTED
from gateway.language.sentences import sentences
from gateway.language.text import folded

_NOT_THEIRS = re.compile(r"```.*?(?:```|\Z)|^>.*?$|\"[^\"]*\"", re.DOTALL | re.MULTILINE)
_KINDS: list[tuple[Category, re.Pattern[str]]] = [
    ("constraint", re.compile(r"i(?:'?m| am) (?:allergic|intolerant)|i (?:can't|cannot) eat")),
    (
        "preference",
        re.compile(r"i (?:really |don't |do not )?(?:like|love|prefer|hate|enjoy|dislike|avoid)\b|my favou?rite"),
    ),
    ("identity", re.compile(r"my name is|i (?:live|work|speak|come from)\b|i(?:'?m| am) (?:an?|from) ")),
    ("fact", re.compile(r"my (?:\w+ ){1,3}(?:is|are|has) |i (?:have an?|own|play|drive|keep|use|see|row|grow) ")),
]


def statements(text: str) -> list[tuple[str, Category]]:
    found: list[tuple[str, Category]] = []
    for sentence in sentences(_NOT_THEIRS.sub("\n", text[:20_000])):
        if len(sentence) <= 300 and not sentence.endswith(("?", ":")) and REDACTED not in sentence:
            found += [(sentence, kind) for kind, pattern in _KINDS if pattern.match(folded(sentence))][:1]
    return found
