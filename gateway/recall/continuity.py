"""What lets a talk go on where it was: in this conversation, with another agent, or last time."""

from datetime import datetime, timedelta

from gateway.domain.caller import Caller
from gateway.domain.messages import Message, Place
from gateway.domain.recall import Recollection
from gateway.settings import Settings
from gateway.storage import conversations, messages, working_memories
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Session

_CONVERSATIONS_RESUMED = 3


async def this_conversation(
    session: Session, caller: Caller, place: Place, turns_sent: int, settings: Settings, found: Recollection
) -> None:
    owner, scope = caller.owner, caller.scope
    found.previous_message_at = await messages.last_spoke_at(
        session, owner, scope, place.human.id if place.human else ""
    )
    found.recent = _visible(await messages.branch(session, owner, place.parent, caller.recent_messages), scope)
    shared = settings.working_memory.per == "user"
    if shared or place.parent or caller.conversation:
        found.working_memory = await working_memories.visible(
            session, owner, scope, "" if shared else place.conversation
        )
    seen = max(turns_sent, 1 + sum(message.role == "user" for message in found.recent))
    if place.turn > seen and (conversation := await CONVERSATIONS.get(session, owner, place.conversation)):
        found.summary = conversation.summary if conversation.scope in ("", scope) else ""


async def other_agents(
    session: Session, caller: Caller, now: datetime, settings: Settings, found: Recollection
) -> None:
    since = now - timedelta(hours=settings.recall.handover_hours)
    theirs = await messages.with_others(
        session, caller.owner, caller.scope, caller.agent, since, caller.recent_messages
    )
    both = {message.id: message for message in (*theirs, *found.recent)}
    found.recent = sorted(both.values(), key=lambda message: (message.created_at, message.seq))


async def last_conversation(session: Session, caller: Caller, current: str, length: int, found: Recollection) -> None:
    """If the last one was only a word or two, the one before it too."""
    owner, scope = caller.owner, caller.scope
    for conversation in await conversations.previous(session, owner, scope, current, _CONVERSATIONS_RESUMED):
        if len(found.resumed) < length // 2 + 1:
            found.resumed += _visible(await messages.branch(session, owner, conversation.head, length), scope)
            found.working_memory = (
                await working_memories.visible(session, owner, scope, conversation.id) | found.working_memory
            )


def _visible(found: list[Message], scope: str) -> list[Message]:
    return [message for message in found if message.scope in ("", scope) and not message.hidden]
