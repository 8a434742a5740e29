"""What the model has in front of it already."""

from collections import Counter
from collections.abc import Iterable

from gateway.language.secrets import REDACTED
from gateway.language.text import one_line, storable, tokens

# A message of fewer tokens ("Yes.") can be inside any text by chance, and counts only if it is there whole.
_DISTINCTIVE = 3


class Held:
    def __init__(self, texts: Iterable[str]) -> None:
        self.times = Counter(plain(text) for text in texts)
        self._joined = "\n".join(self.times)

    def has_message(self, text: str) -> bool:
        return plain(text) in self.times or (tokens(text) >= _DISTINCTIVE and self.has_text(text))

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
            if not self._joined[at + len(piece) : at + len(piece) + 1].isalnum():
                break
            at = self._joined.find(piece, at + 1)
        return at >= 0


def plain(text: str) -> str:
    return one_line(storable(text)).casefold().rstrip(".!。")
