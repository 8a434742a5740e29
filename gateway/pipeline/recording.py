"""The record stage: a turn goes to the database, at once or by way of the spool."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial

from gateway.domain.caller import Owner
from gateway.domain.prompts import Utterance
from gateway.identify.identifier import Identifier
from gateway.identify.thread import Thread
from gateway.ids import new_id
from gateway.mining.review.lines import Lines
from gateway.pipeline.exchange import Bypass, Exchange
from gateway.pipeline.quota import Quota
from gateway.record.outbox import Outbox
from gateway.record.recorder import Outcome, Receipt, Recorder
from gateway.record.retrieved import in_stored_form
from gateway.record.spooled import Spooled, SpooledReply, SpooledTurn
from gateway.runtime.backlog import Backlog
from gateway.runtime.threads import is_large, off_loop
from gateway.settings import Settings
from gateway.settings.live import LiveSettings
from gateway.upstream.mining_model import Line

BEHIND = "this user's last turns are still waiting for the database"
# Characters. A huge reply takes a while to search for secrets, which is no sign of a slow store.
_READ_A_SECOND = 500_000


@dataclass
class Recording:
    identifier: Identifier
    recorder: Recorder
    outbox: Outbox
    quota: Quota
    lines: Lines
    backlog: Backlog
    live: LiveSettings
    _under_way: dict[str, Owner] = field(default_factory=dict)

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

    async def record(
        self, exchange: Exchange, reply: Utterance | None, reply_id: str, line: Line | None
    ) -> Receipt | None:
        """Call it once the provider has accepted the request, and before the client has the reply's end."""
        request, thread, settings = exchange.request, exchange.thread, exchange.request.settings
        owner, last_id = exchange.caller.owner, new_id("msg")
        said = thread.prompt, thread.turns, thread.place, exchange.placed.addition, reply, reply_id
        outcome = Outcome(exchange.caller, *said, request.at, datetime.now(UTC), thread.erasure_noted, last_id)
        self.recorder.hold_secrets(outcome)

        async def write(may_be_stored: Callable[[], bool]) -> Receipt:
            receipt = await self._write(outcome, thread, settings, may_be_stored)
            self.lines.hold(owner, receipt.message, line)
            return receipt

        spooled = partial(SpooledTurn.of, outcome, thread.is_located and not thread.follows_unstored, settings)
        with exchange.guard.timed("record"):
            result = await self.outbox.put(owner, write, spooled, _patience(reply, settings))
        if isinstance(result, Receipt):
            return result
        exchange.guard.lacks["record"] = result
        return None

    async def record_retrieved(self, owner: Owner, reply: Utterance, settings: Settings) -> None:
        """As `record`, for a reply whose turn was recorded before it was ready."""
        secrets = self.recorder.secrets_for(owner, reply)
        stored = await off_loop(is_large([reply]), lambda: in_stored_form(owner, reply, secrets, settings))
        spooled = partial(SpooledReply.of, stored)
        await self.outbox.put(
            owner, lambda _: self.recorder.record_retrieved(stored, settings), spooled, settings.recall.timeout
        )
        self.backlog.wake()

    async def restore(self, spooled: Spooled) -> None:
        """What an earlier run left in the spool, or another process has put there."""
        settings = self.live.current
        if isinstance(spooled, SpooledReply):
            await self.recorder.record_retrieved(spooled.retrieved(), settings)
        else:
            outcome = spooled.outcome(settings)
            thread = Thread(
                outcome.prompt, outcome.turns, outcome.erasure_noted, False, outcome.place, bool(outcome.place)
            )
            await self._write(outcome, thread, settings, lambda: True)
        self.backlog.wake()

    async def _write(
        self, outcome: Outcome, thread: Thread, settings: Settings, may_be_stored: Callable[[], bool]
    ) -> Receipt:
        with self.backlog.serving():
            settled = await self.identifier.settle(thread, outcome.caller, settings, outcome.asked_at)
            if settled is not thread:
                outcome = replace(outcome, prompt=settled.prompt, turns=settled.turns, place=settled.place)
            receipt = await self.recorder.record(outcome, settings, may_be_stored)
        self.quota.add(outcome.caller.owner, receipt.size)
        return receipt


def _patience(reply: Utterance | None, settings: Settings) -> float:
    return settings.recall.timeout + (len(reply.text) / _READ_A_SECOND if reply else 0)
