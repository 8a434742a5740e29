"""A request's body, within the size limit."""

from collections.abc import AsyncIterable, Mapping

from gateway.domain.errors import RequestError

MAX_BODY = 64 * 2**20


async def read_body(headers: Mapping[str, str], chunks: AsyncIterable[bytes]) -> bytes:
    too_large = RequestError(f"The request body is larger than {MAX_BODY // 2**20} MiB.", 413, "request_too_large")
    if int(headers.get("content-length", 0)) > MAX_BODY:
        raise too_large
    pieces, size = [], 0
    async for chunk in chunks:
        size += len(chunk)
        if size > MAX_BODY:
            raise too_large
        pieces.append(chunk)
    return b"".join(pieces)
