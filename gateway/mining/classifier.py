"""What kind of thing a clause is: a linear model over its words, and another over its embedding.

`training/` holds the data, and the script that writes classifier.npz.
"""

import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from gateway.index.vector_store import Vector

WEIGHTS = Path(__file__).with_name("classifier.npz")
KEPT = ("identity", "fact", "event", "preference", "constraint", "goal", "decision", "priority", "state")
LABELS = (*KEPT, "instruction", "request", "chatter", "context", "unreal", "world")
# How much of the verdict is the embedding's, where there is one.
_MEANING_SHARE = 0.4


@dataclass(frozen=True, slots=True)
class Verdict:
    """A probability for each label."""

    of: dict[str, float]

    @property
    def worth_keeping(self) -> float:
        return sum(self.of[label] for label in KEPT)


def features(plain: str) -> set[str]:
    """From folded text. Case, accents, apostrophes and punctuation are no cue, since people leave them out."""
    words = re.findall(r"[^\W_]+|▒", re.sub(r"\d+", "0", re.sub("▒+", "▒", plain.replace("'", ""))))[:60]
    found = {*words, *(f"{a} {b}" for a, b in pairwise(["^", *words, "$"])), f"#{min(len(words), 16) // 2}"}
    found |= {f"^{' '.join(words[:length])}" for length in (2, 3)} | {f"<{word}" for word in words[:3]}
    # Endings tell person and tense where the subject is dropped.
    found |= {f"^-{word[-size:]}" for word in words[:2] for size in (1, 2, 3)}
    return found | {piece for word in words if len(word) > 4 for piece in (f"-{word[-3:]}", f"{word[:5]}-")}


class Classifier:
    def __init__(self, file: Path = WEIGHTS) -> None:
        with np.load(file) as saved:
            self.embedder = str(saved["embedder"])
            self._rows = {name: row for row, name in enumerate(saved["features"].tobytes().decode().split("\n"))}
            self._words, self._meaning = (saved[name].astype(np.float32) for name in ("words", "meaning"))

    def judge(self, plain: str, vector: Vector | None = None) -> Verdict:
        """Give a vector only if it is from `embedder`. The last row of each matrix is its bias."""
        rows = [self._rows[name] for name in features(plain) if name in self._rows]
        scores = self._words[rows].sum(axis=0) / max(1, len(rows)) ** 0.5 + self._words[-1]
        if vector is not None:
            scores = (1 - _MEANING_SHARE) * scores + _MEANING_SHARE * (vector @ self._meaning[:-1] + self._meaning[-1])
        odds = np.exp(scores - scores.max())
        return Verdict(dict(zip(LABELS, (odds / odds.sum()).tolist(), strict=True)))


@cache
def shipped_classifier() -> Classifier:
    return Classifier()
