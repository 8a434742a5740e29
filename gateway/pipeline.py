"""The order of the stages: identify, recall, rewrite; then, once the provider has answered, record."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

from gateway.domain.caller import Caller, MemoryStatus
from gateway.domain.exchange import Insertions, Prompt, Utterance
from gateway.domain.messages import Place
from gateway.domain.recall import Recollection
from gateway.identify.caller import identify
from gateway.identify.sources import Envelope, PoolingWatch
from gateway.identify.threads import is_tool_input, locate
from gateway.identify.turns import read_turns
from gateway.memory.fingerprints import StoredTurns, call_shape
from gateway.memory.ids import new_id
from gateway.memory.stores import Stores
from gateway.recall.gathering import Recall
from gateway.record.recorder import Outcome, record
from gateway.rewrite.held import Held
from gateway.rewrite.packing import Packed, pack
from gateway.rewrite.placement import place_block
from gateway.settings import Settings

# A follow-up may take its subject from this far back.
_TURNS_READ = 4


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
    # None where there is nothing to store.
    turns: StoredTurns | None = None
    place: Place | None = None
    found: Recollection | None = None
    packed: Packed = field(default_factory=Packed)
    insertions: Insertions = field(default_factory=Insertions)

    @property
    def is_stored(self) -> bool:
        return bool(self.caller and self.caller.access.writes and self.turns)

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
        self._recording: set[asyncio.Task[None]] = set()

    async def prepare(self, envelope: Envelope, prompt: Prompt, settings: Settings) -> Exchange:
        """Raises only for a bad request. Changes nothing."""
        exchange = Exchange(settings, prompt)
        deadline = asyncio.get_running_loop().time() + settings.recall.timeout
        with exchange.timed("identify"):
            caller = identify(envelope, prompt, settings)
        if isinstance(caller, MemoryStatus):
            exchange.status = caller
            return exchange
        exchange.caller = caller
        exchange.status = MemoryStatus.INJECTED if caller.access.reads else MemoryStatus.SKIPPED

        turns = StoredTurns((), settings)
        with self._stage(exchange, "identify"):
            self._pooling.look(envelope, caller.owner.user, caller.named_by, settings.identity.user_from)
            turns = StoredTurns(read_turns(prompt.messages, settings.wrappers), settings)
            if turns.turns:
                exchange.turns = turns
                async with asyncio.timeout(settings.recall.timeout / 2):
                    await self._locate(exchange, caller, turns)
        if not caller.access.reads:
            return exchange

        turn = exchange.place.turn if exchange.place else max(1, len(turns.turns))
        found = exchange.found = Recollection(turn, is_structured=bool(prompt.schema))
        with self._stage(exchange, "recall"):
            said = [turns.human(at).content for at in range(len(turns.turns))[-_TURNS_READ:]]
            recall = Recall(
                self._stores, settings, caller, said, exchange.place, exchange.asked_at, found, len(turns.turns)
            )
            await recall.run(deadline)
            if recall.degraded:
                exchange.status = MemoryStatus.DEGRADED

        with self._stage(exchange, "rewrite"):
            unwrapped = (one.text for one in turns.turns if one.text != prompt.messages[one.position].text)
            held = Held([*(message.text for message in prompt.messages), *unwrapped])
            exchange.packed = pack(found, held, caller, settings, exchange.asked_at)
            exchange.insertions = place_block(exchange.packed.text, caller.placement, turns.turns)
        return exchange

    async def record(self, exchange: Exchange, reply: Utterance | None) -> None:
        """Call it once the provider has accepted the request, and before the client has the reply's end."""
        # A task of its own, so that neither a slow store nor a client that leaves makes it give up.
        task = asyncio.create_task(self._record(exchange, reply))
        self._recording.add(task)
        task.add_done_callback(self._recording.discard)
        if (await asyncio.wait([task], timeout=exchange.settings.recall.timeout))[1]:
            exchange.status = MemoryStatus.DEGRADED

    async def close(self) -> None:
        await asyncio.gather(*self._recording)

    async def _locate(self, exchange: Exchange, caller: Caller, turns: StoredTurns) -> None:
        database, now = self._stores.database, exchange.asked_at
        if await is_tool_input(database, caller, turns, now):
            exchange.turns = None
        else:
            exchange.place = await locate(database, caller, turns, call_shape(exchange.prompt), now)

    async def _record(self, exchange: Exchange, reply: Utterance | None) -> None:
        caller, turns = exchange.caller, exchange.turns
        with self._stage(exchange, "record"):
            if caller and turns and not exchange.place:
                await self._locate(exchange, caller, turns)
            if caller and turns and exchange.place:
                outcome = Outcome(
                    caller=caller,
                    prompt=exchange.prompt,
                    turns=turns,
                    place=exchange.place,
                    addition=exchange.packed.addition,
                    reply=reply,
                    asked_at=exchange.asked_at,
                    answered_at=datetime.now(UTC),
                )
                await record(self._stores, outcome, exchange.settings)

    @contextmanager
    def _stage(self, exchange: Exchange, name: str) -> Iterator[None]:
        with exchange.timed(name), self._stores.faults.guard(name) as attempt:
            yield
        if attempt.failed:
            exchange.status = MemoryStatus.DEGRADED
