"""Passing the provider's response on, and recording the exchange before the client has its end."""

from collections.abc import Awaitable, Callable

from starlette.types import Send

from gateway.dialects.dialect import Dialect
from gateway.domain.prompts import Utterance
from gateway.proxy.headers import toward_client
from gateway.proxy.reply_copy import ReplyCopy
from gateway.runtime.guard import Guard
from gateway.upstream.response import Headers, ProviderResponse, ReplyCutError

# The gateway's own headers, as they stand when the response starts.
Ours = Callable[[], Headers]


async def pass_on(response: ProviderResponse, send: Send, ours: Ours) -> None:
    await _start(response, send, ours)
    async for chunk in response.chunks:
        await _more(send, chunk)
    await send({"type": "http.response.body"})


async def pass_on_and_record(
    response: ProviderResponse,
    send: Send,
    ours: Ours,
    dialect: Dialect,
    guard: Guard,
    record: Callable[[Utterance | None, str], Awaitable[None]],
    early: bool = False,
) -> None:
    """`record` gets the reply and its id. If `early`, it also gets a stream's id alone, before the client does."""
    copy = ReplyCopy(dialect, response.is_stream, response.encoding)
    recorded = False

    async def record_once() -> None:
        nonlocal recorded
        if not recorded:
            recorded = True
            if not (reply := copy.reply()) and copy.gave_up:
                guard.lacks["reply"] = "the reply is not stored: it is too large, or cannot be decompressed"
            await record(reply, copy.id)

    held: list[bytes] = []
    try:
        if response.is_stream:
            await _start(response, send, ours)
        with guard.timed("upstream"):
            async for chunk in response.chunks:
                copy.feed(chunk)
                if not response.is_stream:
                    held.append(chunk)
                    continue
                if early and copy.id:
                    early = False
                    await record(None, copy.id)
                # SDKs stop reading at the closing event, and may send their next request at once.
                if copy.closed:
                    await record_once()
                await _more(send, chunk)
    except ReplyCutError as error:
        if not response.is_stream:
            raise error.for_client() from None
        raise
    finally:
        # Also when either side hung up: the provider did accept the human's message.
        await record_once()
    if not response.is_stream:
        await _start(response, send, ours)
    await send({"type": "http.response.body", "body": b"".join(held)})


async def _start(response: ProviderResponse, send: Send, ours: Ours) -> None:
    headers = toward_client(response.headers, ours())
    await send({"type": "http.response.start", "status": response.status, "headers": headers})


async def _more(send: Send, chunk: bytes) -> None:
    await send({"type": "http.response.body", "body": chunk, "more_body": True})
