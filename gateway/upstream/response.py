"""A provider's response, however it was had."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Self

from gateway.domain.errors import RequestError

Headers = Sequence[tuple[bytes, bytes]]


class ReplyCutError(Exception):
    """The provider's response broke off before its end."""

    def for_client(self) -> RequestError:
        return RequestError(f"The provider's reply broke off: {self}.", 502, "upstream_failed")


@dataclass(frozen=True, slots=True)
class ProviderResponse:
    status: int
    headers: Headers
    # Still to be read, and as encoded as the provider sent it.
    chunks: AsyncIterator[bytes]

    @classmethod
    def made(cls, chunks: AsyncIterator[bytes], is_stream: bool) -> Self:
        return cls(200, [(b"content-type", b"text/event-stream" if is_stream else b"application/json")], chunks)

    @property
    def is_stream(self) -> bool:
        return self.header(b"content-type").startswith("text/event-stream")

    @property
    def encoding(self) -> str:
        return self.header(b"content-encoding")

    def header(self, name: bytes) -> str:
        return (
            next((value for key, value in self.headers if key.lower() == name), b"").decode("latin-1").strip().lower()
        )

    async def read(self) -> bytes:
        try:
            return b"".join([chunk async for chunk in self.chunks])
        except ReplyCutError as error:
            raise error.for_client() from None


# Sends a body to a provider.
Ask = Callable[[bytes], AbstractAsyncContextManager[ProviderResponse]]


async def in_hand(*chunks: bytes) -> AsyncIterator[bytes]:
    for chunk in chunks:
        yield chunk
