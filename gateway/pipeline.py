"""The order of the stages: identify, recall, rewrite; then, once the provider has answered, record."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Any

from gateway.domain.caller import Caller, MemoryStatus
from gateway.domain.exchange import Prompt, ToolCall, Utterance
from gateway.domain.messages import Place
from gateway.domain.recall import Recollection
from gateway.domain.traces import Trace
from gateway.identify.caller import identify
from gateway.identify.kept import with_kept_history
from gateway.identify.sources import Envelope, PoolingWatch
from gateway.identify.threads import is_tool_input, locate, locate_after
from gateway.identify.turns import read_turns
from gateway.language.secrets import redact
from gateway.language.text import storable, tokens
from gateway.memory.catching_up import catch_up
from gateway.memory.fingerprints import StoredTurns, call_shape
from gateway.memory.ids import new_id
from gateway.memory.stores import Stores
from gateway.recall.explaining import explained
from gateway.recall.gathering import Recall
from gateway.recall.sent import already_sent
from gateway.recall.tools import run_tool
from gateway.record.outbox import Outbox
from gateway.record.recorder import Outcome, record
from gateway.rewrite.placement import Layout, Placed, is_append_only, place_block, replay, still_fits
from gateway.rewrite.window import Window, fitted, prompt_tokens
from gateway.settings import Settings
from gateway.upstream.routes import Provider
from gateway.upstream.windows import known_window

log = logging.getLogger(__name__)
# A follow-up may take its subject from this far back.
_TURNS_READ = 4
# Tokens. A shorter prompt is not worth reading the table of windows for.
_FITS_ANY_WINDOW = 2000


@dataclass(slots=True)
class Exchange:
    """One request on its way through the stages."""

    settings: Settings
    prompt: Prompt
    status: MemoryStatus = MemoryStatus.SKIPPED
    id: str = field(default_factory=lambda: new_id("req"))
    asked_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    # Milliseconds by stage.
    timings: dict[str, float] = field(default_factory=dict)
    # None where memory stays out.
    caller: Caller | None = None
    is_stored: bool = False
    turns: StoredTurns | None = None
    place: Place | None = None
    found: Recollection | None = None
    placed: Placed = field(default_factory=Placed)
    # Tokens of the model's window that all additions together may take.
    room: float = float("inf")
    # The id of its human message, once that is stored.
    message: str = ""
    # The last erasure that was known before anything was read for it.
    erasure_noted: int = 0
    # An earlier turn of the user's was still waiting for the database, so `place` may be wrong.
    follows_unstored: bool = False

    def detail(self) -> dict[str, Any]:
        """How it was served, with no text of the user's."""
        caller, found, shown = self.caller, self.found or Recollection(0), self.placed.addition.shown
        how = ("named_by", "agent", "scope", "mode", "access", "budget")
        return {
            "identified": {name: getattr(caller, name) for name in how} | {"turn": self.place and self.place.turn}
            if caller
            else {},
            "timings": {stage: round(milliseconds, 2) for stage, milliseconds in self.timings.items()},
            "memories": explained(found.memories, shown),
            "quotes": explained(found.quotes, shown),
        }

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.timings[stage] = self.timings.get(stage, 0) + (time.perf_counter() - start) * 1000


class Pipeline:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._pooling = PoolingWatch()
        self.outbox = Outbox(stores.faults)

    async def prepare(
        self,
        envelope: Envelope,
        prompt: Prompt,
        settings: Settings,
        provider: Provider | None = None,
        dry: bool = False,
    ) -> Exchange:
        """Raises only for a bad request. Changes nothing; and a `dry` exchange will not be recorded either."""
        exchange = Exchange(settings, prompt)
        deadline = asyncio.get_running_loop().time() + settings.recall.timeout
        with exchange.timed("identify"):
            caller = identify(envelope, prompt, settings)
        if isinstance(caller, MemoryStatus):
            exchange.status = caller
            return exchange
        exchange.caller, exchange.is_stored = caller, caller.access.writes and not dry
        exchange.status = MemoryStatus.INJECTED if caller.access.reads else MemoryStatus.SKIPPED
        if exchange.is_stored and self.outbox.is_stalled:
            exchange.status = MemoryStatus.DEGRADED
        exchange.erasure_noted = self._stores.aftermath.latest
        exchange.follows_unstored = self.outbox.is_behind(caller.owner)
        with self._stage(exchange, "identify"):
            self._pooling.look(envelope, caller.owner.user, caller.named_by, settings.identity.user_from)
            async with asyncio.timeout(settings.recall.timeout / 2):
                if self._stores.database.is_shared:
                    await self._stores.aftermath.notice()
                    exchange.erasure_noted = self._stores.aftermath.latest
                await self._locate(exchange, caller)
        if caller.access.reads:
            await self._enrich(exchange, caller, provider, deadline)
        return exchange

    async def run_tool(self, exchange: Exchange, call: ToolCall) -> str:
        with self._stage(exchange, "tools"):
            assert exchange.caller
            async with asyncio.timeout(exchange.settings.recall.timeout):
                return await run_tool(self._stores, exchange.caller, call, exchange.settings, exchange.asked_at)
        return '{"error": "Memory is not available just now."}'

    async def record(self, exchange: Exchange, reply: Utterance | None) -> None:
        """Call it once the provider has accepted the request, and before the client has the reply's end."""
        assert exchange.caller
        write = partial(self._record, exchange, exchange.caller, reply, datetime.now(UTC))
        with exchange.timed("record"):
            if not await self.outbox.put(exchange.caller.owner, write, exchange.settings.recall.timeout):
                exchange.status = MemoryStatus.DEGRADED

    def finish(self, exchange: Exchange) -> None:
        """Count it, log it and trace it, however it ended."""
        caller, added = exchange.caller, round(tokens(exchange.placed.text))
        spent = round(sum(ms for stage, ms in exchange.timings.items() if stage != "upstream"), 2)
        self._stores.metrics.observe(exchange.status, exchange.timings, added if caller else None)
        log.info(
            "request",
            extra={"fields": {"id": exchange.id, "status": exchange.status, "tokens": added, "added_ms": spent}},
        )
        if caller and exchange.settings.traces.count:
            trace = Trace(
                id=exchange.id,
                scope=caller.scope,
                conversation=exchange.place.conversation if exchange.place else "",
                message=exchange.message,
                status=exchange.status,
                model=redact(storable(exchange.prompt.model[:200])),
                tokens=added,
                added_ms=spent,
                shown=exchange.placed.addition.shown,
                created_at=exchange.asked_at,
                added=exchange.placed.text,
                detail=exchange.detail(),
            )
            self._stores.tracing.add(caller.owner, trace, exchange.erasure_noted)

    async def close(self) -> None:
        await self.outbox.close()
        with self._stores.faults.guard("traces"):
            await self._stores.tracing.flush()

    async def _locate(self, exchange: Exchange, caller: Caller) -> None:
        database, settings, now = self._stores.database, exchange.settings, exchange.asked_at
        turns = exchange.turns = exchange.turns or StoredTurns(
            read_turns(exchange.prompt.messages, settings.wrappers), settings
        )
        follows = None
        if exchange.prompt.provider_keeps and all(turn.is_sent for turn in turns.turns):
            exchange.prompt, follows = await with_kept_history(database, caller, exchange.prompt)
            turns = exchange.turns = StoredTurns(read_turns(exchange.prompt.messages, settings.wrappers), settings)
        if follows and turns.turns:
            exchange.place = await locate_after(database, caller, turns, follows)
        elif turns.turns and not await is_tool_input(database, caller, turns, now):
            exchange.place = await locate(database, caller, turns, call_shape(exchange.prompt), now)
        else:
            exchange.is_stored = False

    async def _enrich(self, exchange: Exchange, caller: Caller, provider: Provider | None, deadline: float) -> None:
        prompt, settings, now, place = exchange.prompt, exchange.settings, exchange.asked_at, exchange.place
        turns, size = exchange.turns or StoredTurns((), settings), prompt_tokens(prompt)
        room, seen = fitted(prompt, size, _window(prompt, size, provider, settings))
        exchange.room = room
        layout, sent = Layout(prompt, turns.turns, seen, room, is_append_only(caller, prompt, size)), None
        found = exchange.found = Recollection(place.turn if place else max(1, len(turns.turns)), bool(prompt.schema))

        with self._stage(exchange, "recall"):
            await catch_up(self._stores, caller.owner, settings.recall.timeout / 4)
            if layout.append_only and place:
                async with asyncio.timeout_at(deadline):
                    sent = await already_sent(self._stores.database, caller, place, turns, prompt.provider_keeps, now)
                sent = sent if sent and still_fits(sent, layout, settings) else None
        if sent:
            # Whatever fails from here on, what was sent before is sent again.
            exchange.placed = replay(sent, layout)
            if sent.own:
                return

        with self._stage(exchange, "recall"):
            said = [turns.human(at).content for at in range(len(turns.turns))[-_TURNS_READ:]]
            turns_seen = sum(message.role == "user" for message in seen)
            recall = Recall(self._stores, settings, caller, said, place, now, found, turns_seen)
            await recall.run(deadline)
            if recall.degraded:
                exchange.status = MemoryStatus.DEGRADED
        with self._stage(exchange, "rewrite"):
            exchange.placed = place_block(found, sent, layout, caller, settings, now)

    async def _record(self, exchange: Exchange, caller: Caller, reply: Utterance | None, answered_at: datetime) -> None:
        with self._stores.backlog.serving():
            if exchange.follows_unstored or not exchange.place:
                await self._locate(exchange, caller)
                exchange.follows_unstored = False
            if exchange.turns and exchange.place:
                outcome = Outcome(
                    caller=caller,
                    prompt=exchange.prompt,
                    turns=exchange.turns,
                    place=exchange.place,
                    addition=exchange.placed.addition,
                    reply=reply,
                    asked_at=exchange.asked_at,
                    answered_at=answered_at,
                    erasure_noted=exchange.erasure_noted,
                )
                exchange.message = await record(self._stores, outcome, exchange.settings)

    @contextmanager
    def _stage(self, exchange: Exchange, name: str) -> Iterator[None]:
        with exchange.timed(name), self._stores.backlog.serving(), self._stores.faults.guard(name) as attempt:
            yield
        if attempt.failed:
            exchange.status = MemoryStatus.DEGRADED


def _window(prompt: Prompt, size: float, provider: Provider | None, settings: Settings) -> Window | None:
    if configured := (provider and provider.context_window) or settings.prompt.context_window:
        return Window(configured, drops_oldest=True)
    is_long = size + prompt.reply_tokens > _FITS_ANY_WINDOW
    known = known_window((provider and provider.litellm) or prompt.model) if is_long else None
    return Window(known, drops_oldest=False) if known else None
