"""Which turns are reviewed together, and which words of theirs the model is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from gateway.domain.messages import Message
from gateway.domain.projects import Reach
from gateway.domain.readings import FORGETTING, NOT_OWN, TELLING, Part
from gateway.language.markup import prose
from gateway.language.secrets import REDACTED
from gateway.language.text import one_line, tokens
from gateway.mining.reading import read_parts
from gateway.models.features import context
from gateway.models.local import Models
from gateway.settings import Settings
from gateway.storage import jobs, messages
from gateway.storage.database import Session
from gateway.storage.edits import EDITS
from gateway.storage.messages import MESSAGES
from gateway.storage.removals import REMOVALS

MOST_TURNS = 12
_MOST_TOKENS = 1500
# Where the reader gives all of these less than this chance, there is plainly nothing.
_OF_NOTE, _PLAINLY_NOT = (*TELLING, *FORGETTING, "accept", "rule", "unrule", "unrule-all"), 0.05
_SURELY_NOT_OWN = 0.8


@dataclass(frozen=True, slots=True)
class Turn:
    message: Message
    before: Sequence[Message]
    # The message's prose, and of its parts those that the model may see.
    text: str
    parts: Sequence[Part]

    @property
    def shown(self) -> str:
        ends = [0, *(part.end for part in self.parts)]
        gaps = (self.text[end : part.start] for end, part in zip(ends, self.parts, strict=False))
        joined = ((" […] " if gap.strip() else gap) + part.text for gap, part in zip(gaps, self.parts, strict=True))
        return one_line("".join(joined))

    @property
    def asked(self) -> str:
        """The end of the reply before it."""
        last = self.before[-1] if self.before else None
        is_shown = last and last.role == "assistant" and not last.hidden and last.scope in ("", self.message.scope)
        return one_line(context(last.content)) if last and is_shown else ""

    @property
    def of_note(self) -> list[Part]:
        answers = self.asked.endswith(("?", "？"))
        return [part for part in self.parts if part.chance(*_OF_NOTE) + answers * part.acts["detail"] >= _PLAINLY_NOT]


async def call_for_review(tx: Session, job: jobs.Job, message: Message, settings: Settings) -> None:
    """Each turn puts off the review of those before it."""
    mining = settings.mining
    if not mining.model or (job.bulk and not mining.imports):
        return
    await jobs.add(tx, job.owner, "review", message, job.bulk)
    if not job.bulk:
        waiting = await jobs.reviews_of(tx, job.owner, message.conversation, False, 10 * MOST_TURNS)
        delay = timedelta(seconds=mining.quiet_seconds if len(waiting) < MOST_TURNS else 0)
        await jobs.schedule(tx, waiting, datetime.now(UTC) + delay)


async def read_stretch(
    session: Session, models: Models, waiting: Sequence[jobs.Job], settings: Settings
) -> tuple[list[jobs.Job], list[Turn]]:
    """As many of the jobs as make one call, and those of their turns that have something to show."""
    taken, turns = list[jobs.Job](), list[Turn]()
    for job in waiting:
        message = await MESSAGES.get(session, job.owner, job.subject)
        is_full = sum(tokens(turn.asked + turn.shown) for turn in turns) > _MOST_TOKENS
        # One speaker's words in one scope, project and product: a review must not carry anything from one to another.
        first = turns[0].message if turns else message
        if is_full or (message and first and _setting(message) != _setting(first)):
            break
        taken.append(job)
        if message and (turn := await _turn(session, models, job, message, settings)):
            turns.append(turn)
    return taken, turns


def _setting(message: Message) -> tuple[Reach, str, str]:
    return Reach.of(message), message.name, message.origin


async def _turn(session: Session, models: Models, job: jobs.Job, message: Message, settings: Settings) -> Turn | None:
    removal = await REMOVALS.first(session, job.owner, "AND message = ?", message.id)
    was_reviewed = await EDITS.first(session, job.owner, "AND message = ?", message.id)
    if was_reviewed or message.kind in ("replaced", "off the record") or (removal and removal.status == "undone"):
        return None
    before = await messages.branch(session, job.owner, message.parent, 2)
    parts = [
        part
        for part in await read_parts(models, message, before, "mining")
        if part.chance(*NOT_OWN) < _SURELY_NOT_OWN and REDACTED not in part.text
        if settings.privacy.keeps_sensitive or not part.sensitive
    ]
    if message.hidden:
        # A request to forget is hidden too, and may mean more than was found for it.
        parts, before = [part for part in parts if removal and part.acts["forget"] > 0.5], []
    return Turn(message, before, prose(message.content), parts) if parts else None
