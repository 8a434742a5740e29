"""Fetching the pieces of a recollection. A piece that fails or is late is left out."""

import asyncio
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar, get_args

from gateway.domain.caller import Caller
from gateway.domain.memories import Category, Instruction
from gateway.domain.messages import Message, Place
from gateway.domain.recall import Candidate, Question, Recollection
from gateway.index.vectors import Vector
from gateway.language.keywords import terms
from gateway.memory.profiles import Profile
from gateway.memory.stores import Stores
from gateway.recall.question import read_question
from gateway.recall.ranking import Found, rank
from gateway.recall.searching import embed_question, search
from gateway.settings import Settings
from gateway.settings.schema import Recipe
from gateway.storage import conversations, messages, working_memories
from gateway.storage.conversations import CONVERSATIONS

T = TypeVar("T")
# Of each category that is always shown, the most important are chosen among this many of the newest.
_CONSIDERED = 30
_RESUMED = 6
# How far above the model's floor a hint must be to count as the request's topic.
_HINT_MARGIN = 0.2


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
    degraded: bool = field(default=False, init=False)

    @property
    def _recipe(self) -> Recipe:
        return self.settings.modes[self.caller.mode]

    async def run(self, deadline: float) -> None:
        stores, settings, caller, found = self.stores, self.settings, self.caller, self.found
        # The early steps leave time for the later ones.
        early = deadline - settings.recall.timeout / 3
        await stores.backlog.wait_for(caller.owner, settings.recall.timeout / 4)
        profile = await self._attempt("store", self._profile(), early)
        thread = asyncio.ensure_future(self._attempt("store", self._thread(), early))
        question = self._question(profile)
        if not question.context and len(self.said) == 1 and self.place and self.place.parent and question.follows_up:
            await thread
            question = self._question(profile)
        vector, _ = await asyncio.gather(
            self._attempt("embedder", embed_question(stores.embedder, question), early), thread
        )
        places = settings.recall.memories
        searching = search(stores, caller.owner, caller.scope, question, vector, caller.budget, places, caller.timezone)
        hits = await self._attempt("index", searching, deadline) or Found([], [])
        memories = {memory.id: Candidate(memory) for memory in (profile.memories if profile else ())}
        memories |= {one.item.id: one for one in hits.memories}
        candidates = Found(list(memories.values()), hits.messages)
        found.memories, found.quotes = rank(candidates, question, self._recipe, settings, self.now, caller.timezone)
        for instruction in profile.instructions if profile else ():
            if await self._applies(instruction, question, vector, deadline):
                found.instructions.append(instruction)
        if length := self._recipe.last_conversation or (_RESUMED if question.resumes else 0):
            await self._attempt("store", self._resume(length), deadline)

    async def _attempt(self, part: str, work: Awaitable[T], deadline: float) -> T | None:
        with self.stores.faults.guard(part):
            async with asyncio.timeout_at(deadline):
                return await work
        self.degraded = True
        return None

    async def _profile(self) -> Profile:
        # With no topic filter, every category competes.
        wanted: Sequence[Category] = (
            list(self._recipe.always) if self.settings.ranking.relevance else get_args(Category)
        )
        limits = {category: max(_CONSIDERED, self._recipe.always.get(category, 0)) for category in wanted}
        return await self.stores.profiles.get(self.caller.owner, self.caller.scope, limits)

    def _question(self, profile: Profile | None) -> Question:
        unsent = (
            [message.content for message in self.found.recent if message.role == "user"] if len(self.said) == 1 else []
        )
        today = self.now.astimezone(self.caller.timezone).date()
        return read_question(
            [*unsent, *self.said], profile.speakers if profile else {}, today, self.settings.stop_words
        )

    async def _thread(self) -> None:
        database, owner, scope, place = self.stores.database, self.caller.owner, self.caller.scope, self.place
        if place is None:
            return
        self.found.previous_message_at = await messages.last_spoke_at(
            database, owner, scope, place.human.id if place.human else ""
        )
        self.found.recent = self._visible(
            await messages.branch(database, owner, place.parent, self.settings.recall.recent_messages)
        )
        shared = self.settings.working_memory.per == "user"
        if shared or place.parent or self.caller.conversation:
            self.found.working_memory = await working_memories.visible(
                database, owner, scope, "" if shared else place.conversation
            )
        seen = max(len(self.said), 1 + sum(message.role == "user" for message in self.found.recent))
        if place.turn > seen and (conversation := await CONVERSATIONS.get(database, owner, place.conversation)):
            self.found.summary = conversation.summary if conversation.scope in ("", scope) else ""

    async def _resume(self, length: int) -> None:
        database, owner, scope = self.stores.database, self.caller.owner, self.caller.scope
        earlier = await conversations.previous(database, owner, scope, self.place.conversation if self.place else "", 3)
        for conversation in earlier:
            if len(self.found.resumed) < length // 2:
                self.found.resumed += self._visible(await messages.branch(database, owner, conversation.head, length))
                notes = await working_memories.visible(database, owner, scope, conversation.id)
                self.found.working_memory = notes | self.found.working_memory

    async def _applies(
        self, instruction: Instruction, question: Question, vector: Vector | None, deadline: float
    ) -> bool:
        if instruction.category not in self._recipe.instructions:
            return False
        asked = (
            {
                *question.terms,
                *question.context_terms,
                *terms(self.said[-1][:4000] if self.said else "", self.settings.stop_words),
            }
            if instruction.context_hints
            else set()
        )
        for hint in instruction.context_hints:
            if (words := set(terms(hint, self.settings.stop_words))) and words <= asked:
                return True
        for hint in instruction.context_hints if vector is not None else ():
            topic = await self._attempt("embedder", self.stores.embedder.embed(hint), deadline)
            if (
                topic is not None
                and vector is not None
                and topic @ vector >= self.settings.embedding.floor + _HINT_MARGIN
            ):
                return True
        return not instruction.context_hints

    def _visible(self, found: list[Message]) -> list[Message]:
        return [message for message in found if message.scope in ("", self.caller.scope) and not message.hidden]
