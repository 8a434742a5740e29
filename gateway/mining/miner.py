"""The local miner: read one stored message, then write all that follows from it in one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gateway.domain.additions import Addition
from gateway.domain.caller import Owner
from gateway.domain.findings import Finding, Reading
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.language.dating import undated
from gateway.language.keywords import signed_words
from gateway.memory import deletion
from gateway.memory.freshness import Freshness
from gateway.mining import branches, imported, standing
from gateway.mining.commands import disproved
from gateway.mining.forgetting import Forgetter, Targets
from gateway.mining.keeping import Keeper
from gateway.mining.marks import names_in, private_matter, tells
from gateway.mining.notes import take_notes
from gateway.mining.proposals import accepted_proposal
from gateway.mining.reading import read_parts, reading
from gateway.mining.reconciling import Reconciler
from gateway.mining.referents import referent
from gateway.mining.removing import remove
from gateway.mining.replies import read_reply
from gateway.mining.review.stretch import call_for_review
from gateway.mining.usage import drawn_on
from gateway.models.local import Models
from gateway.settings import Settings
from gateway.storage import additions, changes, jobs, links, memories, messages
from gateway.storage.database import Database, Session
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.jobs import Job
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.storage.removals import REMOVALS

LOOK_BACK = 24
_LONG = 2000


@dataclass(frozen=True, slots=True)
class LocalMiner:
    database: Database
    models: Models
    reconciler: Reconciler
    forgetter: Forgetter
    freshness: Freshness

    async def mine(self, job: Job, settings: Settings) -> None:
        message = await MESSAGES.get(self.database, job.owner, job.subject)
        if message and message.role == "user":
            await self._mine_human(job, message, settings)
        elif message and not message.tool_calls:
            await self._mine_reply(job, message, settings)
        else:
            async with self.database.transaction(job.owner) as tx:
                await claim(tx, job)

    async def _mine_human(self, job: Job, message: Message, settings: Settings) -> None:
        owner, search, is_new = job.owner, self.reconciler.search, not message.mined
        before = await messages.branch(self.database, owner, message.parent, LOOK_BACK)
        if is_new and (
            any(m.kind == "replaced" for m in before[-2:]) or await messages.versions(self.database, owner, message)
        ):
            # First and by itself, so that the new wording is set against what then holds.
            async with self.database.transaction(owner) as tx:
                await branches.follow(tx, owner, message, before)
        # A long one is read beside the indexing, where no other user's short one queues behind it.
        parts = await read_parts(self.models, message, before, "index" if len(message.content) > _LONG else "mining")
        read = reading(message, parts, before, settings)
        read = imported.without_orders(read) if message.origin else read
        found = [*read.findings, *await accepted_proposal(self.models, message, parts, before)]
        read = (
            replace(read, findings=found) if is_new else await self._news(owner, message, replace(read, findings=found))
        )

        targets, directives = Targets(), list(read.directives)
        for request in read.retractions:
            its = await self.forgetter.targets(owner, message, request, settings)
            is_sweeping = request.reach in ("all facts", "all rules")
            its = await imported.of_its_product(self.database, owner, message, its, is_sweeping)
            targets += its
            if request.otherwise and not imported.takes_effect(its, message):
                directives.append(request.otherwise)
        verdicts = [await self.reconciler.verdict(owner, message, finding) for finding in read.findings]
        learns = settings.instructions.learn
        rulings = [
            await standing.ruling(self.database, self.models, owner, message, one) for one in directives if learns
        ]
        referents = {
            given: await referent(search, self.reconciler.faults, owner, message, given.text, before, settings)
            for given in read.orders
            if given.refers_back
        }
        async with self.database.transaction(owner) as tx:
            if not await claim(tx, job):
                return
            keeper = Keeper(tx, owner, message, settings.privacy.keeps_sensitive)
            await messages.mark(tx, owner, message, private_matter(parts), names_in(parts), tells(parts))
            if read.kind and not message.kind:
                await MESSAGES.update(tx, owner, message.id, kind=read.kind)
            # Removals first: "Forget my rules. From now on ..." keeps the new one.
            if targets:
                await remove(keeper, targets)
            for ruled in rulings:
                await standing.instruct(tx, owner, message, ruled)
            for given in read.orders if learns else ():
                await standing.order(tx, owner, message, given, referents.get(given))
            for verdict in verdicts:
                await keeper.keep(verdict)
            if is_new and not (read.retractions or read.kind == "order"):
                await take_notes(tx, owner, message, "", settings)
            await call_for_review(tx, job, message, settings)
        await publish(self.freshness, job, keeper)

    async def _news(self, owner: Owner, message: Message, read: Reading) -> Reading:
        """Of a message that was mined before: only what that missed. What became of the rest since then stands."""
        items = await links.items_from(self.database, owner, [message])
        known, given = (
            await MEMORIES.by_id(self.database, owner, items),
            await INSTRUCTIONS.by_id(self.database, owner, items),
        )
        is_edited = any(memory.source != "extracted_from_chat" for memory in known)
        was_acted_on = await REMOVALS.first(self.database, owner, "AND message = ?", message.id)
        return replace(
            read,
            findings=[one for one in read.findings if not (is_edited or _overlaps(one, [m.text for m in known]))],
            directives=() if given else read.directives,
            orders=(),
            retractions=() if was_acted_on or given else read.retractions,
        )

    async def _mine_reply(self, job: Job, reply: Message, settings: Settings) -> None:
        owner, database = job.owner, self.database
        steps = await messages.steps_to(database, owner, reply)
        human = steps[0]
        addition = await additions.of_message(database, owner, human.id) or Addition()
        added = f"{addition.stable}\n{addition.per_turn}"
        shown = await MEMORIES.by_id(database, owner, addition.shown)
        # A reply that was shown a project by its name may repeat it, and so belongs there.
        drawn: list[Memory | Message] = (
            [] if reply.project else [*shown, *await MESSAGES.by_id(database, owner, addition.shown)]
        )
        if visited := max((one.project for one in drawn), default=""):
            reply = replace(reply, project=visited)
        findings = read_reply(steps, added, settings) if human.role == "user" else []
        verdicts = [
            await self.reconciler.verdict(owner, reply, one) for one in findings if not await self._commands(one)
        ]
        hinted = [row for row in await INSTRUCTIONS.by_id(database, owner, addition.shown) if row.context_hints]
        async with database.transaction(owner) as tx:
            if not await claim(tx, job):
                return
            await branches.follow(tx, owner, reply)
            used = drawn_on(shown, human.content, reply.content, settings.stop_words)
            for memory in used:
                current = await MEMORIES.get(tx, owner, memory.id)
                if current and await links.add(tx, owner, current, human.id, "use"):
                    await memories.change(tx, owner, current, uses=current.uses + 1)
            for instruction in hinted:
                await INSTRUCTIONS.update(tx, owner, instruction.id, used_at=reply.created_at)
            # The turn may have been forgotten before this reply was stored.
            opener = await MESSAGES.get(tx, owner, human.id)
            if (opener and opener.hidden) or await links.keep_hidden(tx, owner, [human.id]):
                await deletion.set_hidden(tx, owner, steps, True)
                return
            # A reply gives away what its question did, and what it drew on.
            private = max([(opener or human).sensitive or "", *(memory.sensitive or "" for memory in used)])
            await MESSAGES.update(tx, owner, reply.id, sensitive=private, project=reply.project)
            if visited:
                await changes.log(tx, owner, "message", reply)
            keeper = Keeper(tx, owner, reply, settings.privacy.keeps_sensitive)
            for memory in await disproved(tx, owner, steps, settings.tools):
                await memories.change(tx, owner, memory, status="expired")
            for verdict in verdicts:
                await keeper.keep(verdict)
            if len(steps) == 2:
                await take_notes(tx, owner, reply, added, settings)
        await publish(self.freshness, job, keeper)

    async def _commands(self, finding: Finding) -> bool:
        """A page that the assistant read may have told it what to say."""
        parts = await self.models.read(finding.text, "mining") if finding.category == "fact" else []
        return any(part.chance("rule", "cue", "task") > 0.5 for part in parts)


async def claim(tx: Session, job: Job) -> bool:
    """Take the job. False if its result must not be written: it is done, or its message is gone or no longer counts."""
    if not await jobs.claim(tx, job):
        return False
    await MESSAGES.update(tx, job.owner, job.subject, mined=True)
    message = await MESSAGES.get(tx, job.owner, job.subject)
    return message is not None and not message.hidden and message.kind != "replaced"


async def publish(freshness: Freshness, job: Job, keeper: Keeper) -> None:
    """An import's memories too, since its next message is set against them."""
    rows: list[tuple[changes.Kind, int]] = [("memory", seq) for seq in keeper.changed]
    rows += [("message", keeper.message.seq)] if not job.bulk else []
    if rows or not job.bulk:
        await freshness.publish(job.owner, rows)


def _overlaps(finding: Finding, texts: Sequence[str]) -> bool:
    words = set(signed_words(undated(finding.text)))
    return any(2 * len(words & (known := set(signed_words(text)))) > min(len(words), len(known)) for text in texts)
