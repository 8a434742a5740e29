"""What the heads are given. Training calls the same functions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gateway.language.sentences import sentence_spans
from gateway.models.encoder import Encoded, Vector, unit

# Characters. A usual message is one chunk, so the vectors that its request's search made are read again for nothing.
_CHUNK, _LONGEST_CHUNK, _CONTEXT = 320, 900, 200
SHAPES = 7


class Token(NamedTuple):
    """Its place in the message. An encoder's own marks, and the assistant's words, have none."""

    start: int = 0
    end: int = 0


def chunks(text: str) -> list[tuple[int, int]]:
    """Whole sentences, a few at a time."""
    found: list[tuple[int, int]] = []
    for start, end in sentence_spans(text):
        if found and end - found[-1][0] <= _CHUNK:
            found[-1] = found[-1][0], end
        else:
            found.append((start, min(end, start + _LONGEST_CHUNK)))
    return found


def context(reply: str) -> str:
    """The last sentences of the assistant's words."""
    end = reply[-_CONTEXT:]
    starts = [start for start, _ in sentence_spans(end)]
    return (end[starts[1] :] if len(reply) > _CONTEXT and len(starts) > 1 else end).strip()


def reader_input(
    text: str, said: Sequence[tuple[int, Encoded]], before: Encoded | None
) -> tuple[NDArray[np.float16], list[Token]]:
    """A row for each token: its vectors, and what the encoder cannot see. `said` has each chunk after its start."""
    tokens = [Token()] * len(before.ids if before else ())
    shapes = [(True, *[False] * (SHAPES - 1))] * len(tokens)
    sentences, last, quoted = {start for start, _ in sentence_spans(text)}, 0, False
    for offset, chunk in said:
        for start, end in chunk.spans:
            word = text[offset + start : offset + end].lstrip()
            start, end = (offset + end - len(word), offset + end) if word else (0, 0)
            gap = text[last:start] if word else ""
            opens = bool(word) and not sentences.isdisjoint(range(last, start + 1))
            quoted ^= any(mark in word for mark in '"“”«»「」')
            shapes.append((False, opens, "\n" in gap, gap.count("\n") > 1, bool(gap), word[:1].isupper(), quoted))
            tokens.append(Token(start, end))
            last = max(last, end)
    vectors = np.vstack([one.tokens for one in (*filter(None, [before]), *(chunk for _, chunk in said))])
    return np.hstack([vectors, np.array(shapes, np.float16)]), tokens


def gist(rows: NDArray[np.float16]) -> Vector:
    """Of some tokens, in their encoder's own space."""
    return unit(rows[:, 384:768].mean(0, dtype=np.float32))


def comparer_input(one: Encoded, other: Encoded) -> NDArray[np.float16]:
    """A row for each token of `one`: its vectors, whether `other` has it too, and whether it is a name or a number."""
    theirs = set(other.ids)
    words = [one.text[start:end].lstrip() for start, end in one.spans]
    shapes = [(id in theirs, word[:1].isupper(), word[:1].isdigit()) for id, word in zip(one.ids, words, strict=True)]
    return np.hstack([one.tokens, np.array(shapes, np.float16)])
