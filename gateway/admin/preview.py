"""/preview: a chat request as it would go to the provider."""

import json

from starlette.responses import Response

from gateway.admin.call import Call
from gateway.admin.requests import with_texts
from gateway.dialects.chat import Chat
from gateway.identify.envelope import Envelope
from gateway.upstream.routes import provider_for


async def preview(call: Call) -> Response:
    document, chat = await call.document(), Chat()
    settings = call.settings_for(call.text("user")) if call.text("user") else call.settings
    envelope = Envelope.of(call.app, call.request.headers.raw, b"", document.value)
    prompt = chat.read_prompt(document.value)
    provider = provider_for(prompt.model, False, settings.upstream)
    exchange = await call.pipeline.prepare(envelope, prompt, settings, provider, dry=True)
    chat.insert(document, exchange.placed.insertions)
    detail = await with_texts(call, exchange.caller.owner, exchange.detail()) if exchange.caller else exchange.detail()
    trace = {"status": exchange.status, "added": exchange.placed.text, **detail}
    # ASCII, because the client's text may hold half a surrogate pair.
    return Response(
        json.dumps({"messages": json.loads(document.edited())["messages"], "trace": trace}),
        media_type="application/json",
    )
