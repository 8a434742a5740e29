"""What a spooled file holds. Later releases must read it: a new field needs a default, a change a new format."""

from datetime import datetime
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, RootModel

from gateway.domain.additions import Addition
from gateway.domain.caller import Access, Caller, Owner
from gateway.domain.messages import Place
from gateway.domain.projects import Workplace
from gateway.domain.prompts import Prompt, Role, ToolCall, Turn, Utterance
from gateway.language.secrets import without_known
from gateway.language.text import storable
from gateway.record.recorder import MOST_STEPS, Outcome, stored_name
from gateway.record.retrieved import Retrieved
from gateway.settings import Settings
from gateway.transcript.stored_form import stored_call, stored_metadata, stored_text
from gateway.transcript.turns import StoredStep, StoredTurns

# Messages before the newest turn whose fingerprints are kept, to find the turn's place by.
_LOOKED_BACK = 200
# Most runs never spool, and need not spend their start on this.
_WHEN_NEEDED = ConfigDict(defer_build=True)


class _Form(BaseModel):
    model_config = _WHEN_NEEDED


class _Said(_Form):
    """A message in stored form. Of one in an earlier turn there is no text, since that may never have been stored."""

    role: Role
    fingerprint: str = ""
    text: str = ""
    name: str = ""
    calls: list[tuple[str, str]] = []
    # False where only the provider holds it.
    is_sent: bool = True
    id: str = ""
    item_ids: list[str] = []

    @property
    def step(self) -> StoredStep:
        return StoredStep(self.text, tuple(ToolCall(*call) for call in self.calls), self.fingerprint)

    @property
    def utterance(self) -> Utterance:
        # A picture sent alone has no words, and must still open its turn.
        said = self.role, (self.text,), self.name, self.step.calls, not self.text
        return Utterance(*said, 0 if self.is_sent else None, self.id, tuple(self.item_ids))


class _Turn(_Form):
    human: _Said
    steps: list[_Said] = []


class SpooledReply(_Form):
    """One that the client retrieved after its turn."""

    format: Literal[1]
    kind: Literal["reply"]
    app: str
    user: str
    reply: _Said
    knew_secrets: bool

    @classmethod
    def of(cls, retrieved: Retrieved) -> Self:
        (app, user), said, knew_secrets = retrieved
        reply = _said(said, StoredStep(said.text, said.tool_calls, ""), set())
        return cls(format=1, kind="reply", app=app, user=user, reply=reply, knew_secrets=knew_secrets)

    def retrieved(self) -> Retrieved:
        return Retrieved(Owner(self.app, self.user), self.reply.utterance, self.knew_secrets)


class SpooledTurn(_Form):
    format: Literal[1]
    kind: Literal["turn"]
    app: str
    user: str
    conversation: str | None
    agent: str
    scope: str
    project: str
    project_marks: list[str]
    timezone: str
    tools: list[str]
    response_format: str
    metadata: dict[str, Any]
    provider_keeps: bool
    provider_stores: bool
    follows: str
    # Conversation, turn, parent, the last stored step, and how many steps are stored. None if it is in doubt.
    place: tuple[str, int, str | None, str | None, int] | None
    turns: list[_Turn]
    # Steps that the request adds to a turn which only the provider holds.
    loose_steps: list[_Said]
    reply: _Said | None
    reply_id: str
    addition: Addition
    asked_at: datetime
    answered_at: datetime
    erasure_noted: int
    last_id: str
    may_echo_secrets: bool

    @classmethod
    def of(cls, outcome: Outcome, is_placed: bool, settings: Settings) -> Self:
        caller, prompt, turns, reply = outcome.caller, outcome.prompt, outcome.turns, outcome.reply
        place, secrets = outcome.place if is_placed else None, outcome.earlier_secrets

        def answer(number: int, said: Utterance) -> _Said:
            if turns.turns:
                step = turns.answer(turns.newest, number, said)
            else:
                calls = tuple(stored_call(call, settings) for call in said.tool_calls)
                step = StoredStep(stored_text(said.role, said.text, settings), calls, "")
            return _said(said, step, secrets, stored_name(said.name, settings))

        kept, steps, loose = _earlier(turns), list[_Said](), list[_Said]()
        if turns.turns:
            turn, human = turns.turns[-1], turns.human(turns.newest)
            first = max(place.steps_stored if place else 0, len(turn.steps) - MOST_STEPS)
            steps = [_Said(role=said.role) if at < first else answer(at, said) for at, said in enumerate(turn.steps)]
            asking = Utterance("user", position=0 if turn.is_sent else None)
            kept.append(_Turn(human=_said(asking, human, secrets, stored_name(turn.name, settings)), steps=steps))
        elif prompt.provider_keeps:
            loose = [answer(0, said) for said in prompt.messages[-MOST_STEPS:] if said.role in ("assistant", "tool")]
        return cls(
            format=1,
            kind="turn",
            app=caller.owner.app,
            user=caller.owner.user,
            conversation=caller.conversation,
            agent=caller.agent,
            scope=caller.scope,
            project=caller.project,
            project_marks=list(caller.project_marks),
            timezone=caller.timezone.key,
            tools=[stored_text("tool", name, settings) for name in prompt.tools],
            response_format=stored_text("tool", prompt.schema, settings),
            metadata=stored_metadata(prompt.metadata, settings),
            provider_keeps=prompt.provider_keeps,
            provider_stores=prompt.provider_stores,
            follows=storable(prompt.follows),
            place=(place.conversation, place.turn, place.parent, place.resume_from, place.steps_stored)
            if place
            else None,
            turns=kept,
            loose_steps=loose,
            reply=answer(len(steps), reply) if reply else None,
            reply_id=storable(outcome.reply_id),
            addition=outcome.addition,
            asked_at=outcome.asked_at,
            answered_at=outcome.answered_at,
            erasure_noted=outcome.erasure_noted,
            last_id=outcome.last_id,
            may_echo_secrets=bool(outcome.secrets),
        )

    def outcome(self, settings: Settings) -> Outcome:
        prompt = Prompt(
            model="",
            messages=tuple(said.utterance for said in self._for_the_providers_history()),
            tools=tuple(self.tools),
            schema=self.response_format,
            metadata=self.metadata,
            provider_keeps=self.provider_keeps,
            follows=self.follows,
            provider_stores=self.provider_stores,
        )
        return Outcome(
            caller=self._caller(settings),
            prompt=prompt,
            turns=_Outline(self.turns, self.reply, settings),
            place=Place(*self.place[:3], None, *self.place[3:]) if self.place else None,
            addition=self.addition,
            reply=self.reply.utterance if self.reply else None,
            reply_id=self.reply_id,
            asked_at=self.asked_at,
            answered_at=self.answered_at,
            erasure_noted=self.erasure_noted,
            last_id=self.last_id,
            lost_secrets=self.may_echo_secrets,
        )

    def _for_the_providers_history(self) -> list[_Said]:
        """The newest turn, which is read again with that history; and the reply before it, if that is a reference."""
        before = [said for turn in self.turns[-2:-1] for said in turn.steps[-1:] if said.item_ids]
        newest = [said for turn in self.turns[-1:] for said in (turn.human, *turn.steps)]
        return [*before, *newest, *self.loose_steps]

    def _caller(self, settings: Settings) -> Caller:
        """What bears only on recall is left empty."""
        return Caller(
            owner=Owner(self.app, self.user),
            named_by="",
            conversation=self.conversation,
            agent=self.agent,
            scope=self.scope,
            workplace=Workplace(),
            project=self.project,
            access=Access.WRITE_ONLY,
            mode=settings.recall.mode,
            budget=0,
            history_budget=0,
            recent_messages=0,
            guidelines=(),
            placement=settings.prompt.placement,
            timezone=ZoneInfo(self.timezone),
            project_marks=tuple(self.project_marks),
        )


Spooled = SpooledTurn | SpooledReply


class _File(RootModel[Any]):
    root: Spooled
    model_config = _WHEN_NEEDED


def read_spooled(data: bytes) -> Spooled:
    """Raises `ValueError`."""
    return _File.model_validate_json(data).root


class _Outline(StoredTurns):
    """Turns whose stored form was worked out before they were spooled."""

    def __init__(self, turns: list[_Turn], reply: _Said | None, settings: Settings) -> None:
        self._kept, self._reply = turns, reply
        read = [
            Turn(one.human.text, one.human.name, 0, tuple(said.utterance for said in one.steps), one.human.is_sent)
            for one in turns
        ]
        super().__init__(read, settings)

    def human(self, at: int) -> StoredStep:
        return self._kept[at].human.step

    def secrets(self, at: int) -> set[str]:
        return set()

    def answer(self, at: int, step: int, said: Utterance) -> StoredStep:
        steps = self._kept[at].steps
        return (self._reply if self._reply and step == len(steps) else steps[step]).step


def _earlier(turns: StoredTurns) -> list[_Turn]:
    kept, room = list[_Turn](), _LOOKED_BACK
    for at in range(turns.newest - 1, -1, -1):
        turn = turns.turns[at]
        mark = turns.human(at).fingerprint if room > 0 or not at else ""
        steps = [
            _Said(
                role=said.role,
                fingerprint=turns.answer(at, number, said).fingerprint if is_near and said.role == "assistant" else "",
                is_sent=said.position is not None,
                item_ids=list(map(storable, said.item_ids)),
            )
            for number, said in enumerate(turn.steps if room > 0 else ())
            for is_near in [len(turn.steps) - number <= room]
        ]
        kept.append(_Turn(human=_Said(role="user", fingerprint=mark, is_sent=turn.is_sent), steps=steps))
        room -= 1 + len(turn.steps)
    return kept[::-1]


def _said(said: Utterance, step: StoredStep, secrets: set[str], name: str = "") -> _Said:
    return _Said(
        role=said.role,
        fingerprint=step.fingerprint,
        text=without_known(step.content, secrets),
        name=name,
        calls=[(call.name, without_known(call.arguments, secrets)) for call in step.calls],
        is_sent=said.position is not None,
        id=storable(said.id),
        item_ids=list(map(storable, said.item_ids)),
    )
