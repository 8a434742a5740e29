"""The terms of a text, for keyword search."""

import re
from functools import lru_cache
from typing import Literal

from py_rust_stemmers import SnowballStemmer

from gateway.language.remembering import remembered
from gateway.language.text import CJK, folded, phrases, tokens
from gateway.settings.schema import StopWords

_WORD = re.compile(rf"(?P<cjk>(?:(?=\w)[{CJK}])+)|[^\W_{CJK}]+")
_ENGLISH = SnowballStemmer("english")
_PORTUGUESE = SnowballStemmer("portuguese")
_PORTUGUESE_LETTER = re.compile("[ãõçáéíóúâêô]")
_IN_PORTUGUESE = phrases(
    "o|os|e|um|uma|de|da|das|dos|em|na|numa?|para|pra|com|por|que|qual|quais|quem|quando|onde|como|nao|eu|meus?|minhas?"
    "|voce|sou|foi|tem|tenho|esta|sobre|mais|muito"
)
_IN_ENGLISH = phrases(
    "the|an|and|of|to|in|on|at|for|with|is|are|was|i|i'm|my|we|you|it|this|that|what|who|where|when|how|did|have"
)
_LONGEST_WORD, _SAMPLED = 40, 400
_ASCII_WORD = re.compile(rf"([a-z0-9]{{1,{_LONGEST_WORD}}})[a-z0-9]*")

Language = Literal["en", "pt", "cjk"]


def terms(text: str, stop_words: StopWords) -> list[str]:
    """Stems without accents; for scripts written without spaces, characters and their pairs."""
    english, portuguese = _stop_lists(stop_words.en, stop_words.pt)
    plain, found = folded(text), list[str]()
    words = _ASCII_WORD.findall(plain) if plain.isascii() else []
    for match in () if plain.isascii() else _WORD.finditer(plain):
        word = match.group()
        if match.lastgroup:
            found += [*word, *(word[at : at + 2] for at in range(len(word) - 1))]
        else:
            words.append(word[:_LONGEST_WORD])
    in_portuguese = sum(map(portuguese.__contains__, words)) > sum(map(english.__contains__, words))
    if not in_portuguese:
        return found + list(_ENGLISH.stem_words([word for word in words if word not in english]))
    for word in words:
        if word not in portuguese:
            # The English stem is always there, so a name matches whichever language surrounds it.
            found.append(_ENGLISH.stem_word(word))
            if (stem := _PORTUGUESE.stem_word(word)) != found[-1]:
                found.append(stem)
            # Without its accent, the stemmer no longer knows this plural.
            if word.endswith(("oes", "aes")):
                found.append(f"{word[:-3]}ao")
    return found


@remembered
def language(text: str) -> Language:
    """A guess from its script and its small words. English where nothing says otherwise."""
    text = text[:_SAMPLED]
    if tokens(text) > len(text) / 2:
        return "cjk"
    plain = folded(text)
    for_portuguese = len(_IN_PORTUGUESE.findall(plain)) + bool(_PORTUGUESE_LETTER.search(text))
    return "pt" if for_portuguese > len(_IN_ENGLISH.findall(plain)) else "en"


@lru_cache(maxsize=4)
def _stop_lists(english: str, portuguese: str) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(folded(english).split()), frozenset(folded(portuguese).split())


def stem(word: str) -> str:
    return str(_ENGLISH.stem_word(word))


def portuguese_stem(word: str) -> str:
    return str(_PORTUGUESE.stem_word(word))
