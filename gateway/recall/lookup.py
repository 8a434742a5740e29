"""A search by itself, outside any request's prompt."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from gateway.domain.caller import Caller
from gateway.domain.memories import Category, Memory
from gateway.domain.messages import Message
from gateway.domain.recall import Ranked
from gateway.memory.search import Search
from gateway.memory.user_cache import UserCache
from gateway.recall.candidates import candidates, embed_question
from gateway.recall.question import read_question
from gateway.recall.ranking import rank
from gateway.settings import Settings


async def look_up(
    search: Search,
    cache: UserCache,
    caller: Caller,
    text: str,
    limit: int,
    settings: Settings,
    now: datetime,
    categories: Collection[Category] = (),
) -> tuple[list[Ranked[Memory]], list[Ranked[Message]]]:
    state = await cache.get(caller.owner, caller.reach, {})
    question = read_question([text], (), state.speakers, now.astimezone(caller.timezone).date(), settings.stop_words)
    # Whoever searches is asking about the past, in whatever words.
    question = replace(question, asks=True, looks_back=True, is_lookup=False)
    found = await candidates(search, caller, question, await embed_question(search.embedder, question), limit)
    memories, quotes = rank(found, question, settings.modes["semantic"], settings, now, caller.timezone, categories)
    return [entry for entry in memories if entry.kept][:limit], [entry for entry in quotes if entry.kept][:limit]
