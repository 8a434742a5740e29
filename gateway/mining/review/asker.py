"""Asking the model, within the day's tokens."""

from dataclasses import dataclass
from datetime import UTC, datetime

from gateway.dialects.asking import Asking
from gateway.domain.errors import NotReadyError
from gateway.mining.review.form import Answer, read_answer
from gateway.runtime.faults import Faults
from gateway.runtime.metrics import MiningMetrics
from gateway.settings.schema import Mining
from gateway.storage import jobs, spending
from gateway.storage.database import Database
from gateway.storage.jobs import Job
from gateway.upstream.mining_model import Line, MiningModel, ModelError, size

# A call that is refused costs nothing, and one that is answered badly does.
_TRIES_IF_REFUSED, _TRIES = 5, 2


@dataclass(frozen=True, slots=True)
class Asker:
    database: Database
    model: MiningModel
    metrics: MiningMetrics
    faults: Faults

    async def answer(self, job: Job, line: Line, asking: Asking, settings: Mining) -> Answer | None:
        """None if the local result is to stand. It raises if the job is to be tried again."""
        today, cost = datetime.now(UTC).date(), size(asking)
        for name, whose in (("daily_tokens", None), ("daily_tokens_per_user", job.owner)):
            if await spending.on(self.database, today, whose) + cost > getattr(settings, name):
                return self._give_up("capped", f"mining.{name} is used up")
        if self.model.rest(line):
            raise NotReadyError("the mining model asked for a pause")
        try:
            text, cost = await self.model.ask(line, asking, settings.timeout)
        except ModelError as error:
            # The provider may have done the work all the same.
            if is_late := error.status == 504:
                await self._spend(job, cost)
            return self._failed(job, error, _TRIES if is_late else _TRIES_IF_REFUSED)
        await self._spend(job, cost)
        if (answer := read_answer(text)) is None:
            return self._failed(job, ModelError("the mining model's answer is not the JSON that was asked for"), _TRIES)
        self.metrics.reviews.labels("answered").inc()
        self.faults.clear("mining model")
        return answer

    def go_without(self, job: Job) -> None:
        """A restart lets go of callers' keys, which is no fault."""
        if job.bulk:
            self._give_up("no key", "an import has no caller: mining.imports needs a named model and a key of its own")
        else:
            self.metrics.reviews.labels("no key").inc()

    async def _spend(self, job: Job, tokens: int) -> None:
        self.metrics.mining_tokens.inc(tokens)
        async with self.database.transaction(job.owner) as tx:
            # Or an erased user's name would come back.
            if await jobs.is_next(tx, job):
                await spending.add(tx, job.owner, datetime.now(UTC).date(), tokens)

    def _failed(self, job: Job, error: ModelError, tries: int) -> Answer | None:
        if error.may_pass and job.attempts + 1 < tries:
            raise error
        return self._give_up("failed", str(error))

    def _give_up(self, outcome: str, cause: str) -> Answer | None:
        self.metrics.reviews.labels(outcome).inc()
        self.faults.report("mining model", f"{cause}, so the local result stands")
        return None
