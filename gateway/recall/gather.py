"""The recall stage. A piece that fails or is late is left out."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import get_args

from gateway.domain.additions import Addition, Sent
from gateway.domain.caller import Caller
from gateway.domain.memories import Category, Instruction
from gateway.domain.messages import Place
from gateway.domain.periods import Period
from gateway.domain.prompts import Prompt, ToolCall
from gateway.domain.readings import Part
from gateway.domain.recall import ON_TOPIC, Candidate, Found, Item, Question, Ranked, Recollection
from gateway.domain.tallies import Tally
from gateway.language.lists import is_list_edit, list_named
from gateway.language.markup import prose
from gateway.memory import orders
from gateway.memory.projects import named_in
from gateway.memory.search import Search
from gateway.memory.user_cache import UserCache, UserState
from gateway.models.encoder import Vector
from gateway.models.local import Models
from gateway.recall import brief, continuity, past_questions, series
from gateway.recall.candidates import candidates, embed_question
from gateway.recall.hints import applying
from gateway.recall.past_questions import PastQuestion
from gateway.recall.question import asks_for_format, focus, read_question
from gateway.recall.ranking import foremost, rank
from gateway.recall.replay import Unrecorded, already_sent, recorded
from gateway.recall.tools import run_tool
from gateway.runtime.guard import Guard
from gateway.settings import Settings
from gateway.settings.schema import Recipe
from gateway.transcript.turns import StoredTurns

# Of each category that is always shown, the most important are chosen among this many of the newest.
_CONSIDERED = 30
_RESUMED = 6
# Tokens. With less, few whole messages would fit.
_TIGHT = 800
# A follow-up may take its subject from this far back.
_TURNS_READ = 4
# Shares of the timeout. The early steps leave time for the later ones.
_EARLY, _LATE = 2 / 3, 1


@dataclass(frozen=True, slots=True)
class Cue:
    """What recall is given."""

    caller: Caller
    turns: StoredTurns
    place: Place | None
    prompt: Prompt
    # How many of the request's turns fit the model's window.
    turns_seen: int
    settings: Settings
    now: datetime
    # It has no project, and names the one that it is shown.
    is_visiting: bool = False

    @property
    def turn(self) -> int:
        return self.place.turn if self.place else max(1, len(self.turns.turns))

    @property
    def said(self) -> list[str]:
        """The user's last few messages in the request, the newest last."""
        return [self.turns.human(at).content for at in range(len(self.turns.turns))[-_TURNS_READ:]]

    @property
    def conversation(self) -> str:
        return self.place.conversation if self.place else ""

    @property
    def recipe(self) -> Recipe:
        return self.settings.modes[self.caller.mode]

    @property
    def today(self) -> date:
        return self.now.astimezone(self.caller.timezone).date()


class Recall:
    def __init__(self, search: Search, models: Models, cache: UserCache, unrecorded: Unrecorded) -> None:
        self._database, self._search, self._models = search.database, search, models
        self._cache, self._unrecorded = cache, unrecorded

    def begin(self, text: str) -> None:
        """Embedding and reading are the longest steps, so they start while the request is still being located."""
        self._search.embedder.start(asked := focus(text))
        self._models.glance(prose(asked))

    async def already_sent(self, cue: Cue, append_only: bool) -> Sent | None:
        caller, turns, keeps = cue.caller, cue.turns, cue.prompt.provider_keeps
        if not append_only:
            return None
        held = self._unrecorded.find(caller, cue.prompt, turns)
        stored = await recorded(self._database, caller, cue.place, turns, keeps) if cue.place else ((), False)
        # The one that reaches the newest turn. Failing that, the one that this request's own earlier turns are in.
        runs = (stored, held) if cue.place and caller.access.writes else (held, stored)
        for run, again in sorted(runs, key=lambda one: not one[1]):
            if sent := await already_sent(self._database, caller, run, again, turns, keeps, cue.now):
                return sent
        return None

    def hold(self, cue: Cue, sent: Sent | None, addition: Addition) -> None:
        if addition.since_turn:
            self._unrecorded.hold(cue.caller, cue.prompt, cue.turns, sent, addition)

    async def gather(self, cue: Cue, guard: Guard, is_briefed: bool) -> Recollection:
        """`is_briefed`: the conversation keeps its first block, and so the project's brief."""
        settings, said, attempt = cue.settings, cue.said, guard.attempt
        found = Recollection(cue.turn, bool(cue.prompt.schema) or any(map(asks_for_format, said[-1:])))
        state = await attempt("store", self._state(cue), UserState(), _EARLY)
        if not cue.caller.project and (named := named_in(said, state.projects)):
            cue = replace(cue, caller=replace(cue.caller, project=named), is_visiting=True)
            state = await attempt("store", self._state(cue), state, _EARLY)
        caller = cue.caller
        found = await attempt("store", self._with_thread(found, cue, state), found, _EARLY)
        unsent = [message.content for message in found.recent if message.role == "user" and len(said) == 1]
        glance = asyncio.ensure_future(attempt("embedder", self._glance("".join(said[-1:])), (), _EARLY))

        def read(parts: Sequence[Part]) -> Question:
            return read_question([*unsent, *said], parts, state.speakers, cue.today, settings.stop_words)

        async def once_glanced() -> Question:
            return read(await glance)

        question, as_read = read(()), asyncio.ensure_future(once_glanced())
        past = None if question.speaker else past_questions.past_question(question.text, cue.today, settings)

        embedder = self._search.embedder
        vector = asyncio.ensure_future(attempt("embedder", embed_question(embedder, question), None, _EARLY))
        # Counting takes a thread a while, and needs nothing from the search.
        counted = asyncio.ensure_future(attempt("store", self._count(cue, past), (), _LATE))
        leading = foremost(state.memories, cue.recipe, settings.ranking, cue.now)
        # Whoever asks about a speaker by name is someone else.
        profile = state.profile if cue.recipe.always_budget and not question.speaker else []
        searching = candidates(self._search, caller, question, vector, settings.recall.memories, as_read)
        hits = await attempt("index", searching, Found([], []), _LATE)
        question, found = await as_read, replace(found, glance=await glance)

        memories = {one.item.id: one for one in (*map(Candidate, (*leading, *profile)), *hits.memories)}
        every = Found(list(memories.values()), hits.messages)
        ranked, quotes = rank(every, question, cue.recipe, settings, cue.now, caller.timezone, profile=profile)
        instructions = await self._instructions(cue, state, question, await vector, guard)
        found = replace(found, memories=ranked, quotes=quotes, instructions=instructions, history=await counted)
        is_tight = caller.budget < _TIGHT
        is_brief = question.is_personal and not question.recalls and (is_tight or not question.looks_back)
        found = replace(found, is_brief=is_brief, recalls=question.recalls)
        if caller.project and cue.recipe.always_budget and not (cue.is_visiting or is_briefed):
            found = replace(found, brief=brief.in_order(state.brief, found))
            last_task = brief.with_last_task(found, self._database, caller, cue.conversation)
            found = await attempt("store", last_task, found, _LATE)
        return await attempt("store", self._with_requested(found, cue, question, hits, past), found, _LATE)

    async def run_tool(self, call: ToolCall, caller: Caller, settings: Settings, now: datetime) -> str:
        return await run_tool(self._search, self._cache, caller, call, settings, now)

    async def _glance(self, text: str) -> Sequence[Part]:
        return await asyncio.shield(self._models.glance(prose(focus(text))))

    async def _state(self, cue: Cue) -> UserState:
        always = cue.recipe.always
        # With no topic filter, every category competes.
        wanted: Sequence[Category] = list(always) if cue.settings.ranking.relevance else get_args(Category)
        limits = {category: max(_CONSIDERED, always.get(category, 0)) for category in wanted}
        return await self._cache.get(cue.caller.owner, cue.caller.reach, limits)

    async def _with_thread(self, found: Recollection, cue: Cue, state: UserState) -> Recollection:
        database, caller, place, settings = self._database, cue.caller, cue.place, cue.settings
        found = replace(found, orders=await orders.active(database, caller.owner, state.orders, place, cue.now))
        if place:
            found = await continuity.with_this_conversation(found, database, caller, place, cue.turns_seen, settings)
        if any(role == "assistant" and name != caller.agent for name, role in state.speakers.items()):
            found = await continuity.with_other_agents(found, database, caller, cue.now, settings.recall.handover_hours)
        return found

    async def _count(self, cue: Cue, past: PastQuestion | None) -> Sequence[Tally]:
        own = cue.place.human.id if cue.place and cue.place.human else ""
        return await past_questions.count(self._database, cue.caller, past, cue.now, own) if past else ()

    async def _instructions(
        self, cue: Cue, state: UserState, question: Question, vector: Vector | None, guard: Guard
    ) -> list[Instruction]:
        here = ("", cue.conversation)
        known = [row for row in state.instructions if row.category in cue.recipe.instructions]
        if cue.is_visiting:
            known = [replace(row, context_hints=(row.text,)) if row.project else row for row in known]
        found = [row for row in known if row.conversation in here and not row.context_hints]
        if hinted := [row for row in known if row.conversation in here and row.context_hints]:
            matching = applying(hinted, "".join(cue.said[-1:]), question, vector, self._search.embedder, cue.settings)
            found += await guard.attempt("embedder", matching, (), _LATE)
        return found

    async def _with_requested(
        self, found: Recollection, cue: Cue, question: Question, hits: Found, past: PastQuestion | None
    ) -> Recollection:
        """What only some requests ask for, and the others do not pay for."""
        database, caller = self._database, cue.caller
        if length := cue.recipe.last_conversation or (_RESUMED if question.resumes else 0):
            found = await continuity.with_last_conversation(found, database, caller, cue.conversation, length)
        if past and past.activity:
            return found
        if past:
            memories = [_within(past.periods, one, one.item.updated_at, caller) for one in found.memories]
            quotes = [_within(past.periods, one, one.item.created_at, caller) for one in found.quotes]
            return replace(found, memories=memories, quotes=quotes)
        if (name := list_named(question.text)) is not None and not is_list_edit(question.text):
            return replace(found, series=await series.list_edits(database, caller, name, cue.conversation))
        if question.wants_history:
            floor = cue.settings.embedding.floor
            return replace(found, series=await series.versions(self._search, caller, question.text, hits, floor))
        return found


def _within(periods: Sequence[Period], entry: Ranked[Item], at: datetime, caller: Caller) -> Ranked[Item]:
    day = at.astimezone(caller.timezone).date()
    inside = not periods or entry.reason != ON_TOPIC or any(one.first <= day <= one.last for one in periods)
    return entry if inside else entry._replace(kept=False, reason="outside the period")
