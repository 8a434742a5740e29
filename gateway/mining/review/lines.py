"""The route and key that served each turn, held in memory until the turn is reviewed."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from gateway.domain.caller import Owner
from gateway.settings import Settings
from gateway.storage import jobs
from gateway.storage.database import Session
from gateway.upstream.mining_model import Line, own_line

_FOR_ANOTHER = timedelta(minutes=2)


class Lines:
    def __init__(self) -> None:
        self._held: dict[tuple[Owner, str], Line] = {}
        # To the worker, where that is another process.
        self.hand_over: Callable[[Owner, str, Line], None] | None = None

    def hold(self, owner: Owner, message: str, line: Line | None) -> None:
        if line and message and self.hand_over:
            self.hand_over(owner, message, line)
        elif line and message:
            self._held[owner, message] = line

    def of(self, job: jobs.Job, settings: Settings) -> Line | None:
        """A live turn goes nowhere but where it went the first time."""
        if not settings.mining.model or (job.bulk and not settings.mining.imports):
            return None
        if settings.mining.uses_upstream and not job.bulk:
            return self._held.get((job.owner, job.subject))
        return own_line(settings)

    def is_anothers(self, job: jobs.Job, settings: Settings) -> bool:
        """Whether a gateway on the same database may hold the key for it, and should be left time to use it."""
        lacks_key = settings.mining.uses_upstream and not job.bulk and (job.owner, job.subject) not in self._held
        return lacks_key and job.run_at is not None and datetime.now(UTC) < job.run_at + _FOR_ANOTHER

    async def let_go(self, session: Session) -> None:
        """Of those whose turn no job waits for."""
        if held := set(self._held):
            for done in held - await jobs.live_subjects(session):
                self._held.pop(done, None)
