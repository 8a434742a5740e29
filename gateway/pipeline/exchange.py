"""One request on its way through the stages: what each found, and how long it took."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json, to_json

from gateway.domain.additions import Sent
from gateway.domain.caller import Caller, MemoryStatus
from gateway.domain.messages import Place
from gateway.domain.prompts import Prompt
from gateway.domain.recall import Recollection
from gateway.domain.traces import Trace
from gateway.ids import new_id
from gateway.language.secrets import redact
from gateway.language.text import storable, tokens
from gateway.recall.explain import best, explained
from gateway.rewrite.placement import Placed
from gateway.settings import Settings
from gateway.transcript.turns import StoredTurns


@dataclass(slots=True)
class Exchange:
    settings: Settings
    prompt: Prompt
    is_large: bool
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
    found: Recollection = field(default_factory=lambda: Recollection(0))
    # What earlier turns added, in an append-only conversation.
    sent: Sent | None = None
    placed: Placed = field(default_factory=Placed)
    # Tokens of the model's window that all additions together may take.
    room: float = float("inf")
    # The id of its human message, once that is stored.
    message: str = ""
    # The last erasure that was known before anything was read for it.
    erasure_noted: int = 0
    # An earlier turn of the user's was still waiting for the database, so `place` may be wrong.
    follows_unstored: bool = False
    _candidates: bytes = b"{}"

    @property
    def tokens_added(self) -> int:
        return round(tokens(self.placed.text))

    @property
    def added_ms(self) -> float:
        return round(sum(ms for stage, ms in self.timings.items() if stage != "upstream"), 2)

    def condense(self) -> None:
        """Keep of the candidates only what the trace needs: a stream can stay open for minutes."""
        found, shown = self.found, self.placed.addition.shown
        if not (found.memories or found.quotes):
            return
        memories, quotes = explained(best(found.memories, shown), shown), explained(best(found.quotes, shown), shown)
        self._candidates = to_json({"memories": memories, "quotes": quotes})
        self.found = Recollection(found.turn)

    def trace(self, caller: Caller) -> Trace:
        return Trace(
            id=self.id,
            scope=caller.scope,
            conversation=self.place.conversation if self.place else "",
            message=self.message,
            status=self.status,
            model=redact(storable(self.prompt.model[:200])),
            tokens=self.tokens_added,
            added_ms=self.added_ms,
            shown=self.placed.addition.shown,
            created_at=self.asked_at,
            added=self.placed.text,
            detail=to_json(self.detail()).decode(),
        )

    def detail(self) -> dict[str, Any]:
        """How it was served, with no text of the user's."""
        found, shown = self.found, self.placed.addition.shown
        how = ("named_by", "agent", "scope", "mode", "access", "budget")
        identified = {name: getattr(self.caller, name) for name in how} if self.caller else {}
        return {
            "identified": identified and identified | {"turn": self.place and self.place.turn},
            "timings": {stage: round(milliseconds, 2) for stage, milliseconds in self.timings.items()},
            "memories": explained(found.memories, shown),
            "quotes": explained(found.quotes, shown),
            **from_json(self._candidates),
        }

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.timings[stage] = self.timings.get(stage, 0) + (time.perf_counter() - start) * 1000
