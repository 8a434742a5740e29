"""The history that a provider keeps for its client, and that the request therefore lacks."""

from dataclasses import replace

from gateway.domain.caller import Caller
from gateway.domain.messages import Message
from gateway.domain.prompts import Prompt, Utterance
from gateway.storage import messages
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Session
from gateway.storage.messages import MESSAGES

_READ_BACK = 60


async def with_provider_history(session: Session, caller: Caller, prompt: Prompt) -> tuple[Prompt, Message | None]:
    """The prompt as the model will see it, and the stored message that the request follows."""
    owner = caller.owner
    if prompt.follows:
        last = await messages.by_reply_id(session, owner, prompt.follows)
    else:
        conversation = await CONVERSATIONS.get(session, owner, caller.conversation)
        last = await MESSAGES.get(session, owner, conversation.head if conversation else None)
    if last is None:
        return prompt, None
    turn = await messages.steps_to(session, owner, last)
    kept = [*await messages.branch(session, owner, turn[0].parent, _READ_BACK), *turn]
    # A picture sent alone has no words, and must still open its turn.
    said = [Utterance(m.role, (m.content,), m.name, m.tool_calls, has_media=not m.content) for m in kept]
    return replace(prompt, messages=(*said, *prompt.messages)), last
