"""Passing the provider's response on, and recording the exchange before the client has its end."""

from starlette.types import Send

from gateway.dialects.dialect import Dialect
from gateway.pipeline.exchange import Exchange
from gateway.pipeline.stages import Pipeline
from gateway.proxy.headers import toward_client
from gateway.proxy.reply_copy import ReplyCopy
from gateway.upstream.response import ProviderResponse, ReplyCutError


async def pass_on(answer: ProviderResponse, send: Send, exchange: Exchange | None) -> None:
    await _start(answer, send, exchange)
    async for chunk in answer.chunks:
        await _more(send, chunk)
    await send({"type": "http.response.body"})


async def pass_on_and_record(
    answer: ProviderResponse, send: Send, exchange: Exchange, dialect: Dialect, pipeline: Pipeline
) -> None:
    copy = ReplyCopy(dialect, answer.is_stream, answer.encoding)
    recorded = False

    async def record_once() -> None:
        nonlocal recorded
        if not recorded:
            recorded = True
            await pipeline.record(exchange, copy.reply())

    held: list[bytes] = []
    try:
        if answer.is_stream:
            await _start(answer, send, exchange)
            exchange.condense()
        with exchange.timed("upstream"):
            async for chunk in answer.chunks:
                copy.feed(chunk)
                if not answer.is_stream:
                    held.append(chunk)
                    continue
                # SDKs stop reading at the closing event, and may send their next request at once.
                if copy.closed:
                    await record_once()
                await _more(send, chunk)
    except ReplyCutError as error:
        if not answer.is_stream:
            raise error.for_client() from None
        raise
    finally:
        # Also when either side hung up: the provider did accept the human's message.
        await record_once()
    if not answer.is_stream:
        await _start(answer, send, exchange)
    await send({"type": "http.response.body", "body": b"".join(held)})


async def _start(answer: ProviderResponse, send: Send, exchange: Exchange | None) -> None:
    headers = toward_client(answer.headers, exchange)
    await send({"type": "http.response.start", "status": answer.status, "headers": headers})


async def _more(send: Send, chunk: bytes) -> None:
    await send({"type": "http.response.body", "body": chunk, "more_body": True})
