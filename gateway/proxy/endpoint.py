"""One client request, from its first byte to the provider's last."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Coroutine, Hashable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from functools import partial
from typing import Any

from cachetools import LRUCache
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from gateway.dialects.bodies import read_body
from gateway.dialects.content import decoded
from gateway.dialects.dialect import Dialect
from gateway.dialects.fields import text_at
from gateway.dialects.paths import for_errors
from gateway.dialects.prewarm import is_prewarm
from gateway.dialects.responses import Responses
from gateway.dialects.rounds.base import Sequel
from gateway.dialects.rounds.responses import continued
from gateway.dialects.stored_ids import StoredId, UnknownIdError, stored_ids
from gateway.domain.caller import Owner
from gateway.domain.errors import RequestError
from gateway.domain.prompts import Prompt, Utterance
from gateway.identify.envelope import Envelope
from gateway.language.text import tokens
from gateway.pipeline.exchange import Bypass, ChatRequest, Exchange, Retrieval
from gateway.proxy.headers import memory_headers, toward_provider
from gateway.proxy.refused_ids import RefusedIds, id_fields
from gateway.proxy.relay import pass_on, pass_on_and_record
from gateway.proxy.second_pass import ROUNDS, SecondPass
from gateway.proxy.target import Target, read_target
from gateway.proxy.upload import body_to_pass, declared_length
from gateway.recall.tools import TOOLS
from gateway.record.recorder import Receipt
from gateway.runtime.threads import LARGE, off_loop, read_document
from gateway.server.app_keys import calling_app, without_keys
from gateway.settings import Settings
from gateway.upstream.keys import with_key
from gateway.upstream.mining_model import callers_line
from gateway.upstream.response import Ask, Headers, ProviderResponse, ReplyCutError
from gateway.upstream.routes import Provider
from gateway.upstream.translation import translate
from gateway.wiring.serving import Parts

log = logging.getLogger(__name__)
# The second pass's tools, with one call and a short result.
_TOOL_TOKENS = tokens(json.dumps(TOOLS)) + 100


class Proxy:
    """A bare ASGI endpoint: Starlette's responses see no hang-up before a stream starts."""

    def __init__(self) -> None:
        self.refused_ids = RefusedIds()
        # By app and response id: the stored responses that a second pass left other than the client takes them to be.
        self.sequels = LRUCache[Hashable, Sequel](50_000)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await _Call(self, Request(scope, receive), send).serve()


class _Call:
    def __init__(self, proxy: Proxy, request: Request, send: Send) -> None:
        self._proxy, self._request, self._send = proxy, request, send
        # Set once the whole body has come.
        self._received = asyncio.Event()
        self._settings: Settings = request.app.state.live.current
        self._parts: Parts = request.app.state.parts
        self._pipeline = self._parts.pipeline
        self._prepared: Exchange | Bypass | None = None
        self._receipt: Receipt | None = None
        self._is_recorded = False
        # With no answer or half of one, the status that the gateway gives for that.
        self._provider_status = 0
        self._headers = without_keys(
            request.headers.raw, request.app.state.admin_key, *self._settings.auth.keys.values()
        )

    async def serve(self) -> None:
        request = self._request
        try:
            app = calling_app(request.headers.raw, self._settings.auth.keys)
            if "websocket" in request.headers.get("upgrade", "").lower():
                raise RequestError("The gateway speaks HTTP only: send this as a POST.", 426, "no_websocket")
            target = read_target(request.scope)
            answering = self._chat(app, target, target.dialect) if target.dialect else self._other(app, target)
            await _unless_hung_up(request.receive, self._received, answering)
        except RequestError as error:
            self._provider_status = error.status
            headers = {"retry-after": error.retry_after} if error.retry_after.isdigit() else None
            body = (
                error.body if isinstance(error, UnknownIdError) else for_errors(request.scope["path"]).error_body(error)
            )
            response = JSONResponse(body, error.status, headers)
            response.raw_headers += self._our_headers()
            await response(request.scope, request.receive, self._send)
        except ClientDisconnect:
            pass
        except ReplyCutError as error:
            # Returning with the response unfinished drops the connection, so the client sees the cut too.
            log.warning("The provider's reply broke off: %s", error)
            self._provider_status = error.for_client().status
        finally:
            if self._prepared:
                self._parts.reporter.finish(self._prepared, self._receipt, self._provider_status)

    async def _chat(self, app: str, target: Target, dialect: Dialect) -> None:
        request, settings = self._request, self._settings
        body = await read_body(request.headers, request.stream())
        self._received.set()
        document = await read_document(body, request.headers.get("content-encoding", ""))
        large = len(document.body) > LARGE
        prompt = await off_loop(large, lambda: dialect.read_prompt(document.value))
        provider = target.provider(prompt.model, dialect.api == "messages", settings.upstream)
        if dialect.api == "responses" and provider.is_openai:
            dialect = Responses(takes_second_system=True)
        envelope = Envelope.of(app, self._headers, target.base, document.value)
        is_dry = target.only_counts or is_prewarm(dialect.api, document.value)
        await self._parts.limits.count_request(envelope, prompt, settings)
        with self._parts.limits.open_request(settings) as is_within:
            asked = ChatRequest(envelope, dialect, document, prompt, provider, settings, is_dry, not is_within)
            await self._answer(asked, target, body)

    async def _answer(self, asked: ChatRequest, target: Target, body: bytes) -> None:
        """`body` is as it came, perhaps compressed."""
        app, dialect, document, prompt = asked.envelope.app, asked.dialect, asked.document, asked.prompt
        provider, settings = asked.provider, asked.settings
        prepared = self._prepared = await self._pipeline.prepare(asked)
        ids, outgoing = id_fields(dialect.api, document.value, settings), prepared.body
        if sequel := self._proxy.sequels.get((app, prompt.follows)):
            outgoing = json.dumps(continued(json.loads(outgoing), sequel)).encode()

        def relay(sent: bytes) -> AbstractAsyncContextManager[ProviderResponse]:
            unchanged = sent is document.body
            headers = toward_provider(self._headers, isinstance(prepared, Exchange) or bool(ids), not unchanged)
            return self._relay(target, provider, dialect.api == "messages", headers, body if unchanged else sent)

        def ask(sent: bytes) -> AbstractAsyncContextManager[ProviderResponse]:
            if provider.litellm and target.only_counts:
                raise RequestError("This model's provider cannot count tokens.", 404, "not_found")
            if provider.litellm:
                return translate(provider, dialect, json.loads(sent), settings.upstream.timeout)
            line = hash((app, provider.url, dialect.api, prompt.model))
            return self._proxy.refused_ids.call(relay, line, ids, sent) if ids else relay(sent)

        second = None if target.only_counts else self._second_pass(prepared, outgoing, ask)
        call = second.call() if second else ask(outgoing)
        async with AsyncExitStack() as stack:
            stack.enter_context(self._parts.recording.under_way(prepared))
            with prepared.guard.timed("upstream"):
                answer = await stack.enter_async_context(call)
            self._provider_status = answer.status
            if isinstance(prepared, Exchange) and prepared.is_stored and 200 <= answer.status < 300:
                record, early = partial(self._record, target, prepared), prompt.in_background
                await pass_on_and_record(answer, self._send, self._our_headers, dialect, prepared.guard, record, early)
            else:
                await pass_on(answer, self._send, self._our_headers)

    async def _record(self, target: Target, exchange: Exchange, reply: Utterance | None, reply_id: str) -> None:
        if self._is_recorded:
            await self._record_retrieved(exchange.caller.owner, reply, reply_id)
            return
        asked, line, self._is_recorded = exchange.request, None, True
        if self._settings.mining.uses_upstream:
            path, headers = target.path.rstrip("/"), toward_provider(self._headers, False, body_changed=True)
            # On Azure the path names the model.
            cheaper = target.at_deployment(self._settings.mining.upstream_model)
            provider = cheaper.provider(asked.prompt.model, asked.dialect.api == "messages", self._settings.upstream)
            line = callers_line(provider, asked.prompt.model, path, target.query_for(provider), headers, self._settings)
        self._receipt = await self._parts.recording.record(exchange, reply, reply_id, line)

    async def _record_retrieved(self, owner: Owner, reply: Utterance | None, reply_id: str) -> None:
        if reply and reply_id:
            await self._parts.recording.record_retrieved(owner, reply, self._settings)

    def _our_headers(self) -> Headers:
        return memory_headers(self._prepared, self._receipt)

    async def _other(self, app: str, target: Target) -> None:
        headers, upstream = self._request.headers, self._settings.upstream
        is_anthropic = "anthropic-version" in headers
        # Before the body, which may be an upload of any size: so only a header or the URL names the user.
        envelope = Envelope.of(app, self._headers, target.base, {})
        await self._parts.limits.count_request(envelope, Prompt("", ()), self._settings)
        body = await body_to_pass(self._request, bool(upstream.routes), self._received, target.body_names_ids)
        model = ""
        if upstream.routes and isinstance(body, bytes) and body[:64].lstrip().startswith(b"{"):
            model = text_at(decoded(body), "model")
        provider = target.provider(model, is_anthropic, upstream)
        if provider.litellm:
            raise RequestError("This model is served only by the three chat APIs.", 404, "not_found")
        is_open = any(f"{target.path}/".startswith(f"/{path.strip('/')}/") for path in upstream.open_paths)
        # Deleting under /models would remove a fine-tuned model.
        if (provider.key or "@" in (provider.url or "")) and not (is_open and self._request.method != "DELETE"):
            raise RequestError("The gateway's key is not for this path: see upstream.open_paths.", 403, "path_not_open")
        retrieval = await self._admit(app, target, body)
        sent = toward_provider(self._headers, reply_is_read=bool(retrieval), body_changed=False)
        if not isinstance(body, bytes) and (length := declared_length(self._request)):
            sent = [*sent, (b"content-length", length.encode())]
        async with self._relay(target, provider, is_anthropic, sent, body) as answer:
            if retrieval and answer.status == 200:
                record = partial(self._record_retrieved, retrieval.owner)
                await pass_on_and_record(answer, self._send, self._our_headers, Responses(), retrieval.guard, record)
            else:
                await pass_on(answer, self._send, self._our_headers)

    async def _admit(self, app: str, target: Target, body: bytes | AsyncIterator[bytes]) -> Retrieval | None:
        fields: dict[str, Any] = {}
        if target.body_names_ids and body and isinstance(body, bytes):
            fields = (await read_document(body, self._request.headers.get("content-encoding", ""))).value
        named = stored_ids(fields) + ([StoredId("response", target.response_id)] if target.response_id else [])
        if not named:
            return None
        envelope = Envelope.of(app, self._headers, target.base, fields)
        retrieval = await self._pipeline.admit(envelope, named, self._settings)
        return retrieval if target.brings_response else None

    def _relay(
        self,
        target: Target,
        provider: Provider,
        is_anthropic: bool,
        headers: Headers,
        body: bytes | AsyncIterator[bytes],
    ) -> AbstractAsyncContextManager[ProviderResponse]:
        headers, timeout = with_key(headers, provider, is_anthropic), self._settings.upstream.timeout
        return self._parts.upstream.call(
            self._request.method, provider.url or "", target.path, target.query_for(provider), headers, body, timeout
        )

    def _second_pass(self, exchange: Exchange | Bypass, body: bytes, ask: Ask) -> SecondPass | None:
        """Where it is on and can run."""
        limit, asked = self._settings.second_pass.rounds, exchange.request
        if not (limit and isinstance(exchange, Exchange) and exchange.caller.access.reads):
            return None
        added, rounds = exchange.placed.insertions, ROUNDS[asked.dialect.api]
        room = exchange.room - sum(map(tokens, (added.system, *added.after.values()))) - _TOOL_TOKENS
        if room <= 0 or not rounds.can_run(asked.document.value) or any(t["name"] in asked.prompt.tools for t in TOOLS):
            return None

        def keep(sequel: Sequel) -> None:
            self._proxy.sequels[asked.envelope.app, sequel.shown] = sequel

        run_tool = partial(self._pipeline.run_tool, exchange)
        return SecondPass(asked.dialect, rounds(json.loads(body), TOOLS), limit, room, ask, run_tool, keep)


async def _unless_hung_up(receive: Receive, received: asyncio.Event, work: Coroutine[Any, Any, None]) -> None:
    async def hang_up() -> None:
        # Until then, whoever reads the body sees it.
        await received.wait()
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
