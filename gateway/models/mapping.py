"""Trained maps from one vector to another: a linear part, and one hidden layer beside it."""

from functools import cache
from typing import Literal

import numpy as np

from gateway.models.encoder import WEIGHTS, Vector, unit

# From the multilingual encoder's space to the English one's; from a request to the facts that it needs;
# from each encoder's own space to one in which texts on one matter lie together.
Mapping = Literal["bridge", "needs", "matters-english", "matters-multilingual"]


def need(cosine: float) -> float:
    """The log-odds that a request needs a fact, from the fact's cosine with the mapped request."""
    return 20 * (cosine - 0.25)


def mapped(name: Mapping, vector: Vector) -> Vector:
    linear, up, bias, down = _weights(name)
    return unit(linear @ vector + down @ np.maximum(0, up @ vector + bias))


@cache
def _weights(name: Mapping) -> list[Vector]:
    with np.load(WEIGHTS / f"{name}.npz") as saved:
        return [saved[part].astype(np.float32) for part in ("linear", "up", "bias", "down")]
