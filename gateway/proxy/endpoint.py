"""One client request, from its first byte to the provider's last."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import AsyncExitStack, nullcontext, suppress
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from gateway.dialects.bodies import read_body
from gateway.dialects.chat import Chat
from gateway.dialects.document import Document
from gateway.domain.errors import RequestError
from gateway.identify.sources import Envelope
from gateway.pipeline import Exchange, Pipeline
from gateway.proxy.headers import memory_headers, toward_provider
from gateway.proxy.relay import pass_on, pass_on_and_record
from gateway.proxy.target import Target, read_target
from gateway.settings import Settings
from gateway.upstream.client import OPENAI_URL, ReplyCutError, UpstreamClient

log = logging.getLogger(__name__)


class Proxy:
    """A bare ASGI endpoint: Starlette's responses see no hang-up before a stream starts."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await _Call(Request(scope, receive), send).serve()


class _Call:
    def __init__(self, request: Request, send: Send) -> None:
        self._request, self._send = request, send
        self._settings: Settings = request.app.state.settings
        self._pipeline: Pipeline = request.app.state.pipeline
        self._upstream: UpstreamClient = request.app.state.upstream
        self._exchange: Exchange | None = None

    async def serve(self) -> None:
        request = self._request
        try:
            target = read_target(request.scope)
            body = await read_body(request.headers, request.stream())
            await _unless_hung_up(request.receive, self._answer(target, body))
        except RequestError as error:
            response = JSONResponse(Chat().error_body(error), error.status)
            response.raw_headers += memory_headers(self._exchange)
            await response(request.scope, request.receive, self._send)
        except ClientDisconnect:
            pass
        except ReplyCutError as error:
            # Returning with the response unfinished drops the connection, so the client sees the cut too.
            log.warning("The provider's reply broke off: %s", error)

    async def _answer(self, target: Target, body: bytes) -> None:
        headers, upstream = self._request.headers.raw, self._settings.upstream
        if target.dialect:
            document = Document(body)
            envelope = Envelope.of(headers, target.user, document.value)
            prompt = target.dialect.read_prompt(document.value)
            self._exchange = await self._pipeline.prepare(envelope, prompt, self._settings)
            target.dialect.insert(document, self._exchange.insertions)
            body = document.edited()
        exchange = self._exchange
        stored = bool(exchange and exchange.is_stored)
        call = self._upstream.call(
            self._request.method,
            upstream.url or OPENAI_URL,
            target.path,
            target.query,
            toward_provider(headers, reply_is_read=stored),
            body,
            upstream.timeout,
        )
        async with AsyncExitStack() as stack:
            with exchange.timed("upstream") if exchange else nullcontext():
                answer = await stack.enter_async_context(call)
            if exchange and target.dialect and stored and 200 <= answer.status < 300:
                await pass_on_and_record(answer, self._send, exchange, target.dialect, self._pipeline)
            else:
                await pass_on(answer, self._send, exchange)


async def _unless_hung_up(receive: Receive, work: Coroutine[Any, Any, None]) -> None:
    async def hang_up() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    working, watching = asyncio.create_task(work), asyncio.create_task(hang_up())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
    finally:
        watching.cancel()
        working.cancel()
    with suppress(asyncio.CancelledError):
        await working
