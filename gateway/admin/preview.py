"""/preview: a chat request as it would go to the provider."""

import json
from typing import Any

from starlette.responses import Response

from gateway.admin.call import Call, Json
from gateway.dialects.chat import Chat
from gateway.domain.recall import Ranked
from gateway.identify.sources import Envelope
from gateway.pipeline import Exchange


async def preview(call: Call) -> Response:
    document, chat, settings = await call.document(), Chat(), call.settings
    if user := call.text("user"):
        identity = settings.identity.model_copy(update={"user_from": (), "default_user": user})
        settings = settings.model_copy(update={"identity": identity})
    envelope = Envelope.of(call.request.headers.raw, b"", document.value)
    exchange = await call.pipeline.prepare(envelope, chat.read_prompt(document.value), settings)
    chat.insert(document, exchange.placed.insertions)
    # ASCII, because the client's text may hold half a surrogate pair.
    body = json.dumps({"messages": json.loads(document.edited())["messages"], "trace": _trace(exchange)})
    return Response(body, media_type="application/json")


def _trace(exchange: Exchange) -> Json:
    found, shown = exchange.found, exchange.placed.addition.shown

    def explained(ranked: Ranked[Any]) -> Json:
        verdict = {"kept": ranked.kept, "reason": ranked.reason, "shown": ranked.item.id in shown}
        return {"id": ranked.item.id, "score": ranked.score, "parts": dict(ranked.parts), **verdict}

    return {
        "status": exchange.status,
        "added": exchange.placed.text,
        "memories": [explained(ranked) for ranked in found.memories] if found else [],
        "quotes": [explained(ranked) for ranked in found.quotes] if found else [],
        "timings": exchange.timings,
    }
