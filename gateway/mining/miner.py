"""Mining one stored message: read it, then write all that follows from it in one transaction."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from gateway.domain.additions import Addition
from gateway.domain.caller import Owner
from gateway.domain.findings import Finding, Reading
from gateway.domain.messages import Message, MessageKind
from gateway.language.lists import is_list_edit
from gateway.language.ownwords import in_role_play
from gateway.memory import deletion
from gateway.memory.freshness import Freshness
from gateway.memory.search import Search
from gateway.mining.forgetting import find_doomed, forget
from gateway.mining.keeping import Keeper, likenesses
from gateway.mining.notes import take_notes
from gateway.mining.reading import read_human
from gateway.mining.referents import referent
from gateway.mining.replies import accepted_proposal, read_reply
from gateway.mining.standing import Standing
from gateway.mining.usage import drawn_on
from gateway.runtime.faults import Faults
from gateway.settings import Settings
from gateway.storage import additions, changes, jobs, links, memories, messages
from gateway.storage.database import Session
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.jobs import Job
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES

_LOOK_BACK = 24
_LONGEST_ORDER = 600
# The mining model rewrites the summary on a conversation's first turn, and then after this many.
_DIGEST_EVERY = 4


@dataclass(frozen=True, slots=True)
class LocalMiner:
    search: Search
    freshness: Freshness
    faults: Faults

    async def mine(self, job: Job, settings: Settings) -> None:
        message = await MESSAGES.get(self.search.database, job.owner, job.subject)
        if message and message.role == "user":
            await self._mine_human(job, message, settings)
        elif message and not message.tool_calls:
            await self._mine_reply(job, message, settings)
        else:
            async with self.search.database.transaction() as tx:
                await claim(tx, job)

    async def _mine_human(self, job: Job, message: Message, settings: Settings) -> None:
        owner, at = job.owner, said_at(message, settings)
        before = await messages.branch(self.search.database, owner, message.parent, _LOOK_BACK)
        playing = in_role_play([earlier.content for earlier in before if earlier.role == "user"], message.content)
        reading = (
            Reading()
            if playing
            else await read_human(message.content, at, self.search.embedder, settings, message.turn)
        )
        kind = _kind(message, reading)
        # A change to a list is no fact by itself: the list is shown whole when it is asked for.
        stated = [] if kind == "list edit" else reading.findings
        by_model = bool(settings.mining.model) and not (
            job.bulk or playing or kind or reading.dictated or reading.forgettings
        )
        findings = [*reading.dictated, *([] if by_model else stated)]
        if not playing and before and before[-1].role == "assistant" and not before[-1].hidden:
            findings += filter(None, [accepted_proposal(message.content, before[-1])])
        doomed = [await find_doomed(self.search, owner, message, request, settings) for request in reading.forgettings]
        prepared = await weighed(self.search, self.faults, owner, message, findings)
        referents = [
            await referent(self.search, self.faults, owner, message, given.text, before, settings)
            if given.refers_back
            else None
            for given in reading.orders
        ]
        async with self.search.database.transaction() as tx:
            if not await claim(tx, job):
                return
            keeper = Keeper(tx, owner, message)
            if settings.instructions.learn:
                await _take_standing(Standing(tx, owner, message), reading, referents)
            for targets in doomed:
                await forget(tx, owner, message, targets)
            for finding, alike in prepared:
                await keeper.keep(finding, alike)
            if kind:
                await MESSAGES.update(tx, owner, message.id, kind=kind)
            if not doomed and kind != "order":
                await take_notes(tx, owner, message, "", settings)
            if by_model:
                await jobs.add(tx, owner, "extract", message)
        await index_now(self.freshness, job, keeper)

    async def _mine_reply(self, job: Job, reply: Message, settings: Settings) -> None:
        owner, database = job.owner, self.search.database
        steps = await messages.steps_to(database, owner, reply)
        human = steps[0]
        addition = await additions.of_message(database, owner, human.id) or Addition()
        added = f"{addition.stable}\n{addition.per_turn}"
        findings = read_reply(steps, added, settings.tools) if human.role == "user" else []
        shown = await MEMORIES.by_id(database, owner, addition.shown)
        hinted = [row for row in await INSTRUCTIONS.by_id(database, owner, addition.shown) if row.context_hints]
        async with database.transaction() as tx:
            if not await claim(tx, job):
                return
            for memory in drawn_on(shown, human.content, reply.content, settings.stop_words):
                current = await MEMORIES.get(tx, owner, memory.id)
                if current and await links.add(tx, owner, current, human.id, "use"):
                    await memories.change(tx, owner, current, uses=current.uses + 1)
            for instruction in hinted:
                await INSTRUCTIONS.update(tx, owner, instruction.id, used_at=reply.created_at)
            # The turn may have been forgotten before this reply was stored.
            opener = await MESSAGES.get(tx, owner, human.id)
            if (opener and opener.hidden) or await links.tied_to_deleted(tx, owner, [human.id]):
                await deletion.set_hidden(tx, owner, steps, True)
                return
            keeper = Keeper(tx, owner, reply)
            for finding in findings:
                await keeper.keep(finding, {})
            if len(steps) == 2:
                await take_notes(tx, owner, reply, added, settings)
            if settings.mining.model and not job.bulk and (reply.turn == 1 or reply.turn % _DIGEST_EVERY == 0):
                await jobs.add(tx, owner, "digest", reply)
        await index_now(self.freshness, job, keeper)


async def claim(tx: Session, job: Job) -> bool:
    """Take the job. False if its result must not be written: it is done, or its message was erased or hidden."""
    if not await jobs.claim(tx, job):
        return False
    await MESSAGES.update(tx, job.owner, job.subject, mined=True)
    message = await MESSAGES.get(tx, job.owner, job.subject)
    return message is not None and not message.hidden


def said_at(message: Message, settings: Settings) -> datetime:
    return message.created_at.astimezone(ZoneInfo(message.timezone) if message.timezone else settings.identity.timezone)


async def weighed(
    search: Search, faults: Faults, owner: Owner, message: Message, findings: list[Finding]
) -> list[tuple[Finding, dict[str, float]]]:
    return [(finding, await likenesses(search, faults, owner, message, finding)) for finding in findings]


async def index_now(freshness: Freshness, job: Job, keeper: Keeper) -> None:
    if not job.bulk:
        rows: list[tuple[changes.Kind, int]] = [("memory", seq) for seq in keeper.changed]
        rows += [("message", keeper.message.seq)] if keeper.message.role == "user" else []
        await freshness.publish(job.owner, rows)


def _kind(message: Message, reading: Reading) -> MessageKind:
    cancels = any(request.otherwise or request.of_negative is None for request in reading.withdrawals)
    if reading.orders or reading.directives or cancels:
        return "" if reading.findings or reading.dictated or len(message.content) > _LONGEST_ORDER else "order"
    return "list edit" if not reading.forgettings and is_list_edit(message.content) else ""


async def _take_standing(standing: Standing, reading: Reading, referents: list[str | None]) -> None:
    # Withdrawals first: "Forget my rules. From now on ..." keeps the new one.
    directives = [request.otherwise for request in reading.withdrawals if not await standing.withdraw(request)]
    for directive in (*filter(None, directives), *reading.directives):
        await standing.instruct(directive)
    for given, refers_to in zip(reading.orders, referents, strict=True):
        await standing.order(given, refers_to)
