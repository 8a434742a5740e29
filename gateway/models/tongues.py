"""Whether a text is English: a linear model over runs of its bytes."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from gateway.language.remembering import remembered
from gateway.models.encoder import WEIGHTS, Tongue, Vector

BUCKETS = 2**16
_READ = 600
# Log-odds. A name or a typo must not make someone who writes English fetch another model.
_SURE = 1.0


def tongue_of(*texts: str) -> Tongue:
    return _tongue(" ".join(text[:_READ] for text in texts))


@remembered
def _tongue(text: str) -> Tongue:
    weights, found = _weights(), runs(text)
    return "multilingual" if weights[found].sum() / len(found) ** 0.5 + weights[-1] > _SURE else "english"


def runs(text: str) -> NDArray[np.int64]:
    """The bucket of each run of one to five bytes."""
    data = np.frombuffer(f" {' '.join(text.lower().split())} ".encode(errors="replace"), np.uint8).astype(np.int64)
    found = [data]
    for more in range(1, 5):
        found.append((found[-1][:-1] * 1_000_003 + data[more:] + more) % 2_147_483_647)
    return np.concatenate(found) % BUCKETS


@cache
def _weights() -> Vector:
    weights: Vector = np.load(WEIGHTS / "tongues.npy").astype(np.float32)
    return weights
