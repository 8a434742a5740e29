"""The jobs that call the mining model. When it keeps failing, the local miner's result stands."""

import json
import logging
from dataclasses import dataclass

from gateway.domain.findings import Finding
from gateway.domain.messages import Message
from gateway.domain.readings import NOT_OWN, Part
from gateway.language.secrets import redact
from gateway.language.sentences import sentences
from gateway.language.text import folded, one_line, storable
from gateway.memory.freshness import Freshness
from gateway.memory.search import Query, Search
from gateway.mining import tasks
from gateway.mining.keeping import Keeper
from gateway.mining.miner import claim, publish
from gateway.mining.notes import SUMMARY_LENGTH, TITLE_LENGTH, VALUE_LENGTH, set_fields
from gateway.mining.reading import read_parts, reading, said_at
from gateway.mining.reconciling import Reconciler
from gateway.mining.tasks import Digest, Extraction, Form, cost, within
from gateway.models.local import Models
from gateway.runtime.faults import Faults
from gateway.settings import Settings
from gateway.storage import messages
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.jobs import Job
from gateway.storage.messages import MESSAGES
from gateway.upstream.mining_model import ModelError, complete

log = logging.getLogger(__name__)
_TRIES = 3
# These keep a call under 1,500 prompt tokens, with the instructions and the schema.
_PIECE_TOKENS, _CONTEXT_TOKENS, _KNOWN, _DIGESTED = 500, 100, 5, 8
# A model that finds nothing does not overrule the local miner where that is this sure.
_SURE = 0.93
_NEAR = 0.3
_MOST_PIECES = 6


@dataclass(frozen=True, slots=True)
class ModelMiner:
    search: Search
    models: Models
    reconciler: Reconciler
    freshness: Freshness
    faults: Faults

    async def mine(self, job: Job, settings: Settings) -> None:
        message = await MESSAGES.get(self.search.database, job.owner, job.subject)
        if message is None or message.hidden:
            async with self.search.database.transaction() as tx:
                await claim(tx, job)
        elif job.kind == "extract":
            await self._extract(job, message, settings)
        else:
            await self._digest(job, message, settings)

    async def _extract(self, job: Job, message: Message, settings: Settings) -> None:
        before = await messages.branch(self.search.database, job.owner, message.parent, 2)
        parts = await read_parts(self.models, message, before, "mining")
        local = [one for one in reading(message, parts, before, settings).findings if not one.also_from]
        try:
            # So long a message is rarely about the person, and would cost many calls.
            if len(pieces := _pieces(parts)) > _MOST_PIECES:
                findings = local
            else:
                findings = await self._extracted(job, message, pieces, settings)
                findings = findings or [found for found in local if found.confidence >= _SURE]
        except ModelError as error:
            _give_up(job, error)
            findings = local
        verdicts = [await self.reconciler.verdict(job.owner, message, finding) for finding in findings]
        async with self.search.database.transaction() as tx:
            keeper = Keeper(tx, job.owner, message, settings.privacy.keeps_sensitive)
            for verdict in verdicts if await claim(tx, job) else ():
                await keeper.keep(verdict)
        await publish(self.freshness, job, keeper)

    async def _extracted(
        self, job: Job, message: Message, pieces: list[list[Part]], settings: Settings
    ) -> list[Finding]:
        before = await messages.branch(self.search.database, job.owner, message.parent, 1)
        asked = (
            within(" ".join(sentences(before[0].content)[-2:]), _CONTEXT_TOKENS)
            if before and not before[0].hidden
            else ""
        )
        findings = []
        for parts in pieces:
            piece = within(" ".join(part.text for part in parts), _PIECE_TOKENS)
            near = []
            with self.faults.guard("index"):
                query = Query(await self.search.embedder.embed(piece, "mining"), {})
                near = await self.search.memories(job.owner, message.scope, query, _KNOWN)
            close = [one.item for one in near if one.similarity > _NEAR]
            known = [memory for memory in close if memory.scope == message.scope and memory.status == "active"]
            answer = await _ask(
                job, Extraction, settings.wording.extraction, tasks.extraction_input(piece, asked, known), settings
            )
            findings += await tasks.believed(self.models, answer, parts, asked, known, said_at(message, settings))
        return findings

    async def _digest(self, job: Job, reply: Message, settings: Settings) -> None:
        owner, template = job.owner, settings.working_memory.template
        conversation = await CONVERSATIONS.get(self.search.database, owner, reply.conversation)
        visible = ("", conversation.scope if conversation else "")
        read = [
            m
            for m in await messages.branch(self.search.database, owner, reply.id, _DIGESTED)
            if not m.hidden and m.scope in visible
        ]
        said = [{message.role: within(one_line(message.content), 90)} for message in read]
        given = {
            "summary": within(conversation.summary if conversation else "", 150),
            "fields": template[:20],
            "messages": said,
        }
        digest = None
        try:
            digest = await _ask(job, Digest, settings.wording.digest, json.dumps(given, ensure_ascii=False), settings)
        except ModelError as error:
            _give_up(job, error)
        async with self.search.database.transaction() as tx:
            if not await claim(tx, job) or not digest or not conversation:
                return
            # Something may have been forgotten while the model was writing.
            still = await MESSAGES.by_id(tx, owner, [message.id for message in read])
            now = await CONVERSATIONS.get(tx, owner, conversation.id)
            if any(message.hidden for message in still) or not now or (conversation.summary and not now.summary):
                return
            title, summary = (redact(storable(one_line(text))) for text in (digest.title, digest.summary))
            if 0 < len(summary) <= 2 * SUMMARY_LENGTH:
                await CONVERSATIONS.update(tx, owner, conversation.id, summary=summary)
            if settings.conversations.titles and reply.turn == 1 and 0 < len(title) <= 2 * TITLE_LENGTH:
                await CONVERSATIONS.update(tx, owner, conversation.id, title=title)
            source = folded(" ".join(one_line(message.content) for message in read))
            stated = {one.name: one_line(one.value) for one in digest.fields if one.name in template}
            quoted = {
                name: value
                for name, value in stated.items()
                if 0 < len(value) <= VALUE_LENGTH and folded(value) in source
            }
            await set_fields(tx, owner, reply, quoted, settings)


async def _ask(job: Job, form: type[Form], instructions: str, given: str, settings: Settings) -> Form:
    if not settings.mining.model:
        raise ModelError("no mining model is set")
    # The last try is without a schema, which some servers refuse.
    schema = form.model_json_schema() if job.attempts < _TRIES - 1 else None
    return tasks.parsed(await complete(settings.mining, f"{instructions}\n{tasks.FORMS[form]}", given, schema), form)


def _give_up(job: Job, error: ModelError) -> None:
    if job.attempts < _TRIES - 1:
        raise error
    log.warning("Job %d falls back to the local miner: %s", job.seq, error)


def _pieces(parts: list[Part]) -> list[list[Part]]:
    """Only the person's own words go to the model: no paste, no code."""
    pieces: list[list[Part]] = []
    for part in parts:
        if part.chance(*NOT_OWN) < 0.5:
            if not pieces or cost(" ".join(one.text for one in (*pieces[-1], part))) >= _PIECE_TOKENS:
                pieces.append([])
            pieces[-1].append(part)
    return pieces
