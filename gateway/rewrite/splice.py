"""Putting what was placed into the client's own bytes."""

from gateway.dialects.dialect import Dialect
from gateway.dialects.document import Document
from gateway.rewrite.placement import Placed
from gateway.runtime.threads import LARGE, off_loop


async def splice(dialect: Dialect, document: Document, placed: Placed) -> tuple[bytes, Placed]:
    """The body for the provider, and what it now holds."""

    def edited() -> bytes:
        dialect.insert(document, placed.insertions)
        return document.edited()

    return await off_loop(len(document.body) > LARGE, edited), placed
