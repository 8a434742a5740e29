"""Who is asking, and what they allow memory to do."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from gateway.domain.projects import Reach, Workplace

DEFAULT_APP = "default"
MAX_ID_LENGTH = 256

Mode = Literal["prompt_injection", "semantic", "session_recovery", "agent"]
Placement = Literal["auto", "system", "user"]


class Owner(NamedTuple):
    """One user of one app. Every stored row has exactly one owner."""

    app: str
    user: str

    @property
    def everyone(self) -> "Owner":
        """The owner of what the app sets for all its users."""
        return Owner(self.app, "")


class Access(StrEnum):
    ON = "on"
    READ_ONLY = "read-only"
    WRITE_ONLY = "write-only"
    OFF = "off"

    @property
    def reads(self) -> bool:
        return self in (Access.ON, Access.READ_ONLY)

    @property
    def writes(self) -> bool:
        return self in (Access.ON, Access.WRITE_ONLY)

    def within(self, limit: "Access") -> "Access":
        """What both allow."""
        if limit in (Access.ON, self):
            return self
        return limit if self is Access.ON else Access.OFF


class MemoryStatus(StrEnum):
    """The values of X-Memory-Status."""

    INJECTED = "injected"
    OFF = "off"
    NO_USER = "no-user"
    SKIPPED = "skipped"
    DEGRADED = "degraded"


@dataclass(frozen=True, slots=True)
class Caller:
    owner: Owner
    named_by: str
    conversation: str | None
    agent: str
    scope: str
    workplace: Workplace
    project: str
    access: Access
    mode: Mode
    budget: int
    # More, for counted history and whole series.
    history_budget: int
    recent_messages: int
    guidelines: tuple[str, ...]
    placement: Placement
    timezone: ZoneInfo
    # A call of the client's own. What was added to the turns that it resends is added again, and nothing more.
    is_housekeeping: bool = False
    # The descriptions that fit the request, by name.
    clients: tuple[str, ...] = ()
    # By these the project is known again.
    project_marks: tuple[str, ...] = ()

    @property
    def reach(self) -> Reach:
        return Reach(self.scope, self.project)
