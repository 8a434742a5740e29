"""What the model has in front of it already."""

import re
from collections import Counter
from collections.abc import Iterable

from gateway.language.passages import searched
from gateway.language.pieces import piecewise
from gateway.language.secrets import REDACTED
from gateway.language.text import one_line, storable, tokens

# A message of fewer tokens ("Yes.") can be inside any text by chance, and counts only if it is there whole.
_DISTINCTIVE = 3
# Characters compared at each end of a very long message.
_END = 2000
_WORD_REST = re.compile(r"[^\W_]*")


class VisibleText:
    def __init__(self, texts: Iterable[str]) -> None:
        self.times = Counter(plain(text) for text in texts)
        self._joined = "\n".join(self.times)

    def has_message(self, text: str) -> bool:
        if len(searched(text)) < len(text):
            # A piece that is cut may end in a part of the mark.
            ends = (*text[:_END].rsplit("[", 1)[0].split(REDACTED), *text[-_END:].split("]", 1)[-1].split(REDACTED))
            return any(map(plain, ends)) and all(plain(piece) in self._joined for piece in ends)
        if (whole := plain(text)) not in self._joined and REDACTED not in text:
            return False
        return whole in self.times or (tokens(text) >= _DISTINCTIVE and self.has_text(text))

    def has_text(self, text: str) -> bool:
        return all(self._has_words(plain(piece)) for piece in text.split(REDACTED))

    def has_most_of(self, text: str) -> bool:
        """All but a few words at its start or its end, such as "By the way,"."""
        words = text.split()
        return any(
            self.has_text(" ".join(part))
            for cut in (1, 2, 3)
            if len(words) > cut + 1
            for part in (words[cut:], words[:-cut])
        )

    def _has_words(self, piece: str) -> bool:
        """Whole words: "I have 2" is not in "I have 25"."""
        at = self._joined.find(piece)
        while at >= 0 and piece[-1:].isascii() and piece[-1:].isalnum():
            rest = _WORD_REST.match(self._joined, at + len(piece))
            if not rest or rest.end() == rest.start():
                break
            # It can only end where this word does, or later.
            at = self._joined.find(piece, rest.end() - len(piece))
        return at >= 0


def plain(text: str) -> str:
    return piecewise(str.casefold, one_line(storable(text))).rstrip(".!。")
