"""Finding a request's place in the tree of messages."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice

from gateway.dialects.content import decoded
from gateway.domain.caller import Caller, Owner
from gateway.domain.messages import Message, Place
from gateway.domain.projects import Reach
from gateway.ids import new_id
from gateway.language.text import clipped
from gateway.storage import messages
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Session
from gateway.storage.messages import MESSAGES
from gateway.transcript.stored_form import TOOL_TEXT_LENGTH
from gateway.transcript.turns import StoredTurns

# How far back in a transcript to look for a reply that the gateway delivered.
_REPLIES_TRIED = 50
# How long after a message a guardrail's or a router's call about it may come.
_SIDE_CALL_WINDOW = timedelta(minutes=5)
# How long after a tool call the sub-agent that it starts may call.
_SUB_AGENT_WINDOW = timedelta(hours=1)


async def locate(session: Session, caller: Caller, turns: StoredTurns, shape: str, now: datetime) -> Place:
    if anchor := await _last_delivered(session, caller, turns):
        return await _after_reply(session, caller, turns, *anchor)
    head: Message | None = None
    if caller.conversation:
        conversation = await CONVERSATIONS.get(session, caller.owner, caller.conversation)
        head = await MESSAGES.get(session, caller.owner, conversation.head if conversation else None)
        last = await _human_of(session, caller.owner, head) if head else None
    else:
        last = next(iter(await messages.latest(session, caller.owner, "user", 1)), None)
    # A client that compacts in mid-turn sends the turn's message again, without the steps so far.
    is_open = bool(head and head.tool_calls)
    if last and await _is_same_turn(session, caller, turns, last, shape, now, is_open):
        return Place(last.conversation, last.turn, last.parent, last)
    turn = max(head.turn + 1 if head else 1, len(turns.turns))
    return Place(caller.conversation or new_id("conv"), turn, head.id if head else None)


async def locate_after(session: Session, caller: Caller, turns: StoredTurns, last: Message) -> Place:
    """For a request that says which stored message it follows. `turns` start with the history up to that one."""
    at = max((at for at, turn in enumerate(turns.turns) if not turn.is_sent), default=0)
    steps = sum(step.position is None for step in turns.turns[at].steps)
    return await _after_reply(session, caller, turns, last, at, steps - 1)


async def locate_after_last(session: Session, caller: Caller, turns: StoredTurns, reply: Message) -> Place:
    """For a request whose last reply is known to be this one. It may come before all of the request's turns."""
    at, step = next(((at, step) for _, at, step in _replies(turns)), (-1, 0))
    return await _after_reply(session, caller, turns, reply, at, step)


async def is_tool_input(session: Session, caller: Caller, turns: StoredTurns, now: datetime) -> bool:
    """Whether the message is the argument of an open tool call: an agent asking a sub-agent, not a person."""
    if len(turns.turns) > 1:
        return False
    text = clipped(turns.human(0).content, TOOL_TEXT_LENGTH)
    for reply in await messages.latest(session, caller.owner, "assistant", 4):
        passed = any(text in _string_arguments(call.arguments) for call in reply.tool_calls)
        if passed and now - reply.created_at < _SUB_AGENT_WINDOW:
            return not await messages.children(session, caller.owner, reply.id)
    return False


async def _last_delivered(session: Session, caller: Caller, turns: StoredTurns) -> tuple[Message, int, int] | None:
    """The stored reply, and its turn and step in the request."""
    replies = _replies(turns)
    # Nearly always it is the very last, and then the others need no hashing.
    for batch in (1, _REPLIES_TRIED):
        if not (tried := list(islice(replies, batch))):
            break
        found = await messages.replies_like(session, caller.owner, {mark for mark, _, _ in tried}, caller.conversation)
        for mark, at, step in tried:
            if alike := [(reply, continued) for reply, continued in found if reply.fingerprint == mark]:
                return _likeliest(alike, turns.trail(at)), at, step
    return None


def _replies(turns: StoredTurns) -> Iterator[tuple[str, int, int]]:
    for at in range(turns.newest, -1, -1):
        for step, said in reversed(list(enumerate(turns.turns[at].steps))):
            if said.role == "assistant":
                yield turns.answer(at, step, said).fingerprint, at, step


def _likeliest(alike: list[tuple[Message, bool]], trail: str) -> Message:
    """Of equal exchanges ("Go on." "Done."), the one with the same past; then one still open; then the newest."""
    near = trail.partition("/")[0]

    def likeness(match: tuple[Message, bool]) -> tuple[bool, bool, bool, int]:
        reply, continued = match
        return reply.trail == trail, reply.trail.partition("/")[0] == near, not continued, reply.seq

    return max(alike, key=likeness)[0]


async def _after_reply(
    session: Session, caller: Caller, turns: StoredTurns, reply: Message, at: int, step: int
) -> Place:
    owner, conversation = caller.owner, reply.conversation
    if at == turns.newest and (human := await _human_of(session, owner, reply)):
        return Place(conversation, human.turn, human.parent, human, reply.id, step + 1)
    parent = reply
    # Stored messages whose replies were stopped, or changed by the client, still come between.
    for between in range(at + 1, turns.newest):
        found = await messages.child_like(session, owner, conversation, parent.id, turns.human(between).fingerprint)
        parent = found or parent
    human = await messages.child_like(session, owner, conversation, parent.id, turns.human(turns.newest).fingerprint)
    return Place(conversation, human.turn if human else max(parent.turn + 1, len(turns.turns)), parent.id, human)


async def _human_of(session: Session, owner: Owner, message: Message) -> Message | None:
    """In one query, however long the tool loop."""
    first = message if message.role == "user" else (await messages.steps_to(session, owner, message))[0]
    return first if first.role == "user" else await messages.human_of(session, owner, first)


async def _is_same_turn(
    session: Session, caller: Caller, turns: StoredTurns, last: Message, shape: str, now: datetime, is_open: bool
) -> bool:
    """Whether a request with no known reply in it is another try at the `last` human message."""
    if last.fingerprint != turns.human(turns.newest).fingerprint or Reach.of(last) != caller.reach:
        return False
    recent = now - last.created_at < _SIDE_CALL_WINDOW
    if not caller.conversation and not recent:
        return False
    if is_open or last.turn == len(turns.turns) > 1 or turns.turns[-1].steps:
        return True
    answers = await messages.children(session, caller.owner, last.id)
    shapes = {answer.call_shape for answer in answers if answer.role == "assistant"}
    return not shapes or (recent and shape not in shapes)


def _string_arguments(arguments: str) -> list[str]:
    values = decoded(arguments.encode(errors="replace"))
    return [value.strip() for value in values.values() if isinstance(value, str)] if isinstance(values, dict) else []
