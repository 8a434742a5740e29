"""/search and /activity: asking a user's memory directly."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

from pydantic import Field

from gateway.admin.call import Body, Call, Json
from gateway.admin.openapi import Operation
from gateway.admin.requests import with_texts
from gateway.domain.caller import Caller
from gateway.domain.errors import RequestError
from gateway.domain.memories import Category
from gateway.domain.periods import Period
from gateway.domain.prompts import Prompt
from gateway.identify.caller import identify
from gateway.identify.envelope import BaseUrl, Envelope
from gateway.identify.workplace import in_project
from gateway.language.activities import activity_named
from gateway.language.text import folded
from gateway.memory.tallies import MOST_DAYS, as_figures, tally
from gateway.recall.explain import explained
from gateway.recall.lookup import look_up
from gateway.settings import Settings
from gateway.settings.files import merged
from gateway.settings.schema import Ranking


class Tuning(Body):
    # Changes to the `ranking` settings, for this call alone.
    ranking: dict[str, Any] = Field(default_factory=dict)


class Search(Tuning):
    query: str = Field(pattern=r"\S")
    limit: int = Field(default=10, ge=1, le=100)
    categories: tuple[Category, ...] = ()


def tuned(call: Call, settings: Settings, asked: Tuning) -> Settings:
    ranking = call.checked(Ranking, merged(settings.ranking.model_dump(), asked.ranking))
    return settings.model_copy(update={"ranking": ranking})


async def search(call: Call) -> Json:
    asked = await call.body(Search)
    settings = tuned(call, call.settings, asked)
    await call.parts.freshness.before_recall(call.owner, settings, call.parts.pipeline.guard(settings))
    memories, quotes = await look_up(
        call.parts.search,
        call.parts.cache,
        await _caller(call),
        asked.query,
        asked.limit,
        settings,
        call.now,
        asked.categories,
    )
    best = {entry.item.id for entry in memories[: settings.recall.memories]} | {entry.item.id for entry in quotes}
    found = {"memories": explained(memories, best), "quotes": explained(quotes, best)}
    ranking = settings.ranking.model_dump(include={"relevance", "weights"})
    return await with_texts(call, call.owner, found) | {"ranking": ranking}


async def activity(call: Call) -> Json:
    caller, words = await _caller(call), folded(call.text("category")).split()
    today = call.now.astimezone(caller.timezone).date()
    period = Period(today - timedelta(call.number("days", 7, MOST_DAYS) - 1), today)
    kind = activity_named(words, call.settings.activities) if words else None
    return as_figures(await tally(call.database, caller.owner, caller.reach, period, kind, caller.timezone))


async def _caller(call: Call) -> Caller:
    """X-Memory-Scope, X-Memory-Project and X-Timezone count as they do on a chat request."""
    settings = call.settings_for(call.owner.user).model_copy(update={"rules": (), "clients": {}})
    caller = identify(Envelope.of(call.app, call.request.headers.raw, BaseUrl(), {}), Prompt("", ()), settings)
    if not isinstance(caller, Caller):
        raise RequestError("X-Memory cannot be off here.")
    return await in_project(call.database, replace(caller, owner=call.owner))


OPERATIONS = [
    Operation("POST", "/search", search, "Ranked memories and quotes", body=Search),
    Operation("GET", "/activity", activity, "Count a user's past", "user! days category"),
]
