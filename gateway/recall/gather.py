"""Fetching the pieces of a recollection. A piece that fails or is late is left out."""

import asyncio
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar, get_args

from gateway.domain.caller import Caller
from gateway.domain.memories import Category
from gateway.domain.messages import Place
from gateway.domain.periods import Period
from gateway.domain.recall import ON_TOPIC, Candidate, Item, Question, Ranked, Recollection
from gateway.language.lists import is_list_edit, list_named
from gateway.memory import orders
from gateway.memory.user_cache import UserState
from gateway.recall import continuity, past_questions, series
from gateway.recall.candidates import embed_question, search
from gateway.recall.hints import applying
from gateway.recall.implied_facts import with_implied_facts
from gateway.recall.question import asks_for_format, read_question
from gateway.recall.ranking import Found, foremost, rank
from gateway.settings import Settings
from gateway.settings.schema import Recipe
from gateway.wiring import Stores

T = TypeVar("T")
# Of each category that is always shown, the most important are chosen among this many of the newest.
_CONSIDERED = 30
_RESUMED = 6


@dataclass(slots=True)
class Recall:
    stores: Stores
    settings: Settings
    caller: Caller
    # The user's last few messages in the request, the newest last.
    said: Sequence[str]
    place: Place | None
    now: datetime
    found: Recollection
    turns_sent: int
    degraded: bool = field(default=False, init=False)

    @property
    def _recipe(self) -> Recipe:
        return self.settings.modes[self.caller.mode]

    async def run(self, deadline: float) -> None:
        stores, settings, caller, found = self.stores, self.settings, self.caller, self.found
        found.asks_for_format |= any(map(asks_for_format, self.said[-1:]))
        # The early steps leave time for the later ones.
        early = deadline - settings.recall.timeout / 3
        profile = await self._attempt("store", self._profile(), early) or UserState()
        await self._attempt("store", self._thread(profile), early)
        question = self._question(profile)
        leading = foremost(profile.memories, self._recipe, settings.ranking, self.now)
        embedding = asyncio.ensure_future(self._attempt("embedder", embed_question(stores.embedder, question), early))
        # Counting takes a thread a while, and needs nothing from the search.
        counting = asyncio.ensure_future(self._attempt("store", self._count(question), deadline))
        searching = search(stores, caller, question, embedding, settings.recall.memories)
        hits = await self._attempt("index", searching, deadline) or Found([], [])
        completing = with_implied_facts(stores.database, caller, question, hits, settings.embedding.floor)
        hits = await self._attempt("store", completing, deadline) or hits
        memories = {one.item.id: one for one in (*map(Candidate, leading), *hits.memories)}
        candidates = Found(list(memories.values()), hits.messages)
        found.memories, found.quotes = rank(candidates, question, self._recipe, settings, self.now, caller.timezone)

        here = ("", self.place.conversation if self.place else "")
        known = [
            row
            for row in profile.instructions
            if row.category in self._recipe.instructions and row.conversation in here
        ]
        found.instructions = [row for row in known if not row.context_hints]
        if hinted := [row for row in known if row.context_hints]:
            text = self.said[-1] if self.said else ""
            matching = applying(hinted, text, question, await embedding, stores.embedder, settings)
            found.instructions += await self._attempt("embedder", matching, deadline) or []
        await self._attempt("store", self._on_request(question, hits, await counting), deadline)

    async def _attempt(self, part: str, work: Awaitable[T], deadline: float) -> T | None:
        with self.stores.faults.guard(part):
            async with asyncio.timeout_at(deadline):
                return await work
        self.degraded = True
        return None

    async def _profile(self) -> UserState:
        always = self._recipe.always
        # With no topic filter, every category competes.
        wanted: Sequence[Category] = list(always) if self.settings.ranking.relevance else get_args(Category)
        limits = {category: max(_CONSIDERED, always.get(category, 0)) for category in wanted}
        return await self.stores.profiles.get(self.caller.owner, self.caller.scope, limits)

    def _question(self, profile: UserState) -> Question:
        unsent = [message.content for message in self.found.recent if message.role == "user" and len(self.said) == 1]
        today = self.now.astimezone(self.caller.timezone).date()
        return read_question([*unsent, *self.said], profile.speakers, today, self.settings.stop_words)

    async def _thread(self, profile: UserState) -> None:
        database, caller, found = self.stores.database, self.caller, self.found
        found.orders = await orders.active(database, caller.owner, profile.orders, self.place, self.now)
        if self.place:
            await continuity.this_conversation(database, caller, self.place, self.turns_sent, self.settings, found)
        if any(role == "assistant" and name != caller.agent for name, role in profile.speakers.items()):
            await continuity.other_agents(database, caller, self.now, self.settings, found)

    async def _count(self, question: Question) -> past_questions.PastQuestion | None:
        today = self.now.astimezone(self.caller.timezone).date()
        if question.speaker or not (asked := past_questions.past_question(question.text, today, self.settings)):
            return None
        own = self.place.human.id if self.place and self.place.human else ""
        self.found.history = await past_questions.count(self.stores.database, self.caller, asked, self.now, own)
        return asked

    async def _on_request(self, question: Question, hits: Found, asked: past_questions.PastQuestion | None) -> None:
        """What only some requests ask for, and the others do not pay for."""
        database, caller, found, place = self.stores.database, self.caller, self.found, self.place
        conversation = place.conversation if place else ""
        if length := self._recipe.last_conversation or (_RESUMED if question.resumes else 0):
            await continuity.last_conversation(database, caller, conversation, length, found)
        if asked:
            if not asked.activity:
                found.memories = [self._within(asked.periods, one, one.item.updated_at) for one in found.memories]
                found.quotes = [self._within(asked.periods, one, one.item.created_at) for one in found.quotes]
        elif (name := list_named(question.text)) is not None and not is_list_edit(question.text):
            found.series = await series.list_edits(database, caller, name, conversation)
        elif question.wants_history:
            found.series = await series.versions(database, caller, hits.memories, self.settings.embedding.floor)

    def _within(self, periods: Sequence[Period], entry: Ranked[Item], at: datetime) -> Ranked[Item]:
        day = at.astimezone(self.caller.timezone).date()
        inside = not periods or entry.reason != ON_TOPIC or any(one.first <= day <= one.last for one in periods)
        return entry if inside else entry._replace(kept=False, reason="outside the period")
