"""/preview: a chat request as it would go to the provider."""

import json

from starlette.responses import Response

from gateway.admin.call import Call
from gateway.admin.openapi import Operation
from gateway.admin.requests import with_texts
from gateway.dialects.chat import Chat
from gateway.identify.envelope import BaseUrl, Envelope
from gateway.pipeline.exchange import ChatRequest, Exchange
from gateway.pipeline.tracing import detail
from gateway.upstream.routes import provider_for


async def preview(call: Call) -> Response:
    document, chat = await call.document(), Chat()
    settings = call.settings_for(call.text("user")) if call.text("user") else call.settings
    envelope = Envelope.of(call.app, call.request.headers.raw, BaseUrl(), document.value)
    prompt = chat.read_prompt(document.value)
    provider = provider_for(prompt.model, False, settings.upstream)
    prepared = await call.parts.pipeline.prepare(
        ChatRequest(envelope, chat, document, prompt, provider, settings, is_dry=True)
    )
    trace = {"status": prepared.status, "added": "", **detail(prepared)}
    if isinstance(prepared, Exchange):
        trace = await with_texts(call, prepared.caller.owner, trace) | {"added": prepared.placed.text}
    # ASCII, because the client's text may hold half a surrogate pair.
    return Response(
        json.dumps({"messages": json.loads(prepared.body)["messages"], "trace": trace}),
        media_type="application/json",
    )


OPERATIONS = [
    Operation("POST", "/preview", preview, "A chat request as it would go on", "user", "application/json"),
]
