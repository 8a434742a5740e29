"""The order of the stages: identify, recall, rewrite; then, once the provider has answered, record."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from gateway.dialects.stored_ids import StoredId, stored_ids
from gateway.domain.caller import Caller, MemoryStatus, Owner
from gateway.domain.errors import RequestError
from gateway.domain.prompts import Prompt, ToolCall, Utterance
from gateway.domain.recall import Promise, Recollection
from gateway.identify.envelope import Envelope
from gateway.identify.identifier import Identifier
from gateway.memory.freshness import Freshness
from gateway.mining.promises import Promises
from gateway.mining.review.lines import Lines
from gateway.pipeline.exchange import Bypass, ChatRequest, Exchange, Retrieval, Search
from gateway.pipeline.tracing import carried_over, trace
from gateway.recall.explain import scores
from gateway.recall.gather import Cue, Recall
from gateway.record.outbox import Outbox
from gateway.record.recorder import Outcome, Receipt, Recorder
from gateway.rewrite.layout import lay_out
from gateway.rewrite.placement import Placed, place_block, replay, still_fitting
from gateway.rewrite.splice import splice
from gateway.runtime import counting
from gateway.runtime.backlog import Backlog
from gateway.runtime.faults import Faults
from gateway.runtime.guard import Guard
from gateway.runtime.metrics import Metrics
from gateway.runtime.trace_writer import TraceWriter
from gateway.settings import Settings
from gateway.upstream.mining_model import Line

log = logging.getLogger(__name__)
# Characters. A huge reply takes a while to search for secrets, which is no sign of a slow store.
_READ_A_SECOND = 500_000


class Pipeline:
    def __init__(
        self,
        identifier: Identifier,
        freshness: Freshness,
        recall: Recall,
        promises: Promises,
        recorder: Recorder,
        outbox: Outbox,
        lines: Lines,
        traces: TraceWriter,
        metrics: Metrics,
        backlog: Backlog,
        faults: Faults,
    ) -> None:
        self._identifier, self._recall, self._recorder, self._outbox = identifier, recall, recorder, outbox
        self._freshness, self._promises, self._lines = freshness, promises, lines
        self._under_way: dict[str, Owner] = {}
        self._traces, self._metrics, self._backlog, self._faults = traces, metrics, backlog, faults

    async def prepare(self, request: ChatRequest) -> Exchange | Bypass:
        """Stores nothing, and raises only for a bad request. A stage that fails gives the value after its work."""
        prompt, settings, now = request.prompt, request.settings, request.at
        guard = Guard(self._faults, self._backlog, settings.recall.timeout)
        identify, recall, stage = self._identifier, self._recall, guard.stage

        who = identify.caller(request.envelope, prompt, settings)
        caller = await stage("identify", who, MemoryStatus.DEGRADED, refusal=RequestError)
        await self._check_ids(guard, request.envelope, prompt, stored_ids(request.document.value), settings)
        if isinstance(caller, Caller):
            caller = await stage("identify", identify.as_known(caller), caller, by=1 / 2)
        if not isinstance(caller, Caller):
            return Bypass(request, caller, guard)
        unread = identify.unread(prompt, caller, settings)
        unplaced = await stage("identify", identify.read(unread, caller, settings), unread)
        thread = await stage("identify", identify.locate(unplaced, caller, settings, now), unplaced, by=1 / 2)
        untouched = Exchange(request, caller, thread, guard, request.document.body)
        if untouched.is_stored and self._outbox.is_stalled:
            guard.lacks["record"] = "turns are waiting for the database"
        if not caller.access.reads:
            return replace(untouched, search="write-only")

        layout = await stage("rewrite", lay_out(thread.prompt, thread.turns, caller, request.provider, settings), None)
        if layout is None:
            return untouched
        cue = Cue(caller, thread.turns, thread.place, thread.prompt, layout.turns_seen, settings, now)
        # First, since what the user just said may take back what was sent.
        await stage("recall", self._freshness.before_recall(caller.owner, cue.conversation, settings, guard), None)
        sent = await stage("recall", recall.already_sent(cue, layout.append_only), None, by=1)
        sent = still_fitting(sent, layout, settings)
        found, placed = Recollection(cue.turn), replay(sent, layout)
        search: Search = "housekeeping" if caller.is_housekeeping else "repeated"
        if not (caller.is_housekeeping or (sent and sent.own)):
            gathered = await stage("recall", recall.gather(cue, guard, is_briefed=sent is not None), None)
            found, search = (gathered, "ran") if gathered else (found, "failed")
            found = found.promising(await stage("recall", self._promise(cue, found), None, by=1))
            placed = await stage("rewrite", place_block(found, sent, layout, caller, settings, now), placed)

        spliced = splice(request.dialect, request.document, placed)
        body, placed = await stage("rewrite", spliced, (request.document.body, Placed()))
        if layout.append_only and not (untouched.is_stored or request.is_dry or caller.is_housekeeping):
            recall.hold(cue, sent, placed.addition)
        carried = carried_over(sent, placed.addition)
        weighed = scores(found, {*placed.addition.shown, *(carried.ids if carried else ())}, all_of_them=request.is_dry)
        return Exchange(request, caller, thread, guard, body, placed, layout.room, weighed, search, carried)

    @contextmanager
    def under_way(self, prepared: Exchange | Bypass) -> Iterator[None]:
        """While the provider answers."""
        if isinstance(prepared, Exchange) and prepared.is_stored:
            self._under_way[prepared.request.id] = prepared.caller.owner
        try:
            yield
        finally:
            self._under_way.pop(prepared.request.id, None)

    def is_answering(self, owner: Owner) -> bool:
        """Whether a turn of this user's is yet to be recorded."""
        return owner in self._under_way.values()

    async def admit(self, envelope: Envelope, named: Sequence[StoredId], settings: Settings) -> Retrieval | None:
        """For a call that passes through, and names what a provider stores. Raises if that is another user's."""
        guard = Guard(self._faults, self._backlog, settings.recall.timeout)
        owner = await self._check_ids(guard, envelope, Prompt("", ()), named, settings)
        may_store = envelope.header("X-Memory").lower() not in ("off", "read-only")
        return Retrieval(owner, guard) if owner and may_store else None

    async def _check_ids(
        self, guard: Guard, envelope: Envelope, prompt: Prompt, named: Sequence[StoredId], settings: Settings
    ) -> Owner | None:
        if not named:
            return None
        given = await guard.stage("identify", self._identifier.given(envelope.app, named), None, by=1 / 2)
        if not given:
            return None
        # With no deadline, or a request could get past by being slow to read.
        check = self._identifier.check_ids(envelope, prompt, given, settings)
        return await guard.stage("identify", check, None, refusal=RequestError)

    async def _promise(self, cue: Cue, found: Recollection) -> Promise | None:
        if not cue.place or cue.turns.turns[-1].steps:
            return None
        text, name = cue.said[-1], cue.turns.turns[-1].name
        return await self._promises.work_out(text, found.glance, name, cue.caller, cue.place, cue.settings, cue.now)

    async def run_tool(self, exchange: Exchange, call: ToolCall) -> str:
        exchange.guard.restart_clock()
        result = self._recall.run_tool(call, exchange.caller, exchange.request.settings, exchange.request.at)
        return await exchange.guard.stage("tools", result, '{"error": "Memory is not available just now."}', by=1)

    async def record(
        self, exchange: Exchange, reply: Utterance | None, reply_id: str, line: Line | None
    ) -> Receipt | None:
        """Call it once the provider has accepted the request, and before the client has the reply's end."""
        caller, settings, asked_at = exchange.caller, exchange.request.settings, exchange.request.at
        answered_at, addition = datetime.now(UTC), exchange.placed.addition

        async def write() -> Receipt:
            with self._backlog.serving():
                thread = await self._identifier.settle(exchange.thread, caller, settings, asked_at)
                if not thread.place:
                    return Receipt("", None)
                said = thread.prompt, thread.turns, thread.place, addition, reply, reply_id
                outcome = Outcome(caller, *said, asked_at, answered_at, thread.erasure_noted)
                receipt = await self._recorder.record(outcome, settings)
                self._lines.hold(caller.owner, receipt.message, line)
                return receipt

        with exchange.guard.timed("record"):
            receipt = await self._outbox.put(caller.owner, write, _patience(reply, settings))
        if receipt is None:
            exchange.guard.lacks["record"] = "this turn is not stored yet"
        return receipt

    async def record_retrieved(self, owner: Owner, reply: Utterance, settings: Settings) -> None:
        """As `record`, for a reply whose turn was recorded before it was ready."""
        write = partial(self._recorder.record_retrieved, owner, reply, settings)
        await self._outbox.put(owner, write, _patience(reply, settings))
        self._backlog.wake()

    def finish(self, prepared: Exchange | Bypass, receipt: Receipt | None, provider_status: int) -> None:
        """Count it, log it and trace it, however it ended. `provider_status` is 0 if the client left first."""
        guard, added = prepared.guard, prepared.tokens_added if isinstance(prepared, Exchange) else None
        # Only now, or mining would come before the reply's end.
        if receipt:
            self._backlog.wake()
        self._metrics.observe(prepared.status, guard.timings, added)
        fields = {"id": prepared.request.id, "status": prepared.status, "tokens": added or 0}
        log.info("request", extra={"fields": fields | {"added_ms": guard.added_ms, "provider_status": provider_status}})
        self._count(prepared, provider_status)
        if isinstance(prepared, Exchange) and prepared.request.settings.traces.count:
            kept = trace(prepared, receipt, provider_status)
            self._traces.add(prepared.caller.owner, kept, prepared.thread.erasure_noted)

    def _count(self, prepared: Exchange | Bypass, provider_status: int) -> None:
        request, nobody = prepared.request, Owner(prepared.request.envelope.app, "")
        # Many providers cannot count tokens, and clients expect that. Nor is a provider's state any one user's.
        if provider_status and not request.is_dry:
            self._traces.count(nobody, request.at, {f"{counting.PROVIDER}:{provider_status}": 1})
        counted = counting.of_request(prepared.status, provider_status)
        if isinstance(prepared, Exchange):
            counted += counting.of_exchange(
                prepared.tokens_added, prepared.guard.added_ms, prepared.placed.addition.shown
            )
            self._traces.count(prepared.caller.owner, request.at, counted, prepared.thread.erasure_noted)
        else:
            self._traces.count(nobody, request.at, counted)


def _patience(reply: Utterance | None, settings: Settings) -> float:
    return settings.recall.timeout + (len(reply.text) / _READ_A_SECOND if reply else 0)
