"""One transaction: the newest turn, what the gateway added to it, and the jobs that will mine it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from cachetools import TTLCache

from gateway.domain.additions import Addition
from gateway.domain.caller import Caller, Owner
from gateway.domain.messages import Conversation, Message, Place
from gateway.domain.prompts import Prompt, Role, ToolCall, Utterance
from gateway.ids import new_id
from gateway.language.secrets import without_known
from gateway.memory import merging, orders
from gateway.record.retrieved import Retrieved, store_retrieved
from gateway.runtime.threads import is_large, off_loop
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
MOST_STEPS = 500
# Requests, and seconds.
_SECRETS_HELD, _SECRETS_HELD_FOR = 10_000, 6 * 3600


@dataclass(frozen=True, slots=True)
class Outcome:
    caller: Caller
    prompt: Prompt
    turns: StoredTurns
    # None where no person speaks, or it is yet to be found.
    place: Place | None
    addition: Addition
    # None if it did not reach the client whole.
    reply: Utterance | None
    # The provider's id for it, which the client can have all the same.
    reply_id: str
    asked_at: datetime
    answered_at: datetime
    # The last erasure that was known when the request began.
    erasure_noted: int
    # The id that its last message gets, by which it is known to be stored.
    last_id: str
    # It comes from the spool, without the secrets that its request held.
    lost_secrets: bool = False

    @property
    def earlier_secrets(self) -> set[str]:
        newest = self.turns.newest
        return {secret for at in range(max(0, newest - ECHO_TURNS), newest) for secret in self.turns.secrets(at)}

    @property
    def secrets(self) -> set[str]:
        """All that the reply could repeat."""
        return self.earlier_secrets | self.turns.secrets(self.turns.newest) if self.turns.turns else set()


@dataclass(frozen=True, slots=True)
class Receipt:
    # The id of the turn's human message; empty if there was none, or its user was erased meanwhile.
    message: str
    place: Place | None
    # The bytes of text that were added.
    size: int = 0


class Recorder:
    def __init__(self, database: Database) -> None:
        self._database = database
        # By app and awaited reply: the secrets that it could repeat, which are never written down.
        self._secrets = TTLCache[tuple[str, str], set[str]](_SECRETS_HELD, _SECRETS_HELD_FOR)

    async def record(self, outcome: Outcome, settings: Settings, may_be_stored: Callable[[], bool]) -> Receipt:
        owner, reply, place = outcome.caller.owner, outcome.reply, outcome.place
        if not place:
            return Receipt("", None)
        writer = await off_loop(bool(reply and is_large([reply])), partial(_TurnWriter, outcome, place, settings))
        async with self._database.transaction(owner) as tx:
            erased = await erased_since(tx, owner, outcome.erasure_noted)
            if "erasure" in erased or await pauses.is_paused(tx, owner):
                return Receipt("", place)
            if erased:
                owner, place = await merging.follow(tx, owner, place, outcome.erasure_noted)
                # What was added may be a copy of what has since been erased.
                outcome = replace(outcome, caller=replace(outcome.caller, owner=owner), addition=Addition())
                writer = _TurnWriter(outcome, place, settings)
            if may_be_stored() and (last := await MESSAGES.get(tx, owner, outcome.last_id)):
                human = last if last.role == "user" else await messages.human_of(tx, owner, last)
                return Receipt(human.id if human else "", Place(last.conversation, last.turn))
            await writer.write(tx)
        return Receipt(writer.human, place, sum(map(_size, writer.added)))

    def hold_secrets(self, outcome: Outcome) -> None:
        """Before its turn is put in line, since an awaited reply can come while that still waits."""
        if outcome.reply_id and not outcome.reply and (secrets := outcome.secrets):
            self._secrets[outcome.caller.owner.app, outcome.reply_id] = secrets

    def secrets_for(self, owner: Owner, reply: Utterance) -> Collection[str]:
        """Those that a retrieved reply could repeat, if this process still has them."""
        return self._secrets.get((owner.app, reply.id), ())

    async def record_retrieved(self, retrieved: Retrieved, settings: Settings) -> Receipt:
        await store_retrieved(self._database, retrieved, settings)
        self._secrets.pop((retrieved.owner.app, retrieved.reply.id), None)
        return Receipt("", None)


class _TurnWriter:
    """All the reading of text is done as it is made, since other writes wait for the transaction."""

    def __init__(self, outcome: Outcome, place: Place, settings: Settings) -> None:
        self._outcome, self._place, self._settings, self._owner = outcome, place, settings, outcome.caller.owner
        self._shape, self._metadata = call_shape(outcome.prompt), stored_metadata(outcome.prompt.metadata, settings)
        turns, newest, self._secrets = outcome.turns, outcome.turns.newest, outcome.earlier_secrets
        self.human = ""
        self.added: list[Message] = []
        self._trail, self._is_new, turn = turns.trail(newest), False, turns.turns[-1]
        self._asked = self._draft(
            "user", turn.name, turns.human(newest), place.parent, not (turn.steps or outcome.reply)
        )
        self._answers = self._drafts(place)

    async def write(self, tx: Session) -> None:
        outcome, turns = self._outcome, self._outcome.turns
        place, turn = await self._opened(tx), turns.turns[-1]
        human = await self._child(tx, place, place.parent, self._asked)
        self.human = human.id
        leads = bool(self.added or turn.steps) or await self._takes_the_lead(tx, human)
        if not leads and is_structured(self._shape):
            # A guardrail's verdict is no part of the conversation.
            await self._note_ids(tx, "")
            return
        last = place.resume_from or human.id
        for draft in self._answers if place.steps_stored == self._place.steps_stored else self._drafts(place):
            last = (await self._child(tx, place, last, draft)).id
        if outcome.reply and outcome.reply.id:
            # Of equal replies, the newest is the one that the client will follow.
            await MESSAGES.update(tx, self._owner, last, reply_id=provider_ids.as_column(outcome.reply.id))
        may_echo = not outcome.reply and (bool(outcome.secrets) or outcome.lost_secrets)
        awaited = Awaited(len(turn.steps), self._shape, leads, may_echo, to_column(outcome.answered_at))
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
        caller, place, at = self._outcome.caller, self._place, self._outcome.asked_at
        new = Conversation(
            id=place.conversation,
            scope=caller.scope,
            project=caller.project,
            agent=caller.agent,
            metadata=self._metadata,
            created_at=at,
            updated_at=at,
        )
        if caller.project:
            await projects.note(tx, self._owner, caller.project, caller.project_marks, at)
        self._is_new = bool(await CONVERSATIONS.insert(tx, self._owner, new))
        # A conversation that is new here has no past, though the place may name one that was erased meanwhile.
        return Place(place.conversation, place.turn) if self._is_new else place

    async def _takes_the_lead(self, tx: Session, human: Message) -> bool:
        """A regeneration replaces the reply; a side call, with other tools or another format, does not."""
        answers = await messages.children(tx, self._owner, human.id)
        shapes = [answer.call_shape for answer in answers if answer.role == "assistant"]
        in_use = next((shape for shape in shapes if not is_structured(shape)), shapes[0] if shapes else None)
        return in_use in (None, self._shape) or (is_structured(in_use or "") and not is_structured(self._shape))

    async def _child(self, tx: Session, place: Place, parent: str | None, draft: Message) -> Message:
        # Nothing can follow yet what was added just now.
        if not (self.added or self._is_new) and (
            known := await messages.child_like(tx, self._owner, place.conversation, parent, draft.fingerprint)
        ):
            return known
        message = draft if draft.parent == parent else replace(draft, parent=parent)
        message = await messages.add(tx, self._owner, message) or message
        if not message.mined:
            await jobs.add(tx, self._owner, "mine", message)
        self.added.append(message)
        return message

    def _drafts(self, place: Place) -> list[Message]:
        turns, drafts = self._outcome.turns, list[Message]()
        steps = [*turns.turns[-1].steps, *filter(None, [self._outcome.reply])]
        for number, said in list(enumerate(steps))[place.steps_stored :][-MOST_STEPS:]:
            step, parent = turns.answer(turns.newest, number, said), drafts[-1] if drafts else self._asked
            drafts.append(self._draft(said.role, said.name, step, parent.id, number == len(steps) - 1))
        return drafts

    def _draft(self, role: Role, name: str, step: StoredStep, parent: str | None, is_last: bool) -> Message:
        outcome, secrets = self._outcome, self._secrets
        return Message(
            id=outcome.last_id if is_last else new_id("msg"),
            scope=outcome.caller.scope,
            project=outcome.caller.project,
            conversation=self._place.conversation,
            parent=parent,
            turn=self._place.turn,
            role=role,
            name=stored_name(name, self._settings),
            agent=outcome.caller.agent,
            content=without_known(step.content, secrets),
            tool_calls=tuple(ToolCall(call.name, without_known(call.arguments, secrets)) for call in step.calls),
            fingerprint=step.fingerprint,
            trail=self._trail,
            call_shape=self._shape,
            timezone=outcome.caller.timezone.key,
            mined=role == "tool",
            created_at=outcome.asked_at if role == "user" else outcome.answered_at,
        )


def stored_name(name: str, settings: Settings) -> str:
    return name and stored_text("user", name[:256], settings)[:256]


def _size(message: Message) -> int:
    return len(message.content.encode()) + sum(len(call.arguments.encode()) for call in message.tool_calls)
