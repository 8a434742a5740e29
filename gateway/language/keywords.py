"""The terms of a text, for keyword search."""

import re
from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

from gateway.language.text import CJK, folded
from gateway.settings.schema import StopWords

_WORD = re.compile(rf"(?P<cjk>(?:(?=\w)[{CJK}])+)|[^\W_{CJK}]+")
_ENGLISH = SnowballStemmer("english")
_PORTUGUESE = SnowballStemmer("portuguese")
_LONGEST_WORD = 40


def terms(text: str, stop_words: StopWords) -> list[str]:
    """Stems without accents; for scripts written without spaces, characters and their pairs."""
    english, portuguese = _stop_lists(stop_words)
    words: list[str] = []
    found: list[str] = []
    for match in _WORD.finditer(folded(text)):
        word = match.group()
        if match.lastgroup:
            found += [*word, *(word[at : at + 2] for at in range(len(word) - 1))]
        else:
            words.append(word[:_LONGEST_WORD])
    in_portuguese = sum(word in portuguese for word in words) > sum(word in english for word in words)
    for word in words:
        if word not in (portuguese if in_portuguese else english):
            # The English stem is always there, so a name matches whichever language surrounds it.
            found.append(_ENGLISH.stem_word(word))
            if in_portuguese and (stem := _PORTUGUESE.stem_word(word)) != found[-1]:
                found.append(stem)
    return found


@lru_cache(maxsize=4)
def _stop_lists(stop_words: StopWords) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(folded(stop_words.en).split()), frozenset(folded(stop_words.pt).split())


def stem(word: str) -> str:
    return str(_ENGLISH.stem_word(word))


def portuguese_stem(word: str) -> str:
    return str(_PORTUGUESE.stem_word(word))
