"""What an encoder gives for a text, and what all the local models share."""

import ctypes
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

Vector = NDArray[np.float32]
Tongue = Literal["english", "multilingual"]
# docs/model-card.md says what each file is, and `training/` makes them.
WEIGHTS = Path(__file__).with_name("weights")
# Time and memory grow with the square of it. A thousand characters of prose have fewer, and of a log far more.
MOST_TOKENS = 256


@dataclass(frozen=True, slots=True)
class Encoded:
    text: str
    # Of each token: its id, its place in the text, and its vectors from a middle layer and the last, side by side.
    ids: Sequence[int]
    spans: Sequence[tuple[int, int]]
    tokens: NDArray[np.float16]
    # Of the whole text, of length 1. Both encoders' vectors are in the English one's space.
    vector: Vector


class Encoder(Protocol):
    def encode(self, text: str) -> Encoded:
        """Blocks. One text at a time: in a quantised model, a batch's other texts change the result."""


def session(model: bytes | Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    made = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    # It keeps the file's bytes, 23 MB of the English encoder, only to start again on another device.
    made.disable_fallback()
    made._model_bytes = None
    return made


def give_back_memory() -> None:
    """Loading a model frees as much as it keeps, and glibc would hold that for the thread that did it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def cache_folder() -> Path:
    return Path(os.environ.get("FASTEMBED_CACHE_PATH") or user_cache_path("memory-gateway", appauthor=False) / "models")


def unit(vector: NDArray[Any]) -> Vector:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)
