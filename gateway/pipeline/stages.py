"""The order of the stages: identify, recall, rewrite; then, once the provider has answered, record."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial

from gateway.domain.caller import Caller, MemoryStatus
from gateway.domain.prompts import Prompt, ToolCall, Utterance
from gateway.domain.recall import Recollection
from gateway.identify.caller import identify
from gateway.identify.envelope import Envelope
from gateway.identify.locate import is_tool_input, locate, locate_after
from gateway.identify.pooling import PoolingWatch
from gateway.identify.provider_history import with_provider_history
from gateway.memory.freshness import catch_up
from gateway.pipeline.exchange import Exchange
from gateway.recall.gather import Recall
from gateway.recall.question import focus
from gateway.recall.replay import already_sent
from gateway.recall.tools import run_tool
from gateway.record.outbox import Outbox
from gateway.record.recorder import Outcome, record
from gateway.rewrite.placement import Layout, is_append_only, place_block, replay, still_fits
from gateway.rewrite.window import Window, fitted, prompt_tokens
from gateway.runtime.threads import is_large, off_loop
from gateway.settings import Settings
from gateway.transcript.fingerprints import call_shape
from gateway.transcript.turns import StoredTurns, read_turns
from gateway.upstream.context_windows import known_window
from gateway.upstream.routes import Provider
from gateway.wiring import Stores

log = logging.getLogger(__name__)
# A follow-up may take its subject from this far back.
_TURNS_READ = 4
# Tokens. A shorter prompt is not worth reading the table of windows for.
_FITS_ANY_WINDOW = 2000
# Characters. A huge reply takes a while to search for secrets, which is no sign of a slow store.
_READ_A_SECOND = 500_000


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
        exchange = Exchange(settings, prompt, is_large(prompt.messages), erasure_noted=self._stores.aftermath.latest)
        if not (caller := await self._identify(exchange, envelope, dry)):
            return exchange
        # From here, since reading takes as long as the request is large, and the timeout is for the stores.
        deadline = asyncio.get_running_loop().time() + settings.recall.timeout
        with self._stage(exchange, "identify"):
            async with asyncio.timeout(settings.recall.timeout / 2):
                exchange.erasure_noted = await self._stores.aftermath.up_to_date()
                await self._locate(exchange, caller)
        if not caller.access.reads:
            return exchange
        layout = await off_loop(exchange.is_large, partial(_layout, exchange, caller, provider))
        exchange.room = layout.room
        with self._stage(exchange, "recall"):
            await catch_up(self._stores, caller.owner, settings)
            await self._replay(exchange, caller, layout, deadline)
        if exchange.sent and exchange.sent.own:
            return exchange
        with self._stage(exchange, "recall"):
            await self._recall(exchange, caller, layout, deadline)
        with self._stage(exchange, "rewrite"):
            place = partial(place_block, exchange.found, exchange.sent, layout, caller, settings, exchange.asked_at)
            exchange.placed = await off_loop(exchange.is_large, place)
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
        seconds = exchange.settings.recall.timeout + (len(reply.text) / _READ_A_SECOND if reply else 0)
        with exchange.timed("record"):
            if not await self.outbox.put(exchange.caller.owner, write, seconds):
                exchange.status = MemoryStatus.DEGRADED

    def finish(self, exchange: Exchange) -> None:
        """Count it, log it and trace it, however it ended."""
        caller, added = exchange.caller, exchange.tokens_added
        # Only now, or mining would come before the reply's end.
        if exchange.message:
            self._stores.backlog.wake()
        self._stores.metrics.observe(exchange.status, exchange.timings, added if caller else None)
        fields = {"id": exchange.id, "status": exchange.status, "tokens": added, "added_ms": exchange.added_ms}
        log.info("request", extra={"fields": fields})
        if caller and exchange.settings.traces.count:
            exchange.condense()
            self._stores.tracing.add(caller.owner, exchange.trace(caller), exchange.erasure_noted)

    async def close(self) -> None:
        await self.outbox.close()
        with self._stores.faults.guard("traces"):
            await self._stores.tracing.flush()

    async def _identify(self, exchange: Exchange, envelope: Envelope, dry: bool) -> Caller | None:
        prompt, settings = exchange.prompt, exchange.settings
        with exchange.timed("identify"):
            caller = await off_loop(exchange.is_large, lambda: identify(envelope, prompt, settings))
        if isinstance(caller, MemoryStatus):
            exchange.status = caller
            return None
        exchange.caller, exchange.is_stored = caller, caller.access.writes and not dry
        exchange.status = MemoryStatus.INJECTED if caller.access.reads else MemoryStatus.SKIPPED
        if exchange.is_stored and self.outbox.is_stalled:
            exchange.status, exchange.follows_unstored = MemoryStatus.DEGRADED, self.outbox.is_behind(caller.owner)
        with self._stage(exchange, "identify"):
            self._pooling.look(envelope, caller.owner.user, caller.named_by, settings.identity.user_from)
            turns = exchange.turns = await _turns(prompt, settings)
            if caller.access.reads and turns.turns:
                # Embedding is the longest step, so the stores are read while it runs.
                self._stores.embedder.start(focus(turns.human(turns.newest).content))
        return caller

    async def _locate(self, exchange: Exchange, caller: Caller) -> None:
        database, settings, now = self._stores.database, exchange.settings, exchange.asked_at
        turns = exchange.turns = exchange.turns or await _turns(exchange.prompt, settings)
        follows = None
        if exchange.prompt.provider_keeps and all(turn.is_sent for turn in turns.turns):
            exchange.prompt, follows = await with_provider_history(database, caller, exchange.prompt)
            turns = exchange.turns = await _turns(exchange.prompt, settings)
        if follows and turns.turns:
            exchange.place = await locate_after(database, caller, turns, follows)
        elif turns.turns and not await is_tool_input(database, caller, turns, now):
            exchange.place = await locate(database, caller, turns, call_shape(exchange.prompt), now)
        else:
            exchange.is_stored = False

    async def _replay(self, exchange: Exchange, caller: Caller, layout: Layout, deadline: float) -> None:
        """Whatever fails after this, what was sent before is sent again."""
        place, turns, provider_keeps = exchange.place, exchange.turns, exchange.prompt.provider_keeps
        if layout.append_only and place and turns:
            async with asyncio.timeout_at(deadline):
                sent = await already_sent(
                    self._stores.database, caller, place, turns, provider_keeps, exchange.asked_at
                )
            if sent and still_fits(sent, layout, exchange.settings):
                exchange.sent, exchange.placed = sent, replay(sent, layout)

    async def _recall(self, exchange: Exchange, caller: Caller, layout: Layout, deadline: float) -> None:
        settings, place, count = exchange.settings, exchange.place, len(layout.turns)
        found = exchange.found = Recollection(place.turn if place else max(1, count), bool(exchange.prompt.schema))
        said = [exchange.turns.human(at).content for at in range(count)[-_TURNS_READ:]] if exchange.turns else []
        turns_seen = sum(message.role == "user" for message in layout.seen)
        recall = Recall(self._stores, settings, caller, said, place, exchange.asked_at, found, turns_seen)
        await recall.run(deadline)
        if recall.degraded:
            exchange.status = MemoryStatus.DEGRADED

    async def _record(self, exchange: Exchange, caller: Caller, reply: Utterance | None, answered_at: datetime) -> None:
        with self._stores.backlog.serving():
            if exchange.follows_unstored or not exchange.place:
                await self._locate(exchange, caller)
                exchange.follows_unstored = False
            if (turns := exchange.turns) and exchange.place:
                if reply and is_large([reply]):
                    await asyncio.to_thread(turns.answer, turns.newest, len(turns.turns[-1].steps), reply)
                outcome = Outcome(
                    caller=caller,
                    prompt=exchange.prompt,
                    turns=turns,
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


async def _turns(prompt: Prompt, settings: Settings) -> StoredTurns:
    def read() -> StoredTurns:
        return StoredTurns(read_turns(prompt.messages, settings.wrappers), settings)

    return await asyncio.to_thread(lambda: read().read_ahead()) if is_large(prompt.messages) else read()


def _layout(exchange: Exchange, caller: Caller, provider: Provider | None) -> Layout:
    prompt, size = exchange.prompt, prompt_tokens(exchange.prompt)
    room, seen = fitted(prompt, size, _window(prompt, size, provider, exchange.settings))
    turns = exchange.turns.turns if exchange.turns else ()
    return Layout(prompt, turns, seen, room, is_append_only(caller, prompt, size))


def _window(prompt: Prompt, size: float, provider: Provider | None, settings: Settings) -> Window | None:
    if configured := (provider and provider.context_window) or settings.prompt.context_window:
        return Window(configured, drops_oldest=True)
    is_long = size + prompt.reply_tokens > _FITS_ANY_WINDOW
    known = known_window((provider and provider.litellm) or prompt.model) if is_long else None
    return Window(known, drops_oldest=False) if known else None
