"""One transaction: a reply that the client retrieves after its turn was stored, as with a background response."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from gateway.domain.caller import Owner
from gateway.domain.messages import Message
from gateway.domain.prompts import ToolCall, Utterance
from gateway.ids import new_id
from gateway.memory import orders
from gateway.settings import Settings
from gateway.storage import additions, conversations, jobs, messages, pauses, provider_ids
from gateway.storage.database import Database, Session
from gateway.storage.messages import MESSAGES
from gateway.storage.provider_ids import Awaited
from gateway.storage.table import to_time
from gateway.transcript.fingerprints import fingerprint
from gateway.transcript.stored_form import stored_call, stored_text


class Retrieved(NamedTuple):
    owner: Owner
    # In stored form.
    reply: Utterance
    # This process still had the secrets of its request, and they were taken out.
    knew_secrets: bool


def in_stored_form(owner: Owner, reply: Utterance, secrets: Collection[str], settings: Settings) -> Retrieved:
    calls = tuple(stored_call(call, settings, secrets) for call in reply.tool_calls)
    said = replace(reply, parts=(stored_text("assistant", reply.text, settings, secrets),), tool_calls=calls)
    return Retrieved(owner, said, bool(secrets))


async def store_retrieved(database: Database, retrieved: Retrieved, settings: Settings) -> None:
    """Only the first time."""
    owner, said, knew_secrets = retrieved
    async with database.transaction(owner) as tx:
        given = (await provider_ids.given_to(tx, owner, [said.id])).get(said.id)
        if not (given and given.awaited):
            return
        parent = await MESSAGES.get(tx, owner, given.message)
        human = (await messages.steps_to(tx, owner, parent))[0] if parent else None
        last = ""
        if parent and human and not await pauses.is_paused(tx, owner):
            # Its turn was forgotten meanwhile, or it may repeat a secret that can no longer be told from other words.
            if human.hidden or (given.awaited.may_echo_secrets and not knew_secrets):
                said = replace(said, parts=(), tool_calls=tuple(ToolCall(call.name, "{}") for call in said.tool_calls))
            last = await _add(tx, owner, said, parent, human, given.awaited, settings)
        await provider_ids.note(tx, owner, (said.id, *said.item_ids), last)


async def _add(
    tx: Session, owner: Owner, said: Utterance, parent: Message, human: Message, awaited: Awaited, settings: Settings
) -> str:
    mark, at = (
        fingerprint("assistant", said.text, said.tool_calls, human.fingerprint, awaited.step),
        to_time(awaited.at),
    )
    if not (message := await messages.child_like(tx, owner, parent.conversation, parent.id, mark)):
        message = Message(
            id=new_id("msg"),
            scope=parent.scope,
            project=parent.project,
            conversation=parent.conversation,
            parent=parent.id,
            turn=parent.turn,
            role="assistant",
            agent=parent.agent,
            content=said.text,
            tool_calls=said.tool_calls,
            fingerprint=mark,
            trail=parent.trail,
            call_shape=awaited.call_shape,
            timezone=parent.timezone,
            hidden=human.hidden,
            sensitive=human.sensitive or None,
            created_at=at,
        )
        message = await messages.add(tx, owner, message) or message
        await jobs.add(tx, owner, "mine", message)
    await MESSAGES.update(tx, owner, message.id, reply_id=provider_ids.as_column(said.id))
    if awaited.leads and not human.hidden:
        # As of its request, so that a later turn keeps the lead.
        await conversations.advance(tx, owner, parent.conversation, message.id, at)
        if not said.tool_calls and (addition := await additions.of_message(tx, owner, human.id)):
            await orders.deliver(tx, owner, addition.shown, human, at, settings.stop_words)
    return message.id
