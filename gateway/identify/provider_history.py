"""The history that a provider keeps for its client, and that the request therefore lacks."""

from dataclasses import replace

from gateway.domain.caller import Caller
from gateway.domain.messages import Message
from gateway.domain.prompts import Prompt, Utterance
from gateway.storage import messages, provider_ids
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Session
from gateway.storage.messages import MESSAGES

_READ_BACK = 60


async def with_provider_history(session: Session, caller: Caller, prompt: Prompt) -> tuple[Prompt, Message | None]:
    """The prompt as the model will see it, and the stored message that the request follows."""
    owner = caller.owner
    if prompt.follows:
        given = (await provider_ids.given_to(session, owner, [prompt.follows])).get(prompt.follows)
        last = await MESSAGES.get(session, owner, given.message if given else None)
    else:
        conversation = await CONVERSATIONS.get(session, owner, caller.conversation)
        last = await MESSAGES.get(session, owner, conversation.head if conversation else None)
    if last is None:
        return prompt, None
    turn = await messages.steps_to(session, owner, last)
    kept = [*await messages.branch(session, owner, turn[0].parent, _READ_BACK), *turn]
    # A picture sent alone has no words, and must still open its turn.
    said = [Utterance(m.role, (m.content,), m.name, m.tool_calls, has_media=not m.content) for m in kept]
    # A reply that never came through the gateway has still ended its tool loop.
    unseen = [Utterance("assistant")] if prompt.follows and last.role != "assistant" else []
    return replace(prompt, messages=(*said, *unseen, *prompt.messages)), last


async def with_referenced(session: Session, caller: Caller, prompt: Prompt) -> tuple[Prompt, Message | None]:
    """The prompt with its last references filled in, and the stored reply if its very last reply is one of them."""
    replies = [said for said in prompt.messages if said.role == "assistant"][-_READ_BACK:]
    given = await provider_ids.given_to(session, caller.owner, [id for said in replies for id in said.item_ids])
    stored = {one.id: one for one in await MESSAGES.by_id(session, caller.owner, {to.message for to in given.values()})}

    def referenced(said: Utterance) -> Message | None:
        return next((stored.get(given[id].message) for id in reversed(said.item_ids) if id in given), None)

    def filled(said: Utterance) -> Utterance:
        known = referenced(said)
        return replace(said, parts=(known.content,), tool_calls=known.tool_calls) if known else said

    last = referenced(replies[-1])
    is_elsewhere = last and caller.conversation not in (None, last.conversation)
    return replace(prompt, messages=tuple(map(filled, prompt.messages))), None if is_elsewhere else last
