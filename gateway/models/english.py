"""The English encoder, which is also the default embedding model."""

from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from gateway.domain.errors import GatewayError
from gateway.models.encoder import MOST_TOKENS, Encoded, cache_folder, session, unit

MODEL, FILE = "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"
# The heads were trained on this revision's numbers.
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_MIDDLE = b"/encoder/layer.2/output/LayerNorm/Add_1_output_0"
# Protocol buffers merge when they are joined. This one adds an output (fields 7, 12, 1), and needs no onnx import.
_WITH_MIDDLE = bytes([0x3A, len(_MIDDLE) + 4, 0x62, len(_MIDDLE) + 2, 0x0A, len(_MIDDLE)]) + _MIDDLE


class EnglishEncoder:
    def __init__(self) -> None:
        """Blocks, and downloads the model on first use."""
        self._session = session(_fetched(FILE).read_bytes() + _WITH_MIDDLE)
        self._tokenizer = Tokenizer.from_file(str(_fetched("tokenizer.json")))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)

    def encode(self, text: str) -> Encoded:
        found = self._tokenizer.encode(text)
        ids = np.array([found.ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [last], [middle] = self._session.run(None, given)
        return Encoded(text, found.ids, found.offsets, np.hstack([middle, last]).astype(np.float16), unit(last.mean(0)))


def _fetched(file: str) -> Path:
    cache = cache_folder()
    # The hub's library takes 10 MB and a tenth of a second, so it is imported only to download.
    if (known := cache / f"models--{MODEL.replace('/', '--')}" / "snapshots" / _REVISION / file).is_file():
        return known
    try:
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(MODEL, file, revision=_REVISION, cache_dir=cache))
    except Exception as error:
        raise GatewayError(
            f"cannot load {MODEL}. Its first use needs access to huggingface.co, and keeps it in {cache}. "
            f"The cause: {error}"
        ) from error
