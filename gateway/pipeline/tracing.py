"""What is kept of how a request was served."""

from typing import Any

from pydantic_core import from_json, to_json

from gateway.domain.traces import Trace
from gateway.language.secrets import redact
from gateway.language.text import storable
from gateway.pipeline.exchange import Bypass, Exchange
from gateway.record.recorder import Receipt


def trace(exchange: Exchange, receipt: Receipt | None) -> Trace:
    place = receipt.place if receipt else exchange.thread.place
    return Trace(
        id=exchange.request.id,
        scope=exchange.caller.scope,
        conversation=place.conversation if place else "",
        message=receipt.message if receipt else "",
        status=exchange.status,
        model=redact(storable(exchange.request.prompt.model[:200])),
        tokens=exchange.tokens_added,
        added_ms=exchange.guard.added_ms,
        shown=exchange.placed.addition.shown,
        created_at=exchange.request.at,
        added=exchange.placed.text,
        detail=to_json(detail(exchange)).decode(),
    )


def detail(prepared: Exchange | Bypass) -> dict[str, Any]:
    """It holds no text of the user's."""
    timings = {stage: round(milliseconds, 2) for stage, milliseconds in prepared.guard.timings.items()}
    if isinstance(prepared, Bypass):
        return {"identified": {}, "timings": timings, "memories": [], "quotes": []}
    how, place = ("named_by", "agent", "scope", "project", "mode", "access", "budget"), prepared.thread.place
    identified = {name: getattr(prepared.caller, name) for name in how} | {"turn": place and place.turn}
    return {"identified": identified, "timings": timings, **from_json(prepared.scores)}
