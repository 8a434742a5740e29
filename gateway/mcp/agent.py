"""One tool call: whose it is, and what it does."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from pydantic import BaseModel

from gateway.domain.caller import Caller, MemoryStatus
from gateway.domain.errors import RequestError
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.prompts import Prompt
from gateway.identify.caller import identify
from gateway.identify.envelope import Envelope
from gateway.language.text import clipped
from gateway.mcp.tools import TOOLS, Forgotten, Found, Kept, Known, Quote
from gateway.mcp.turn import turn_that_called
from gateway.memory.projects import named_in
from gateway.mining.dictation import Dictation
from gateway.pipeline.recording import BEHIND
from gateway.recall.lookup import look_up
from gateway.recall.tools import LONGEST_QUOTE, RESULTS
from gateway.settings import Settings
from gateway.storage import projects
from gateway.storage.messages import MESSAGES
from gateway.wiring.serving import Parts

_NO_USER = "The memory server was not told who the user is. Its URL should end in /u/NAME/mcp, or X-User-Id be sent."


@dataclass(frozen=True, slots=True)
class Agent:
    parts: Parts
    settings: Settings
    envelope: Envelope

    async def run(self, tool: str, argument: str) -> BaseModel:
        limits, caller = self.parts.limits, await self._caller(TOOLS[tool].writes)
        limits.count(caller.owner, self.settings)
        with limits.open_call(self.settings):
            if tool == "remember":
                await self.parts.quota.take({caller.owner: len(argument.encode())}, self.settings)
            return await self._run(caller, tool, argument)

    async def _run(self, caller: Caller, tool: str, argument: str) -> BaseModel:
        parts, guard = self.parts, self.parts.pipeline.guard(self.settings)
        turn = await turn_that_called(parts.database, caller, tool, argument, parts.recording.is_answering)
        await parts.freshness.before_recall(caller.owner, self.settings, guard, turn.conversation if turn else "")
        if parts.outbox.is_behind(caller.owner):
            guard.lacks["earlier turns"] = BEHIND
        now = datetime.now(UTC)
        if turn and not caller.project:
            caller = replace(caller, project=turn.project)
        if tool == "search_memory":
            found = await self._search(caller, argument, turn, now)
            return found.model_copy(update={"incomplete": "; ".join(guard.lacks.values()) or None})
        dictation = Dictation(parts.forgetter, caller, turn, self.settings, now)
        if tool == "forget":
            await dictation.forget(argument)
            return Forgotten(id=argument)
        memory, is_new, replaced = await dictation.remember(argument)
        if not caller.access.reads:
            return Kept(outcome="added" if is_new else "already known", memory=None, replaced=[])
        return Kept(
            outcome="added" if is_new else "already known",
            memory=_known(memory, caller),
            replaced=[_known(one, caller) for one in replaced],
        )

    async def _caller(self, writes: bool) -> Caller:
        # A client's housekeeping is told by its prompt, and here there is none.
        clients = {name: one.model_copy(update={"housekeeping": ()}) for name, one in self.settings.clients.items()}
        caller = identify(self.envelope, Prompt("", ()), self.settings.model_copy(update={"clients": clients}))
        if not isinstance(caller, Caller):
            raise RequestError(_NO_USER if caller is MemoryStatus.NO_USER else "Memory is off here.")
        if not (caller.access.writes if writes else caller.access.reads):
            raise RequestError(f"Memory is {caller.access} here.")
        if not isinstance(known := await self.parts.pipeline.identifier.as_known(caller), Caller):
            raise RequestError("The user has paused their memory.")
        return known

    async def _search(self, caller: Caller, query: str, turn: Message | None, now: datetime) -> Found:
        if not caller.project:
            caller = replace(caller, project=named_in([query], await projects.known(self.parts.database, caller.owner)))
        memories, quotes = await look_up(
            self.parts.search, self.parts.cache, caller, query, RESULTS, self.settings, now
        )
        found: list[Memory | Message] = [*(one.item for one in memories), *(one.item for one in quotes)]
        private = max((one.sensitive or "" for one in found), default="")
        if turn and private and caller.access.writes:
            # The reply may repeat it, and is held to be as private as its question.
            async with self.parts.database.transaction(caller.owner) as tx:
                await MESSAGES.update(tx, caller.owner, turn.id, sensitive=private)
        # The question that the agent is working on is the nearest, and no news.
        said = [one.item for one in quotes if not (turn and one.item.id == turn.id)]
        return Found(memories=[_known(one.item, caller) for one in memories], quotes=[_quote(m, caller) for m in said])


def _known(memory: Memory, caller: Caller) -> Known:
    return Known(
        id=memory.id,
        text=memory.text,
        category=memory.category,
        author=memory.author,
        said=memory.updated_at.astimezone(caller.timezone).date(),
        project=memory.project,
    )


def _quote(message: Message, caller: Caller) -> Quote:
    said = message.created_at.astimezone(caller.timezone).date()
    return Quote(id=message.id, text=clipped(message.content, LONGEST_QUOTE), by=message.role, said=said)
