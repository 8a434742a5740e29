"""The body of a call that passes through, which may be a file of any size."""

import asyncio
from collections.abc import AsyncIterator

from starlette.requests import Request

from gateway.dialects.bodies import read_body


async def body_to_pass(
    request: Request, reads_json: bool, received: asyncio.Event, is_read: bool
) -> bytes | AsyncIterator[bytes]:
    """In hand only if it came in one piece, or must be read. `received` is set once it has all come."""
    rest = request.stream()
    first = await anext(rest)

    async def chunks() -> AsyncIterator[bytes]:
        yield first
        async for chunk in rest:
            yield chunk
        received.set()

    is_whole = not first or str(len(first)) == declared_length(request)
    if is_read or is_whole or (reads_json and first.lstrip()[:1] in (b"{", b"")):
        return await read_body(request.headers, chunks())
    return chunks()


def declared_length(request: Request) -> str:
    return "" if "transfer-encoding" in request.headers else request.headers.get("content-length", "")
