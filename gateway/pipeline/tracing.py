"""What is kept of how a request was served."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic_core import from_json, to_json

from gateway.domain.additions import Addition, Sent
from gateway.domain.recall import Recollection
from gateway.domain.traces import Trace
from gateway.language.secrets import redact
from gateway.language.text import storable, tokens
from gateway.pipeline.exchange import Bypass, Carried, Exchange, Scores
from gateway.recall.explain import scores
from gateway.record.recorder import Receipt


def with_account(exchange: Exchange, sent: Sent | None, found: Recollection | None) -> Exchange:
    """With what its trace will say of recall."""
    own = exchange.placed.addition
    carried = _carried_over(sent, own)
    shown = {*own.shown, *(carried.ids if carried else ())}
    is_read = exchange.request.is_dry or exchange.request.settings.traces.count
    weighed = Scores(partial(scores, found, shown, exchange.request.is_dry)) if found and is_read else None
    return replace(exchange, scores=weighed, carried=carried)


def _carried_over(sent: Sent | None, own: Addition) -> Carried | None:
    earlier = [addition for _, addition in sent.run if addition is not sent.own] if sent else []
    if not (sent and (text := sent_text(earlier))):
        return None
    ids = dict.fromkeys(id for addition in earlier for id in addition.shown if id in sent.shown)
    return Carried(tuple(id for id in ids if id not in own.shown + own.retracted), round(tokens(text)), len(text))


def sent_text(additions: Sequence[Addition]) -> str:
    return "\n".join(text for one in additions for text in (one.in_system, one.in_message) if text)


def trace(exchange: Exchange, receipt: Receipt | None, provider_status: int) -> Trace:
    place = receipt.place if receipt else exchange.thread.place
    return Trace(
        id=exchange.request.id,
        scope=exchange.caller.scope,
        conversation=place.conversation if place else "",
        message=receipt.message if receipt else "",
        status=exchange.status,
        provider_status=provider_status,
        model=redact(storable(exchange.request.prompt.model[:200])),
        tokens=exchange.tokens_added,
        added_ms=exchange.guard.added_ms,
        shown=exchange.shown,
        created_at=exchange.request.at,
        added=exchange.placed.text,
        detail=to_json(detail(exchange)).decode(),
    )


def detail(prepared: Exchange | Bypass) -> dict[str, Any]:
    """It holds no text of the user's."""
    timings = {stage: round(milliseconds, 2) for stage, milliseconds in prepared.guard.timings.items()}
    if isinstance(prepared, Bypass):
        return {"identified": {}, "timings": timings, "lacks": prepared.guard.lacks, "memories": [], "quotes": []}
    how, place = ("named_by", "agent", "scope", "project", "mode", "access", "budget"), prepared.thread.place
    identified = {name: getattr(prepared.caller, name) for name in how} | {"turn": place and place.turn}
    old, after = prepared.carried, place and place.parent
    # The text is read from the earlier turns when it is asked for, so that erasing it there erases it here.
    carried = old and {"items": len(old.ids), "tokens": old.tokens, "length": old.length, "after": after}
    served = {
        "api": prepared.request.dialect.api,
        "search": prepared.search,
        "carried": carried,
        "lacks": prepared.guard.lacks,
    }
    weighed = from_json(prepared.scores.as_json()) if prepared.scores else {"memories": [], "quotes": []}
    return {"identified": identified, "timings": timings, **served, **weighed}
