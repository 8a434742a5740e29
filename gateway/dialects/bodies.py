"""A request's body, within the size limit."""

import zlib
from collections.abc import AsyncIterable, Mapping

import zstandard

from gateway.domain.errors import RequestError

MAX_BODY = 64 * 2**20
_PIECE = 2**14
# Gzip files can be joined end to end, and an empty one takes time but no room.
_MOST_MEMBERS = 10_000


async def read_body(headers: Mapping[str, str], chunks: AsyncIterable[bytes]) -> bytes:
    if int(headers.get("content-length", 0)) > MAX_BODY:
        raise _too_large()
    pieces, size = [], 0
    async for chunk in chunks:
        size += len(chunk)
        if size > MAX_BODY:
            raise _too_large()
        pieces.append(chunk)
    return b"".join(pieces)


def inflated(body: bytes, encoding: str) -> bytes:
    """Never more than the limit is unpacked."""
    encoding = encoding.strip().lower()
    try:
        if encoding in ("gzip", "x-gzip"):
            plain = _gunzipped(body)
        elif encoding == "zstd":
            plain = zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True).read(MAX_BODY + 1)
        elif encoding == "deflate":
            plain = zlib.decompressobj().decompress(body, MAX_BODY + 1)
        elif encoding in ("", "identity"):
            plain = body
        else:
            raise RequestError("Content-Encoding must be gzip, deflate or zstd.", 415, "unsupported_encoding")
    except (EOFError, zlib.error, zstandard.ZstdError):
        raise RequestError(f"The request body is not the {encoding} data that Content-Encoding says.") from None
    if len(plain) > MAX_BODY:
        raise _too_large()
    return plain


def reply_inflater(encoding: str) -> "zlib._Decompress | None":
    """For a reply that comes piece by piece, as gzip or deflate. None for a plain one."""
    return None if encoding in ("", "identity") else zlib.decompressobj(zlib.MAX_WBITS | 32)


def _gunzipped(body: bytes) -> bytes:
    plain, members, member = bytearray(), 1, zlib.decompressobj(zlib.MAX_WBITS | 16)
    for start in range(0, len(body), _PIECE):
        piece = body[start : start + _PIECE]
        # Zeros may pad a member's end.
        while piece := piece.lstrip(b"\0") if member.eof else piece:
            if member.eof:
                members, member = members + 1, zlib.decompressobj(zlib.MAX_WBITS | 16)
            if members > _MOST_MEMBERS:
                raise RequestError(f"The request body is more than {_MOST_MEMBERS:,} gzip files joined together.")
            plain += member.decompress(piece, MAX_BODY + 1 - len(plain))
            if len(plain) > MAX_BODY:
                raise _too_large()
            piece = member.unused_data
    if not member.eof:
        raise EOFError
    return bytes(plain)


def _too_large() -> RequestError:
    return RequestError(f"The request body is larger than {MAX_BODY // 2**20} MiB.", 413, "request_too_large")
