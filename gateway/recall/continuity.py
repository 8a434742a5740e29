"""What lets a talk go on where it was: in this conversation, with another agent, or last time."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from gateway.domain.caller import Caller
from gateway.domain.messages import Message, Place
from gateway.domain.projects import Reach
from gateway.domain.recall import Recollection
from gateway.settings import Settings
from gateway.storage import conversations, messages, working_memories
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Session

_CONVERSATIONS_RESUMED = 3


async def with_this_conversation(
    found: Recollection, session: Session, caller: Caller, place: Place, turns_seen: int, settings: Settings
) -> Recollection:
    owner, scope, shared = caller.owner, caller.scope, settings.working_memory.is_shared(caller.project)
    spoke_at = await messages.last_spoke_at(session, owner, caller.reach, place.human.id if place.human else "")
    recent = _visible(await messages.branch(session, owner, place.parent, caller.recent_messages), caller.reach)
    fields, summary = {}, ""
    if shared or place.parent or caller.conversation:
        fields = await working_memories.visible(session, owner, scope, "" if shared else place.conversation)
    seen = max(turns_seen, 1 + sum(message.role == "user" for message in recent))
    if place.turn > seen and (conversation := await CONVERSATIONS.get(session, owner, place.conversation)):
        summary = conversation.summary if caller.reach.sees(conversation) else ""
    return replace(found, previous_message_at=spoke_at, recent=recent, working_memory=fields, summary=summary)


async def with_other_agents(
    found: Recollection, session: Session, caller: Caller, now: datetime, hours: float
) -> Recollection:
    since = now - timedelta(hours=hours)
    theirs = await messages.with_others(
        session, caller.owner, caller.reach, caller.agent, since, caller.recent_messages
    )
    both = {message.id: message for message in (*theirs, *found.recent)}
    return replace(found, recent=sorted(both.values(), key=lambda message: (message.created_at, message.seq)))


async def with_last_conversation(
    found: Recollection, session: Session, caller: Caller, current: str, length: int
) -> Recollection:
    """If the last one was only a word or two, the one before it too."""
    owner, scope, resumed, fields = caller.owner, caller.scope, list[Message](), dict(found.working_memory)
    for conversation in await conversations.previous(session, owner, caller.reach, current, _CONVERSATIONS_RESUMED):
        if len(resumed) < length // 2 + 1:
            resumed += _visible(await messages.branch(session, owner, conversation.head, length), caller.reach)
            fields = await working_memories.visible(session, owner, scope, conversation.id) | fields
    return replace(found, resumed=resumed, working_memory=fields)


def _visible(found: Sequence[Message], reach: Reach) -> list[Message]:
    return [message for message in found if reach.sees(message) and not message.hidden]
