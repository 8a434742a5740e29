"""What goes into the pipeline, and the two things that can come out."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal, Self

from gateway.dialects.dialect import Dialect
from gateway.dialects.document import Document
from gateway.domain.caller import Access, Caller, MemoryStatus, Owner
from gateway.domain.prompts import Prompt
from gateway.identify.envelope import Envelope
from gateway.identify.thread import Thread
from gateway.ids import new_id
from gateway.language.text import tokens
from gateway.rewrite.placement import Placed
from gateway.runtime.guard import Guard
from gateway.settings import Settings
from gateway.upstream.routes import Provider

# Whether a search ran, or else why not. A retry, a regeneration or a tool step is sent what its turn was sent before.
Search = Literal["ran", "repeated", "write-only", "housekeeping", "overloaded", "failed"]
# Seconds.
_ROWS_HELD = 0.05


@dataclass(frozen=True, slots=True)
class Carried:
    """What the earlier turns of an append-only conversation were given, and the model sees again."""

    ids: tuple[str, ...]
    # The size of its text.
    tokens: int
    length: int


class Scores:
    """Made when they are read, or else while the provider thinks: a long stream must not hold recall's rows."""

    def __init__(self, make: Callable[[], bytes]) -> None:
        self._made: bytes | Callable[[], bytes] = make
        self._timer = asyncio.get_running_loop().call_later(_ROWS_HELD, self.as_json)

    def as_json(self) -> bytes:
        if not isinstance(self._made, bytes):
            self._timer.cancel()
            self._made = self._made()
        return self._made


@dataclass(frozen=True, slots=True)
class ChatRequest:
    envelope: Envelope
    dialect: Dialect
    document: Document
    prompt: Prompt
    provider: Provider
    settings: Settings
    # A preview, or a count of tokens: it is never recorded.
    is_dry: bool = False
    # It came past the limit on open requests.
    is_one_too_many: bool = False
    id: str = field(default_factory=lambda: new_id("req"))
    at: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass(frozen=True, slots=True)
class Bypass:
    """A request that memory stays out of."""

    request: ChatRequest
    status: MemoryStatus
    guard: Guard

    @property
    def body(self) -> bytes:
        return self.request.document.body


@dataclass(frozen=True, slots=True)
class Retrieval:
    """A call that may bring the reply to a turn that was stored without one."""

    owner: Owner
    guard: Guard


@dataclass(frozen=True, slots=True)
class Exchange:
    """A request that memory takes part in, ready for the provider."""

    request: ChatRequest
    caller: Caller
    thread: Thread
    guard: Guard
    body: bytes
    placed: Placed = field(default_factory=Placed)
    # Tokens of the model's window that all additions together may take.
    room: float = float("inf")
    # Of what recall weighed, if it searched.
    scores: Scores | None = None
    search: Search = "write-only"
    carried: Carried | None = None
    # The caller's access would allow storing it, and a limit on stored bytes does not.
    is_full: bool = False

    def without_memory(self, cause: str) -> Self:
        self.guard.lacks["memory"] = cause
        return replace(self, caller=replace(self.caller, access=Access.OFF), search="overloaded")

    def without_storing(self, cause: str) -> Self:
        self.guard.lacks["storage"] = f"this turn is not stored: {cause}"
        access = self.caller.access.within(Access.READ_ONLY)
        return replace(self, caller=replace(self.caller, access=access), is_full=True)

    @property
    def shown(self) -> tuple[str, ...]:
        """The ids of all that the model sees. What was carried over comes last."""
        return (*self.placed.addition.shown, *(self.carried.ids if self.carried else ()))

    @property
    def status(self) -> MemoryStatus:
        if self.guard.lacks:
            return MemoryStatus.DEGRADED
        return (
            MemoryStatus.INJECTED
            if self.caller.access.reads and not self.caller.is_housekeeping
            else MemoryStatus.SKIPPED
        )

    @property
    def is_stored(self) -> bool:
        return self.caller.access.writes and not self.request.is_dry and self.thread.may_be_a_turn

    @property
    def tokens_added(self) -> int:
        return round(tokens(self.placed.text))
