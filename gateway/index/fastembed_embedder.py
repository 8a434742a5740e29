"""An embedding model that the operator chose."""

import asyncio
import os
import re
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from cachetools import LRUCache

from gateway.domain.errors import GatewayError
from gateway.index.embedder import Embedder
from gateway.language.text import digest
from gateway.models.encoder import Vector, cache_folder, unit
from gateway.models.local import LONGEST_TEXT, Purpose
from gateway.settings.schema import Embedding

if TYPE_CHECKING:
    from fastembed import TextEmbedding

_CACHED = 2048
# What these families of model were trained to find before a query, and before a passage.
_PREFIXES = {"e5": ("query: ", "passage: "), "nomic": ("search_query: ", "search_document: ")}


class FastembedEmbedder(Embedder):
    def __init__(self, settings: Embedding) -> None:
        """Blocks, and downloads the model on first use."""
        usual = next(
            (pair for family, pair in _PREFIXES.items() if family in re.split("[/_-]", settings.model.lower())),
            ("", ""),
        )
        self._query = usual[0] if settings.query_prefix is None else settings.query_prefix
        self._passage = usual[1] if settings.passage_prefix is None else settings.passage_prefix
        self.name = f"{settings.model} {settings.file} {self._passage}".strip()
        self._model = _load(settings)
        self.dimensions = len(self._run("probe"))
        # A request waits for its user's mining, and neither may queue behind the index's long texts.
        self._pools = {
            "request": ThreadPoolExecutor(min(4, os.cpu_count() or 1), "embed"),
            "mining": ThreadPoolExecutor(1, "embed-mining"),
            "index": ThreadPoolExecutor(1, "embed-index"),
        }
        # A request's text comes back as a message, and again as a memory.
        self._cache = LRUCache[str, Vector | Future[Vector]](_CACHED)

    def start(self, text: str) -> None:
        """Begin what `embed` is about to be asked for. The model runs beside the event loop."""
        text = self._query + text[:LONGEST_TEXT]
        if (key := digest(text)) not in self._cache:
            self._cache[key] = self._pools["request"].submit(self._run, text)

    async def embed(self, text: str, purpose: Purpose = "request") -> Vector:
        text = (self._query if purpose == "request" else self._passage) + text[:LONGEST_TEXT]
        known = self._cache.pop(key := digest(text), None)
        if known is None:
            known = self._pools[purpose].submit(self._run, text)
        vector = await asyncio.wrap_future(known) if isinstance(known, Future) else known
        self._cache[key] = vector
        return vector

    def forget(self) -> None:
        self._cache.clear()

    def close(self) -> None:
        for pool in self._pools.values():
            pool.shutdown(cancel_futures=True)

    def _run(self, text: str) -> Vector:
        # One text at a time: in a quantised model, a batch's other texts change the result.
        return unit(next(iter(self._model.embed([text]))))


def _load(settings: Embedding) -> "TextEmbedding":
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    known = {model["model"].lower(): model for model in TextEmbedding.list_supported_models()}
    name = settings.model if settings.model.lower() in known else f"{settings.model}:{settings.file}"
    if name.lower() not in known:
        # The size is only a label here: the real one is measured.
        TextEmbedding.add_custom_model(
            name, PoolingType.MEAN, True, ModelSource(hf=settings.model), dim=0, model_file=settings.file
        )
    cache = str(cache_folder())
    try:
        return TextEmbedding(name, cache_dir=cache, threads=1)
    except Exception as error:
        raise GatewayError(
            f"embedding.model: cannot load {settings.model} ({settings.file}). Its first use needs access to "
            f"huggingface.co, and keeps it in {cache}. The cause: {error}"
        ) from error
