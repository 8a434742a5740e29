"""Fetching the multilingual encoder's weights, and making a quantised ONNX model of them."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from filelock import FileLock
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper, save_model
from safetensors import safe_open

from gateway.models.multilingual import GRAPH, MODEL, PIECES, SCALES, TABLE, folder

# The heads were trained on this revision's numbers.
_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
_LAYERS, _MIDDLE, _HEADS, _WIDTH, _ROWS_AT_ONCE = 12, 8, 12, 384, 10_000


def build() -> None:
    """Blocks for as long as 470 MB take to come. Only 125 MB are kept."""
    folder().parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder().with_suffix(".lock")):
        if folder().exists():
            return
        # It outlasts a failure, so that a broken download goes on where it stopped.
        download = folder().with_suffix(".download")
        weights, pieces = (
            hf_hub_download(MODEL, name, revision=_REVISION, local_dir=download)
            for name in ("model.safetensors", PIECES)
        )
        with TemporaryDirectory(dir=download) as scratch, safe_open(weights, "np") as tensors:
            draft = Path(scratch, "model")
            draft.mkdir()
            shutil.copy(pieces, draft / PIECES)
            _write_table(tensors.get_slice("embeddings.word_embeddings.weight"), draft)
            save_model(_Graph(tensors).model(), draft / GRAPH)
            draft.rename(folder())
        shutil.rmtree(download)


def _write_table(table: Any, draft: Path) -> None:
    rows = table.get_shape()[0]
    parts = [_quantised(table[at : min(rows, at + _ROWS_AT_ONCE)], 127) for at in range(0, rows, _ROWS_AT_ONCE)]
    np.save(draft / TABLE, np.vstack([values for values, _ in parts]))
    np.save(draft / SCALES, np.vstack([scales for _, scales in parts]))


def _quantised(rows: NDArray[np.float32], most: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    scales = np.maximum(np.abs(rows).max(1, keepdims=True), np.float32(1e-9)) / np.float32(most)
    return np.round(rows / scales).astype(np.int8), scales


class _Graph:
    """BERT, from its tokens' embeddings on."""

    def __init__(self, tensors: Any) -> None:
        self._get, self._nodes, self._constants = tensors.get_tensor, list[Any](), list[Any]()

    def model(self) -> Any:
        places = (
            self._get("embeddings.position_embeddings.weight") + self._get("embeddings.token_type_embeddings.weight")[0]
        )
        length = self._op("Shape", "embedded", start=1, end=2)
        states = [
            self._normed(
                "embedded", self._op("Slice", places[None], np.array([0]), length, np.array([1])), "embeddings"
            )
        ]
        for number in range(_LAYERS):
            states.append(self._layer(states[-1], f"encoder.layer.{number}"))
        given, *results = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "tokens", _WIDTH])
            for name in ("embedded", states[_MIDDLE], states[-1])
        )
        graph = helper.make_graph(self._nodes, "encoder", [given], results, self._constants)
        sets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=sets, ir_version=8)

    def _layer(self, state: str, name: str) -> str:
        asked = [self._dense(state, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self._op("MultiHeadAttention", *asked, domain="com.microsoft", num_heads=_HEADS)
        state = self._normed(state, self._dense(attended, f"{name}.attention.output.dense"), f"{name}.attention.output")
        widened = self._op("Gelu", self._dense(state, f"{name}.intermediate.dense"), domain="com.microsoft")
        return self._normed(state, self._dense(widened, f"{name}.output.dense"), f"{name}.output")

    def _dense(self, state: str, name: str) -> str:
        # Seven bits: with eight, the sums overflow on processors that lack VNNI.
        values, scales = _quantised(self._get(f"{name}.weight"), 63)
        weights = values.T, scales[:, 0], np.zeros(len(scales), np.int8), self._get(f"{name}.bias")
        return self._op("DynamicQuantizeMatMul", state, *weights, domain="com.microsoft")

    def _normed(self, state: str, added: str, name: str) -> str:
        weights = (self._get(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self._op("LayerNormalization", self._op("Add", state, added), *weights, epsilon=1e-12)

    def _op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        name = f"n{len(self._nodes)}"
        names = [one if isinstance(one, str) else f"{name}.{at}" for at, one in enumerate(inputs)]
        self._constants += [
            numpy_helper.from_array(one, its)
            for one, its in zip(inputs, names, strict=True)
            if not isinstance(one, str)
        ]
        self._nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name
