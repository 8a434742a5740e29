"""The identify stage."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from gateway.dialects.stored_ids import StoredId
from gateway.domain.caller import Caller, MemoryStatus, Owner
from gateway.domain.prompts import Prompt
from gateway.identify.caller import identify
from gateway.identify.envelope import Envelope
from gateway.identify.locate import is_tool_input, locate, locate_after, locate_after_last
from gateway.identify.ownership import check_ids
from gateway.identify.pooling import PoolingWatch
from gateway.identify.provider_history import with_provider_history, with_referenced
from gateway.identify.thread import Thread
from gateway.identify.workplace import in_project
from gateway.memory.erasure_log import ErasureLog
from gateway.runtime.threads import is_large, off_loop
from gateway.settings import Settings
from gateway.storage import pauses, provider_ids
from gateway.storage.database import Database
from gateway.storage.provider_ids import Given
from gateway.transcript.fingerprints import call_shape
from gateway.transcript.turns import StoredTurns, stored_turns


class Identifier:
    def __init__(
        self,
        database: Database,
        erasures: ErasureLog,
        is_behind: Callable[[Owner], bool],
        on_question: Callable[[str], None],
    ) -> None:
        """`is_behind` says whether the database lacks a user's turn. `on_question` hears each newest message early."""
        self._database, self._erasures, self._is_behind, self._on_question = database, erasures, is_behind, on_question
        self._pooling = PoolingWatch()

    async def caller(self, envelope: Envelope, prompt: Prompt, settings: Settings) -> Caller | MemoryStatus:
        caller = await off_loop(is_large(prompt.messages), lambda: identify(envelope, prompt, settings))
        if isinstance(caller, Caller):
            self._pooling.look(envelope, caller.owner.user, caller.named_by, settings.identity.user_from)
        return caller

    async def given(self, app: str, named: Sequence[StoredId]) -> dict[StoredId, list[Given]]:
        found = await provider_ids.given(self._database, app, [one.id for one in named])
        return {one: found[one.id] for one in named if one.id in found}

    async def check_ids(
        self, envelope: Envelope, prompt: Prompt, given: Mapping[StoredId, Sequence[Given]], settings: Settings
    ) -> Owner | None:
        return await check_ids(self._database, envelope, prompt, given, settings)

    async def as_known(self, caller: Caller) -> Caller | MemoryStatus:
        """With what the database knows of them."""
        if await pauses.is_paused(self._database, caller.owner):
            return MemoryStatus.OFF
        return await in_project(self._database, caller)

    def unread(self, prompt: Prompt, caller: Caller, settings: Settings) -> Thread:
        return Thread(prompt, StoredTurns((), settings), self._erasures.latest, self._is_behind(caller.owner))

    async def read(self, thread: Thread, caller: Caller, settings: Settings) -> Thread:
        turns = await stored_turns(thread.prompt, caller.clients, settings)
        if caller.access.reads and turns.turns and not caller.is_housekeeping:
            self._on_question(turns.human(turns.newest).content)
        return replace(thread, turns=turns)

    async def locate(self, thread: Thread, caller: Caller, settings: Settings, now: datetime) -> Thread:
        noted = await self._erasures.up_to_date()
        return await self._located(replace(thread, erasure_noted=noted), caller, settings, now)

    async def settle(self, thread: Thread, caller: Caller, settings: Settings, now: datetime) -> Thread:
        """Just before recording: a place that an outage left in doubt is looked up again."""
        is_sure = thread.is_located and not thread.follows_unstored
        return thread if is_sure else await self._located(thread, caller, settings, now)

    async def _located(self, thread: Thread, caller: Caller, settings: Settings, now: datetime) -> Thread:
        database, prompt, turns = self._database, thread.prompt, thread.turns
        follows = referenced = place = None
        if prompt.provider_keeps and all(turn.is_sent for turn in turns.turns):
            prompt, follows = await with_provider_history(database, caller, prompt)
        if any(said.item_ids for said in prompt.messages):
            prompt, referenced = await with_referenced(database, caller, prompt)
        if prompt is not thread.prompt:
            turns = await stored_turns(prompt, caller.clients, settings)
        if follows and turns.turns:
            place = await locate_after(database, caller, turns, follows)
        elif referenced and turns.turns:
            place = await locate_after_last(database, caller, turns, referenced)
        elif turns.turns and not await is_tool_input(database, caller, turns, now):
            place = await locate(database, caller, turns, call_shape(prompt), now)
        return replace(thread, prompt=prompt, turns=turns, place=place, is_located=True)
