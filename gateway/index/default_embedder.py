"""The default embedding model: the English encoder, and the multilingual one mapped into its space."""

from gateway.index.embedder import Embedder
from gateway.index.fastembed_embedder import FastembedEmbedder
from gateway.language.text import digest
from gateway.models import english
from gateway.models.encoder import WEIGHTS, Vector
from gateway.models.local import Models, Purpose
from gateway.models.mapping import mapped
from gateway.settings.schema import Embedding


class DefaultEmbedder(Embedder):
    dimensions = 384

    def __init__(self, models: Models) -> None:
        self._models = models
        # Other weights give other vectors.
        weights = ((WEIGHTS / name).read_bytes().decode("latin-1") for name in ("bridge.npz", "tongues.npy"))
        self.name = f"{english.MODEL} {digest(*weights) if models.other_languages else ''}"

    async def embed(self, text: str, purpose: Purpose = "request") -> Vector:
        return (await self._models.encode(text, purpose)).vector

    def needs(self, request: Vector) -> Vector:
        return mapped("needs", request)

    def start(self, text: str) -> None:
        self._models.start(text)


def embedder_for(settings: Embedding, models: Models) -> Embedder:
    """Blocks, and downloads a model on first use."""
    is_default = (settings.model, settings.file) == (english.MODEL, english.FILE)
    return DefaultEmbedder(models) if is_default else FastembedEmbedder(settings)
