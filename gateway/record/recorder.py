"""One transaction: the newest turn, what the gateway added to it, and the jobs that will mine it."""

import asyncio
from dataclasses import dataclass, replace
from datetime import datetime

from cachetools import TTLCache

from gateway.domain.additions import Addition
from gateway.domain.caller import Caller, Owner
from gateway.domain.messages import Conversation, Message, Place
from gateway.domain.prompts import Prompt, Role, ToolCall, Utterance
from gateway.ids import new_id
from gateway.language.secrets import without_known
from gateway.memory import merging, orders
from gateway.record.retrieved import store_retrieved
from gateway.runtime.threads import is_large
from gateway.settings import Settings
from gateway.storage import additions, conversations, jobs, messages, pauses, projects, provider_ids
from gateway.storage.changes import erased_since
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Database, Session
from gateway.storage.messages import MESSAGES
from gateway.storage.provider_ids import Awaited
from gateway.storage.table import to_column
from gateway.transcript.fingerprints import call_shape, is_structured
from gateway.transcript.stored_form import stored_metadata, stored_text
from gateway.transcript.turns import ECHO_TURNS, StoredStep, StoredTurns

# Of one request. Every other write waits for this transaction.
_MOST_STEPS = 500
# Requests, and seconds.
_SECRETS_HELD, _SECRETS_HELD_FOR = 10_000, 6 * 3600


@dataclass(frozen=True, slots=True)
class Outcome:
    caller: Caller
    prompt: Prompt
    turns: StoredTurns
    place: Place
    addition: Addition
    # None if it did not reach the client whole.
    reply: Utterance | None
    # The provider's id for it, which the client can have all the same.
    reply_id: str
    asked_at: datetime
    answered_at: datetime
    # The last erasure that was known when the request began.
    erasure_noted: int


@dataclass(frozen=True, slots=True)
class Receipt:
    # The id of the turn's human message; empty if there was none, or its user was erased meanwhile.
    message: str
    place: Place | None


class Recorder:
    def __init__(self, database: Database) -> None:
        self._database = database
        # By app and awaited reply: the secrets that it could repeat, which are never written down.
        self._secrets = TTLCache[tuple[str, str], set[str]](_SECRETS_HELD, _SECRETS_HELD_FOR)

    async def record(self, outcome: Outcome, settings: Settings) -> Receipt:
        owner, turns, reply = outcome.caller.owner, outcome.turns, outcome.reply
        if reply and is_large([reply]):
            await asyncio.to_thread(turns.answer, turns.newest, len(turns.turns[-1].steps), reply)
        async with self._database.transaction(owner) as tx:
            erased = await erased_since(tx, owner, outcome.erasure_noted)
            if "erasure" in erased or await pauses.is_paused(tx, owner):
                return Receipt("", outcome.place)
            if erased:
                owner, place = await merging.follow(tx, owner, outcome.place, outcome.erasure_noted)
                outcome = replace(outcome, caller=replace(outcome.caller, owner=owner), place=place)
            # What was added may be a copy of what has since been erased.
            writer = _TurnWriter(replace(outcome, addition=Addition()) if erased else outcome, settings)
            await writer.write(tx)
        if outcome.reply_id and not reply and writer.echoed:
            self._secrets[owner.app, outcome.reply_id] = writer.echoed
        return Receipt(writer.human, outcome.place)

    async def record_retrieved(self, owner: Owner, reply: Utterance, settings: Settings) -> Receipt:
        await store_retrieved(self._database, owner, reply, self._secrets.get((owner.app, reply.id), ()), settings)
        self._secrets.pop((owner.app, reply.id), None)
        return Receipt("", None)


class _TurnWriter:
    def __init__(self, outcome: Outcome, settings: Settings) -> None:
        self._outcome, self._settings, self._owner = outcome, settings, outcome.caller.owner
        self._shape = call_shape(outcome.prompt)
        turns, newest = outcome.turns, outcome.turns.newest
        self._secrets = {secret for at in range(max(0, newest - ECHO_TURNS), newest) for secret in turns.secrets(at)}
        # All that the reply could repeat.
        self.echoed = self._secrets | turns.secrets(newest)
        self.human = ""
        self.added: list[Message] = []

    async def write(self, tx: Session) -> None:
        outcome, turns = self._outcome, self._outcome.turns
        place, turn = await self._opened(tx), turns.turns[-1]
        human = await self._child(tx, place, place.parent, "user", turn.name, turns.human(turns.newest))
        self.human = human.id
        steps = [*turn.steps, *filter(None, [outcome.reply])]
        leads = bool(self.added or turn.steps) or await self._takes_the_lead(tx, human)
        if not leads and is_structured(self._shape):
            # A guardrail's verdict is no part of the conversation.
            await self._note_ids(tx, "")
            return
        last = place.resume_from or human.id
        for number, said in list(enumerate(steps))[place.steps_stored :][-_MOST_STEPS:]:
            step = turns.answer(turns.newest, number, said)
            last = (await self._child(tx, place, last, said.role, said.name, step)).id
        if outcome.reply and outcome.reply.id:
            # Of equal replies, the newest is the one that the client will follow.
            await MESSAGES.update(tx, self._owner, last, reply_id=provider_ids.as_column(outcome.reply.id))
        awaited = Awaited(len(turn.steps), self._shape, leads, bool(self.echoed), to_column(outcome.answered_at))
        await self._note_ids(tx, last, None if outcome.reply else awaited)
        if leads:
            # A failed retry leaves the earlier reply in use.
            if self.added or outcome.reply:
                await conversations.advance(tx, self._owner, place.conversation, last, outcome.answered_at)
            if outcome.addition.since_turn:
                await additions.save(tx, self._owner, human, outcome.addition)
            if outcome.reply and not outcome.reply.tool_calls:
                await orders.deliver(
                    tx, self._owner, outcome.addition.shown, human, outcome.answered_at, self._settings.stop_words
                )

    async def _note_ids(self, tx: Session, message: str, awaited: Awaited | None = None) -> None:
        outcome = self._outcome
        if outcome.prompt.provider_stores and outcome.reply_id:
            ids = (outcome.reply_id, *(outcome.reply.item_ids if outcome.reply else ()))
            await provider_ids.note(tx, self._owner, ids, message, awaited)

    async def _opened(self, tx: Session) -> Place:
        caller, place, at = self._outcome.caller, self._outcome.place, self._outcome.asked_at
        metadata = stored_metadata(self._outcome.prompt.metadata, self._settings)
        new = Conversation(
            id=place.conversation,
            scope=caller.scope,
            project=caller.project,
            agent=caller.agent,
            metadata=metadata,
            created_at=at,
            updated_at=at,
        )
        if caller.project:
            await projects.note(tx, self._owner, caller.project, caller.project_marks, at)
        # A conversation that is new here has no past, though the place may name one that was erased meanwhile.
        return Place(place.conversation, place.turn) if await CONVERSATIONS.insert(tx, self._owner, new) else place

    async def _takes_the_lead(self, tx: Session, human: Message) -> bool:
        """A regeneration replaces the reply; a side call, with other tools or another format, does not."""
        answers = await messages.children(tx, self._owner, human.id)
        shapes = [answer.call_shape for answer in answers if answer.role == "assistant"]
        in_use = next((shape for shape in shapes if not is_structured(shape)), shapes[0] if shapes else None)
        return in_use in (None, self._shape) or (is_structured(in_use or "") and not is_structured(self._shape))

    async def _child(
        self, tx: Session, place: Place, parent: str | None, role: Role, name: str, step: StoredStep
    ) -> Message:
        if known := await messages.child_like(tx, self._owner, place.conversation, parent, step.fingerprint):
            return known
        outcome = self._outcome
        message = Message(
            id=new_id("msg"),
            scope=outcome.caller.scope,
            project=outcome.caller.project,
            conversation=place.conversation,
            parent=parent,
            turn=place.turn,
            role=role,
            name=stored_text("user", name[:256], self._settings)[:256],
            agent=outcome.caller.agent,
            content=self._without_echoes(step.content),
            tool_calls=tuple(ToolCall(call.name, self._without_echoes(call.arguments)) for call in step.calls),
            fingerprint=step.fingerprint,
            trail=outcome.turns.trail(outcome.turns.newest),
            call_shape=self._shape,
            timezone=outcome.caller.timezone.key,
            mined=role == "tool",
            created_at=outcome.asked_at if role == "user" else outcome.answered_at,
        )
        message = await messages.add(tx, self._owner, message) or message
        if not message.mined:
            await jobs.add(tx, self._owner, "mine", message)
        self.added.append(message)
        return message

    def _without_echoes(self, text: str) -> str:
        return without_known(text, self._secrets)
