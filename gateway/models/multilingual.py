"""The encoder for every other language. It is fetched and loaded only when such a text first comes."""

from pathlib import Path

import numpy as np

from gateway.models.encoder import MOST_TOKENS, Encoded, cache_folder, session, unit
from gateway.models.mapping import mapped

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
GRAPH, TABLE, SCALES, PIECES = "encoder.onnx", "tokens.npy", "scales.npy", "sentencepiece.bpe.model"
_START, _END, _UNKNOWN = 0, 2, 3


def folder() -> Path:
    """It exists only once it is whole."""
    return cache_folder() / "multilingual-MiniLM-L12-1"


class MultilingualEncoder:
    def __init__(self) -> None:
        from sentencepiece import SentencePieceProcessor

        self._session, self._pieces = session(folder() / GRAPH), SentencePieceProcessor(str(folder() / PIECES))
        # Four fifths of the model are this table. Mapped, only the rows of the languages in use take memory.
        self._table, self._scales = np.load(folder() / TABLE, mmap_mode="r"), np.load(folder() / SCALES)

    def encode(self, text: str) -> Encoded:
        found = self._pieces.encode(text, return_type="offset_mapping")
        # The model's ids are one above SentencePiece's.
        ids = [_START, *(id + 1 if id else _UNKNOWN for id in found["ids"][:MOST_TOKENS]), _END]
        spans = [(0, 0), *found["offsets"][:MOST_TOKENS], (0, 0)]
        [middle], [last] = self._session.run(None, {"embedded": (self._table[ids] * self._scales[ids])[None]})
        tokens = np.hstack([middle, last]).astype(np.float16)
        return Encoded(text, ids, spans, tokens, mapped("bridge", unit(last.mean(0))))
