"""One review: a stretch of conversation, one call, one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from gateway.domain.messages import Conversation, Message
from gateway.domain.projects import Reach
from gateway.memory.freshness import Freshness
from gateway.mining.review import form
from gateway.mining.review.asker import Asker
from gateway.mining.review.checking import Checker
from gateway.mining.review.digest import write_digest
from gateway.mining.review.editing import Editor
from gateway.mining.review.known import known_to
from gateway.mining.review.lines import Lines
from gateway.mining.review.stretch import MOST_TURNS, Turn, read_stretch
from gateway.settings import Settings
from gateway.storage import jobs
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Database
from gateway.storage.jobs import Job
from gateway.storage.messages import MESSAGES
from gateway.upstream.mining_model import Line


@dataclass(frozen=True, slots=True)
class Reviewer:
    database: Database
    checker: Checker
    asker: Asker
    lines: Lines
    freshness: Freshness

    async def mine(self, job: Job, settings: Settings) -> None:
        database, owner, line = self.database, job.owner, self.lines.of(job, settings)
        first = await MESSAGES.get(database, owner, job.subject)
        waiting = await jobs.reviews_of(database, owner, first.conversation, job.bulk, MOST_TURNS) if first else []

        def is_same_caller(other: Job) -> bool:
            its = self.lines.of(other, settings)
            return bool(its and line and its.account == line.account)

        taken, turns = await read_stretch(
            database, self.checker.models, [*takewhile(is_same_caller, waiting)], settings
        )
        if not line and settings.mining.model:
            self.asker.go_without(job)
        if line and any(turn.of_note for turn in turns) and await self._review(taken, turns, line, settings):
            return
        async with database.transaction(job.owner) as tx:
            for one in (job, *taken):
                await jobs.claim(tx, one)

    async def _review(self, taken: Sequence[Job], turns: Sequence[Turn], line: Line, settings: Settings) -> bool:
        """False if the local result stands."""
        database, owner, first = self.database, taken[0].owner, turns[0].message
        known, conversation = (
            await known_to(self.checker.reconciler, owner, turns),
            await self._to_digest(taken[0], first),
        )
        asking = form.asking(turns, known, settings, conversation)
        if not (answer := await self.asker.answer(taken[0], line, asking, settings.mining)):
            return False
        plan = await self.checker.plan(owner, answer, turns, known, settings)
        async with database.transaction(owner) as tx:
            if not all([await jobs.claim(tx, one) for one in taken]):
                return True
            editor = Editor(tx, owner, known, line.model, settings.privacy.keeps_sensitive)
            await editor.carry_out(plan)
            if conversation:
                await write_digest(tx, owner, answer, turns, conversation, settings)
        await self.freshness.publish(owner, [("memory", seq) for seq in editor.changed])
        return True

    async def _to_digest(self, job: Job, first: Message) -> Conversation | None:
        """An import brings its own titles. A summary is shown wherever its conversation is, so not across scopes."""
        found = None if job.bulk else await CONVERSATIONS.get(self.database, job.owner, first.conversation)
        return found if found and Reach.of(found).sees(first) else None
