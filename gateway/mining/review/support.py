"""Whether what the model wrote is borne out by what the user said."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from gateway.domain.readings import NOT_OWN, Part
from gateway.language.keywords import particulars, signed_words, stems, terms
from gateway.language.markup import MASK, masked
from gateway.language.text import CJK, aligned
from gateway.mining.review.stretch import Turn
from gateway.settings.schema import StopWords

# A model may change the white space and the marks between words without changing the quote.
_WORDS = re.compile(rf"[{CJK}]|[^\W{CJK}]+")
_IN_CJK = re.compile(f"[{CJK}]")
_LONGEST_QUOTE = 200


@dataclass(frozen=True, slots=True)
class Source:
    """The whole parts around a quote, which by itself can leave out a "not" or a "my sister"."""

    turn: Turn
    parts: Sequence[Part]
    start: int
    end: int

    @property
    def quote(self) -> str:
        return self.turn.text[self.start : self.end]

    @property
    def text(self) -> str:
        return self.turn.text[self.parts[0].start : self.parts[-1].end]

    def chance(self, *acts: str) -> float:
        return max(part.chance(*acts) for part in self.parts)

    @property
    def may_command(self) -> bool:
        """Words that give an instruction or delete something must be the user's own beyond doubt."""
        is_quoted = masked(self.turn.text)[self.start : self.end].count(MASK) > (self.end - self.start) / 2
        return self.chance(*NOT_OWN) < 0.3 and not is_quoted


def locate(quote: str, turns: Sequence[Turn]) -> Source | None:
    """In the last turn that has it."""
    if not (words := [one for one in _WORDS.findall(aligned(quote))[:_LONGEST_QUOTE] if one.isalnum()]):
        return None
    # Whole words: "men" is no quote from "women".
    edge = rf"[^\W{CJK}]"
    pattern = re.compile(rf"(?:(?<!{edge})|(?!{edge}))" + r"\W*".join(words) + rf"(?:(?!{edge})|(?<!{edge}))")
    for turn in reversed(turns):
        for found in pattern.finditer(aligned(turn.text)):
            parts = [part for part in turn.parts if part.start < found.end() and found.start() < part.end]
            # All of it in what the model was shown, with no paste in between.
            is_within = parts and parts[0].start <= found.start() and found.end() <= parts[-1].end
            if is_within and not any(turn.text[one.end : other.start].strip() for one, other in pairwise(parts)):
                return Source(turn, parts, *found.span())
    return None


def missing(text: str, source: str) -> set[str]:
    """The names and numbers of `text` that `source` lacks."""
    names = {word for word in particulars(text) if not _IN_CJK.search(word)}
    known = {*signed_words(_IN_CJK.sub(" ", source).replace("'", " ").replace("’", " "))}
    return (names | set(re.findall(r"\d+", text))) - known - set(re.findall(r"\d+", " ".join(known)))


def share_in(text: str, source: str, stop_words: StopWords) -> float:
    """Of the words of `text` that say something."""
    own = set(terms(text, stop_words))
    return len(own & {*stems(source), *terms(source, stop_words)}) / len(own) if own else 0
