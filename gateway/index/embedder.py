"""What the gateway needs of an embedding model."""

from typing import Protocol

from gateway.models.encoder import Vector
from gateway.models.local import Purpose


class Embedder(Protocol):
    # An index that was built under another name is built again.
    name: str
    dimensions: int

    async def embed(self, text: str, purpose: Purpose = "request") -> Vector:
        """Of length 1."""

    def needs(self, request: Vector) -> Vector | None:
        """Where the facts lie that such a request needs, if that was learnt for this model."""
        return None

    def start(self, text: str) -> None:
        """A hint that `embed` is about to be asked for this."""
        return

    def forget(self) -> None:
        """Something was erased: drop whatever is cached."""
        return

    def close(self) -> None:
        """Stop its threads."""
        return
