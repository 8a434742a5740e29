"""Which headers cross the gateway, and the ones that it adds."""

from urllib.parse import quote

from gateway.pipeline.exchange import Bypass, Exchange
from gateway.record.recorder import Receipt
from gateway.upstream.response import Headers

_ONE_HOP = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization te trailer transfer-encoding upgrade".split()
)
_NOT_FORWARDED = _ONE_HOP | frozenset(
    b"host content-length expect origin x-user-id x-conversation-id x-agent-id x-timezone x-gateway-key".split()
)
OURS = ("X-Memory-Status", "X-Memory-Request-Id", "X-Conversation-Id", "Server-Timing")
_READABLE = (b"gzip", b"deflate", b"identity")


def toward_provider(headers: Headers, reply_is_read: bool, body_changed: bool) -> Headers:
    dropped = _NOT_FORWARDED | _named_in_connection(headers) | ({b"content-encoding"} if body_changed else set())
    kept = [(name, value) for name, value in headers if name not in dropped and not name.startswith(b"x-memory")]
    if not reply_is_read:
        return kept
    # The reply passes through as it is, and we read a copy: so ask only for encodings that we can undo.
    offered = [part.strip() for name, value in kept if name == b"accept-encoding" for part in value.split(b",")]
    accepted = b", ".join(part for part in offered if part.lower().startswith(_READABLE)) or b"identity"
    return [*((name, value) for name, value in kept if name != b"accept-encoding"), (b"accept-encoding", accepted)]


def toward_client(headers: Headers, ours: Headers) -> Headers:
    lowered = [(name.lower(), value) for name, value in headers]
    dropped = _ONE_HOP | _named_in_connection(lowered) | ({name for name, _ in ours} - {b"server-timing"})
    return [*((name, value) for name, value in lowered if name not in dropped), *ours]


def memory_headers(prepared: Exchange | Bypass | None, receipt: Receipt | None) -> Headers:
    values = {"x-memory-status": prepared.status if prepared else "skipped"}
    if isinstance(prepared, Exchange):
        place, timings = receipt.place if receipt else prepared.thread.place, prepared.guard.timings
        values["x-memory-request-id"] = prepared.request.id
        if conversation := place.conversation if place else prepared.caller.conversation:
            values["x-conversation-id"] = quote(conversation, safe="")
        values["server-timing"] = ", ".join(f"{stage};dur={ms:.1f}" for stage, ms in timings.items())
    return [(name.encode(), value.encode()) for name, value in values.items()]


def _named_in_connection(headers: Headers) -> set[bytes]:
    return {part.strip().lower() for name, value in headers if name == b"connection" for part in value.split(b",")}
