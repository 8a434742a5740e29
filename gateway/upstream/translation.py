"""Providers with an API of their own, through litellm."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from gateway.dialects.dialect import Api, Dialect
from gateway.dialects.sse import EventParser
from gateway.domain.errors import RequestError
from gateway.language.secrets import redact
from gateway.language.text import clipped, storable
from gateway.upstream.litellm_fields import arguments
from gateway.upstream.litellm_import import load_litellm
from gateway.upstream.response import ProviderResponse, ReplyCutError, in_hand
from gateway.upstream.routes import Provider

_NO_GOOGLE_AUTH = ("Google Cloud SDK not found", "No module named 'google")
_GET_GOOGLE_AUTH = 'Vertex AI needs google-auth. In the gateway\'s source folder, run: pip install ".[vertex]"'


@asynccontextmanager
async def translate(
    provider: Provider, dialect: Dialect, body: dict[str, Any], timeout: float
) -> AsyncIterator[ProviderResponse]:
    litellm = await asyncio.to_thread(load_litellm)
    calls = {
        "chat": litellm.acompletion,
        "responses": litellm.aresponses,
        "messages": litellm.anthropic.messages.acreate,
    }
    ours = {"model": provider.litellm, "api_base": provider.url, "api_key": provider.key, "timeout": timeout}
    try:
        fields = await asyncio.to_thread(arguments, provider, dialect.api, body)
        result = await calls[dialect.api](**fields, **ours, max_retries=0, drop_params=True)
        if not fields.get("stream"):
            response = ProviderResponse.made(in_hand(_encoded(result)), is_stream=False)
        else:
            events = aiter(result)
            # Some providers' errors come only with the first event, and should still have their own status.
            response = ProviderResponse.made(
                _stream(await anext(events, None), events, dialect, provider), is_stream=True
            )
    except RequestError:
        raise
    except Exception as error:
        raise _as_ours(error, provider) from None
    try:
        yield response
    finally:
        with suppress(Exception):
            await result.aclose()


async def _stream(first: Any, rest: AsyncIterator[Any], dialect: Dialect, provider: Provider) -> AsyncIterator[bytes]:
    parser, reader, event = EventParser(), dialect.stream_reader(), first
    try:
        while event is not None:
            chunk = _event(event, dialect.api)
            if dialect.api == "messages":
                for data in parser.feed(chunk):
                    reader.read(data)
            yield chunk
            event = await anext(rest, None)
        # litellm notices a stream that stops short, except Anthropic's own, which it passes on unread.
        if dialect.api == "messages" and not reader.closed:
            raise ReplyCutError("The provider's reply broke off.")
    except Exception as error:
        body = dialect.error_body(_as_ours(error, provider))
        yield _event(body if dialect.api == "chat" else {**body, "type": "error"}, dialect.api)
    else:
        if dialect.api == "chat":
            yield b"data: [DONE]\n\n"


def _event(event: Any, api: Api) -> bytes:
    if isinstance(event, bytes):
        return event
    data = _encoded(event)
    name = b"" if api == "chat" else f"event: {json.loads(data).get('type')}\n".encode()
    return name + b"data: " + data + b"\n\n"


def _encoded(value: Any) -> bytes:
    def dumped(model: Any) -> Any:
        return model.model_dump(mode="json", exclude_none=True, warnings=False)

    return json.dumps(value, default=dumped).encode()


def _as_ours(error: Exception, provider: Provider) -> RequestError:
    status = getattr(error, "status_code", None)
    if "Timeout" in type(error).__name__:
        status = 504
    # litellm may append a traceback.
    text = str(error).partition("\nTraceback")[0]
    if any(sign in text for sign in _NO_GOOGLE_AUTH):
        return RequestError(_GET_GOOGLE_AUTH, 503, "provider_error")
    message = clipped(redact(storable(text), known=filter(None, [provider.key])), 1000)
    refusal = RequestError(message, status if type(status) is int and 400 <= status < 600 else 502, "provider_error")
    refusal.retry_after = str((getattr(error, "litellm_response_headers", None) or {}).get("retry-after", ""))
    return refusal
