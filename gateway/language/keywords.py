"""The words of a text, in any script: for keyword search, and for telling two statements apart."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

import regex
from py_rust_stemmers import SnowballStemmer

from gateway.language.numbers import DIGITS, in_digits
from gateway.language.remembering import remembered
from gateway.language.text import CJK, folded
from gateway.settings.schema import StopWords

_UNSPACED = rf"{CJK}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}"
# A vowel sign or a tone mark belongs to its letter.
_WORD = regex.compile(
    rf"(?V1)(?P<unspaced>[[\p{{L}}\p{{M}}]&&[{_UNSPACED}]]+)|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+"
)
_LETTER = regex.compile(r"\X")
# A word with the signs that belong to it: C++, C#, A-, 9:15.
_SIGNED = regex.compile(r"(?:[\p{L}\p{M}\p{N}]|(?<=\d)[:.,](?=\d))+(?:[+#]+|-(?!\w))?")
_ASCII_SIGNED = re.compile(r"[a-z0-9]+(?:(?<=\d)[:.,](?=\d)[a-z0-9]+)*(?:[+#]+|-(?!\w))?")
_CAPITALISED = regex.compile(r"(?<=[\w,] )\p{Lu}\p{L}+(?: \p{Lu}\p{L}+)*")
_ENGLISH = SnowballStemmer("english")
_PORTUGUESE = SnowballStemmer("portuguese")
_LONGEST_WORD = 40
_ASCII_WORD = re.compile(rf"([a-z0-9]{{1,{_LONGEST_WORD}}})[a-z0-9]*")


def terms(text: str, stop_words: StopWords) -> list[str]:
    """Stems without accents; for scripts written without spaces, pairs of letters, and single ideographs."""
    return _terms(text, *_stop_lists(stop_words.en, stop_words.pt))


def term_set(text: str, stop_words: StopWords) -> frozenset[str]:
    """For rows, since the same ones match request after request."""
    return frozenset(_term_reader(stop_words.en, stop_words.pt)(text))


@lru_cache(maxsize=4)
def _term_reader(english: str, portuguese: str) -> Callable[[str], tuple[str, ...]]:
    return remembered(lambda text: tuple(_terms(text, *_stop_lists(english, portuguese))))


def _terms(text: str, english: frozenset[str], portuguese: frozenset[str]) -> list[str]:
    words, found = _cut(folded(text))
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


def stems(text: str) -> list[str]:
    """Of all its words, whatever the settings."""
    words, found = _cut(folded(text))
    return found + list(_ENGLISH.stem_words(words))


def is_named(name: str, text: str) -> bool:
    return set(stems(name)) <= set(stems(text[:4000]))


def signed_words(text: str) -> list[str]:
    """Two texts with the same ones say the same."""
    plain = folded(text).replace("'", "")
    words = (_ASCII_SIGNED if plain.isascii() else _SIGNED).findall(plain)
    return list(map(DIGITS.get, words, words))


def particulars(text: str) -> set[str]:
    """Its names and numbers, as far as capitals, digits and signs show them."""
    found = (match for match in _SIGNED.finditer(text.replace("'", " ").replace("’", " ")))
    return {
        word
        for match in found
        if not (word := in_digits(folded(match[0]))).isalpha()
        or (match[0][0].isupper() and len(word) > 1 and text[: match.start()].rstrip()[-1:] not in ".!?→")
    }


def frame(text: str) -> str:
    """Without its numbers, and its names if it has few: German gives every noun a capital."""
    text = re.sub(r"\d+", "1", text)
    return _CAPITALISED.sub("X", text) if len(_CAPITALISED.findall(text)) <= 2 else text


def _cut(plain: str) -> tuple[list[str], list[str]]:
    """The words, and the pieces of what is written without spaces."""
    if plain.isascii():
        return _ASCII_WORD.findall(plain), []
    words, pieces = [], []
    for match in _WORD.finditer(plain):
        if match.lastgroup:
            letters = _LETTER.findall(match.group())
            pieces += [
                *(one for one in letters if "\u3400" <= one <= "\u9fff"),
                *map("".join, pairwise(letters)),
            ]
        else:
            words.append(match.group()[:_LONGEST_WORD])
    return words, pieces


@lru_cache(maxsize=4)
def _stop_lists(english: str, portuguese: str) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(folded(english).split()), frozenset(folded(portuguese).split())


def stem(word: str) -> str:
    return str(_ENGLISH.stem_word(word))


def portuguese_stem(word: str) -> str:
    return str(_PORTUGUESE.stem_word(word))
