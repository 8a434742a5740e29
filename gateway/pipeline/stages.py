"""The order of the stages: identify, recall, rewrite; then, once the provider has answered, `recording.py`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from gateway.dialects.stored_ids import StoredId, stored_ids
from gateway.domain.additions import Sent
from gateway.domain.caller import Access, Caller, MemoryStatus
from gateway.domain.errors import RequestError
from gateway.domain.prompts import Prompt, ToolCall
from gateway.domain.recall import Recollection
from gateway.identify.envelope import Envelope
from gateway.identify.identifier import Identifier
from gateway.memory.freshness import Freshness
from gateway.mining.idle import Glances
from gateway.mining.promises import Promises
from gateway.pipeline.exchange import Bypass, ChatRequest, Exchange, Retrieval
from gateway.pipeline.limits import OVERLOADED
from gateway.pipeline.promising import kept_to_forget, promised
from gateway.pipeline.quota import Quota
from gateway.pipeline.recording import BEHIND
from gateway.pipeline.shortfalls import Shortfalls
from gateway.pipeline.stored_ids import check_ids
from gateway.pipeline.tracing import with_account
from gateway.recall.gather import Cue, Recall
from gateway.rewrite.layout import Layout, lay_out
from gateway.rewrite.placement import Placed, place_block, replay, still_fitting
from gateway.rewrite.splice import splice
from gateway.runtime.backlog import Backlog
from gateway.runtime.faults import Faults
from gateway.runtime.guard import Guard
from gateway.settings import Settings


@dataclass(frozen=True, slots=True)
class Pipeline:
    """A stage that fails gives the value that follows its work in the call to `guard.stage`."""

    identifier: Identifier
    quota: Quota
    freshness: Freshness
    recall: Recall
    promises: Promises
    backlog: Backlog
    faults: Faults
    glances: Glances = field(default_factory=Glances)
    shortfalls: Shortfalls = field(default_factory=Shortfalls)

    async def prepare(self, request: ChatRequest) -> Exchange | Bypass:
        """Stores nothing, and raises only for a bad request."""
        guard, settings = self.guard(request.settings), request.settings
        exchange = await self._identify(request, guard)
        if isinstance(exchange, Bypass) or not exchange.caller.access.reads:
            return exchange
        caller, thread = exchange.caller, exchange.thread
        laying_out = lay_out(thread.prompt, thread.turns, caller, request.provider, settings)
        if not (layout := await guard.stage("rewrite", laying_out, None)):
            return replace(exchange, search="failed")
        cue = Cue(caller, thread.turns, thread.place, thread.prompt, layout.turns_seen, settings, request.at)
        exchange, sent, found = await self._recall(exchange, cue, layout)
        return await self._rewrite(exchange, cue, layout, sent, found)

    async def _identify(self, request: ChatRequest, guard: Guard) -> Exchange | Bypass:
        """Who is asking, where the turn stands in their conversation, and what the limits leave them."""
        envelope, prompt, settings, body = request.envelope, request.prompt, request.settings, request.document.body
        identify, stage = self.identifier, guard.stage
        who = identify.caller(envelope, prompt, settings)
        caller = await stage("identify", who, MemoryStatus.DEGRADED, refusal=RequestError)
        await check_ids(identify, guard, envelope, prompt, stored_ids(request.document.value), settings)
        if isinstance(caller, Caller):
            caller = await stage("identify", identify.as_known(caller), _perhaps_paused(caller), by=1 / 2)
        if not isinstance(caller, Caller):
            return Bypass(request, caller, guard)

        thread = identify.unread(prompt, caller, settings)
        if request.is_one_too_many:
            return Exchange(request, caller, thread, guard, body).without_memory(OVERLOADED)
        thread = await stage("identify", identify.read(thread, caller, settings), thread)
        thread = await stage("identify", identify.locate(thread, caller, settings, request.at), thread, by=1 / 2)
        if thread.follows_unstored:
            guard.lacks["earlier turns"] = BEHIND
        exchange = Exchange(request, caller, thread, guard, body)
        if exchange.is_stored and (cause := await self.quota.why_full(caller.owner, settings)):
            return exchange.without_storing(cause)
        return exchange

    async def _recall(
        self, exchange: Exchange, cue: Cue, layout: Layout
    ) -> tuple[Exchange, Sent | None, Recollection | None]:
        """What the conversation was sent before, and what a search finds, if one is called for."""
        caller, guard, stage = cue.caller, exchange.guard, exchange.guard.stage
        # First, since what the user just said may take back what was sent.
        is_idle = partial(self.glances.is_idle, caller.owner, cue.settings)
        await stage(
            "recall", self.freshness.before_recall(caller.owner, cue.settings, guard, cue.conversation, is_idle), None
        )
        sent = await stage("recall", self.recall.already_sent(cue, layout.append_only), None, by=1)
        sent = still_fitting(sent, layout, cue.settings)
        if caller.is_housekeeping or (sent and sent.own):
            guard.lacks |= {} if caller.is_housekeeping else self.shortfalls.of(cue)
            return replace(exchange, search="housekeeping" if caller.is_housekeeping else "repeated"), sent, None

        gathered = await stage("recall", self.recall.gather(cue, guard, is_briefed=sent is not None), None)
        found = gathered or Recollection(cue.turn)
        self.shortfalls.note(cue, guard.lacks)
        self.glances.note(caller.owner, "".join(cue.said[-1:]), found.glance)
        promise = await stage("recall", promised(self.promises, cue, found, exchange.is_full), None, by=1)
        exchange = replace(kept_to_forget(exchange, promise), search="ran" if gathered else "failed")
        return exchange, sent, found.promising(promise)

    async def _rewrite(
        self, exchange: Exchange, cue: Cue, layout: Layout, sent: Sent | None, found: Recollection | None
    ) -> Exchange:
        """The request's body, with what was sent before and what is new."""
        request, caller, stage, placed = exchange.request, cue.caller, exchange.guard.stage, replay(sent, layout)
        if found:
            placed = await stage("rewrite", place_block(found, sent, layout, caller, cue.settings, cue.now), placed)
        splicing = splice(request.dialect, request.document, placed)
        body, placed = await stage("rewrite", splicing, (exchange.body, Placed()))
        if layout.append_only and not (exchange.is_stored or request.is_dry or caller.is_housekeeping):
            self.recall.hold(cue, sent, placed.addition)
        return with_account(replace(exchange, body=body, placed=placed, room=layout.room), sent, found)

    async def run_tool(self, exchange: Exchange, call: ToolCall) -> str:
        """For the second pass."""
        exchange.guard.restart_clock()
        result = self.recall.run_tool(call, exchange.caller, exchange.request.settings, exchange.request.at)
        return await exchange.guard.stage("tools", result, '{"error": "Memory is not available just now."}', by=1)

    async def admit(self, envelope: Envelope, named: Sequence[StoredId], settings: Settings) -> Retrieval | None:
        """For a call that passes through, and names what a provider stores. Raises if that is another user's."""
        guard = self.guard(settings)
        owner = await check_ids(self.identifier, guard, envelope, Prompt("", ()), named, settings)
        may_store = envelope.header("X-Memory").lower() not in ("off", "read-only")
        return Retrieval(owner, guard) if owner and may_store else None

    def guard(self, settings: Settings) -> Guard:
        return Guard(self.faults, self.backlog, settings.recall.timeout)


def _perhaps_paused(caller: Caller) -> Caller | MemoryStatus:
    """Nothing of theirs is shown. Recording looks for a pause again."""
    return replace(caller, access=Access.WRITE_ONLY) if caller.access.writes else MemoryStatus.DEGRADED
