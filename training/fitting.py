"""The training loop, and writing a head as a small ONNX file."""

import io
import random
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gateway.models.encoder import WEIGHTS

T = TypeVar("T")


def fit(
    model: nn.Module,
    batches: Callable[[], Sequence[T]],
    loss: Callable[[T], Tensor],
    report: Callable[[], str],
    epochs: int,
    rate: float = 3e-3,
    decay: float = 0.05,
) -> None:
    optimiser, start = torch.optim.AdamW(model.parameters(), rate, weight_decay=decay, fused=True), time.monotonic()
    for epoch in range(epochs):
        model.train()
        for at, batch in enumerate(drawn := batches()):
            done = (epoch + at / len(drawn)) / epochs
            optimiser.param_groups[0]["lr"] = rate * min(done / 0.05 + 0.01, 1 - done)
            optimiser.zero_grad()
            loss(batch).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
        model.eval()
        if epoch + 1 == epochs or epoch % (1 + epochs // 5) == 0:
            with torch.no_grad():
                print(f"{epoch + 1}/{epochs}, {time.monotonic() - start:.0f} s: {report()}", flush=True)


def by_length(items: Sequence[T], length: Callable[[T], float], size: int) -> list[list[T]]:
    """Batches that need little padding."""
    ordered = sorted(items, key=lambda item: length(item) + 2 * random.random())
    batches = [ordered[at : at + size] for at in range(0, len(ordered), size)]
    return random.sample(batches, len(batches))


def padded(rows: Sequence[NDArray[Any]]) -> Tensor:
    return nn.utils.rnn.pad_sequence([torch.from_numpy(row) for row in rows], batch_first=True).float()


class Noise(nn.Module):
    """Dropout of whole features and whole tokens, which is far cheaper than of single numbers."""

    def forward(self, rows: Tensor) -> Tensor:
        if not self.training:
            return rows
        batch, length, width = rows.shape
        return rows * ((torch.rand(batch, 1, width) > 0.2) / 0.8) * ((torch.rand(batch, length, 1) > 0.04) / 0.96)


def export(model: nn.Module, name: str, widths: dict[str, int]) -> None:
    """With its weights in 16 bits."""
    given, file = tuple(torch.ones(1, 5, width) for width in widths.values()), io.BytesIO()
    lengths = {name: {1: f"{name}_length"} for name in widths}
    torch.onnx.export(model.eval(), given, file, input_names=list(widths), dynamic_axes=lengths, dynamo=False)
    made = onnx.load_from_string(file.getvalue())
    for tensor in made.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT:
            cast = onnx.helper.make_node("Cast", [f"{tensor.name}.16"], [tensor.name], to=onnx.TensorProto.FLOAT)
            made.graph.node.insert(0, cast)
            values = onnx.numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values, cast.input[0]))
    onnx.save(made, WEIGHTS / f"{name}.onnx")
