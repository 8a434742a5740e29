"""/preview: a chat request as it would go to the provider."""

import json

from starlette.responses import Response

from gateway.admin.call import Call
from gateway.admin.openapi import Operation
from gateway.admin.requests import with_texts
from gateway.admin.search import Tuning, tuned
from gateway.dialects.chat import Chat
from gateway.identify.envelope import BaseUrl, Envelope
from gateway.pipeline.exchange import ChatRequest, Exchange
from gateway.pipeline.tracing import detail
from gateway.upstream.routes import provider_for

# Query parameters that stand for headers, since a browser cannot put every id in a header.
_HEADERS = {
    "mode": b"x-memory-mode",
    "scope": b"x-memory-scope",
    "project": b"x-memory-project",
    "agent": b"x-agent-id",
}


async def preview(call: Call) -> Response:
    document, chat = await call.document(), Chat()
    settings = call.settings_for(call.text("user")) if call.text("user") else call.settings
    settings = tuned(call, settings, call.checked(Tuning, {"ranking": document.value.get("ranking", {})}))
    named = [(header, call.text(name).encode()) for name, header in _HEADERS.items() if call.text(name)]
    envelope = Envelope.of(call.app, [*named, *call.request.headers.raw], BaseUrl(), document.value)
    prompt = chat.read_prompt(document.value)
    provider = provider_for(prompt.model, False, settings.upstream)
    prepared = await call.parts.pipeline.prepare(
        ChatRequest(envelope, chat, document, prompt, provider, settings, is_dry=True)
    )
    trace = {"status": prepared.status, "added": "", **detail(prepared)}
    if isinstance(prepared, Exchange):
        trace = await with_texts(call, prepared.caller.owner, trace, prepared.shown) | {"added": prepared.placed.text}
    ranking = settings.ranking.model_dump(include={"relevance", "weights"})
    # ASCII, because the client's text may hold half a surrogate pair.
    return Response(
        json.dumps({"messages": json.loads(prepared.body)["messages"], "trace": trace, "ranking": ranking}),
        media_type="application/json",
    )


OPERATIONS = [
    Operation(
        "POST",
        "/preview",
        preview,
        "A chat request as it would go on",
        f"user {' '.join(_HEADERS)}",
        "application/json",
    ),
]
