"""Deleting, which can be undone."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime

from gateway.domain.caller import Owner
from gateway.domain.memories import Instruction, LinkKind, Memory, Status
from gateway.domain.messages import Conversation, Message
from gateway.domain.orders import Order
from gateway.domain.removals import Removal
from gateway.language.keywords import stems
from gateway.language.text import one_line
from gateway.storage import additions, links, memories, messages, working_memories
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Session
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.messages import MESSAGES
from gateway.storage.orders import ORDERS
from gateway.storage.working_memories import WORKING_MEMORIES

_LINKS: tuple[LinkKind, ...] = ("source", "use")


async def set_status(
    tx: Session, owner: Owner, memory: Memory, status: Status, mentions: Iterable[Message] = ()
) -> None:
    """While a memory is deleted, the turns that stated it, drew on it or mention it stay out of recall too."""
    for turn in await turns_of(tx, owner, memory) if status == "deleted" else ():
        # An import brings a hidden turn without its reason, such as a correction. Restoring must not show it.
        if turn[0].hidden and not await links.keep_hidden(tx, owner, [message.id for message in turn]):
            await links.add(tx, owner, replace(memory, id=f"edited {memory.id}"), turn[0].id, "hides")
    for message in mentions:
        await links.add(tx, owner, memory, message.id, "use")
    await memories.change(
        tx, owner, memory, status=status, deleted_at=datetime.now(UTC) if status == "deleted" else None
    )
    if status == "deleted":
        # Or an append-only conversation would send it again.
        await additions.remove_showing(tx, owner, memory.id)
    if "deleted" in (status, memory.status):
        for turn in await turns_of(tx, owner, memory):
            hidden = await links.keep_hidden(tx, owner, [message.id for message in turn])
            await set_hidden(tx, owner, turn, hidden)


async def set_instruction_status(tx: Session, owner: Owner, instruction: Instruction, status: Status) -> None:
    """While it is deleted, the turns that gave it stay out of recall. Not so for one that was only offered."""
    mark = replace(instruction, id=f"ended {instruction.id}")
    await INSTRUCTIONS.update(tx, owner, instruction.id, status=status)
    if status == "deleted":
        await additions.remove_showing(tx, owner, instruction.id)
        given = [] if instruction.offered else await turns_of(tx, owner, instruction)
        await hide(tx, owner, mark, [turn[0] for turn in given])
    else:
        await show_again(tx, owner, mark.id, "hides")


async def cancel(tx: Session, owner: Owner, order: Order, now: datetime) -> None:
    """The turn that gave it stays out of recall, where the model could still act on it."""
    await ORDERS.update(tx, owner, order.id, status="cancelled", updated_at=now)
    await additions.remove_showing(tx, owner, order.id)
    await hide(tx, owner, replace(order, id=f"ended {order.id}"), await MESSAGES.by_id(tx, owner, [order.message]))


async def hide(
    tx: Session, owner: Owner, reason: Removal | Memory | Instruction | Order, said: Iterable[Message]
) -> None:
    """Keep these messages' turns out of recall until `show_again`."""
    for message in said:
        await links.add(tx, owner, reason, message.id, "hides")
        if turn := await messages.of_its_turn(tx, owner, message):
            await set_hidden(tx, owner, turn, True)
            # Apps show titles, and a user who had something forgotten must not meet it there.
            if isinstance(reason, Removal):
                await drop_notes(tx, owner, turn)


async def show_again(tx: Session, owner: Owner, reason: str, kind: LinkKind) -> None:
    """Unless something else hides them too."""
    ids = (await links.messages_of(tx, owner, [reason], kind))[reason]
    await links.remove(tx, owner, reason)
    for id in ids:
        if (message := await MESSAGES.get(tx, owner, id)) and (message.content or message.tool_calls):
            turn = await messages.of_its_turn(tx, owner, message)
            await set_hidden(tx, owner, turn, await links.keep_hidden(tx, owner, [one.id for one in turn]))


async def set_hidden(tx: Session, owner: Owner, turn: list[Message], hidden: bool) -> None:
    for message in turn:
        await MESSAGES.update(tx, owner, message.id, hidden=hidden)
        if hidden:
            await additions.remove_showing(tx, owner, message.id)
    if hidden:
        await _drop_shown_notes(tx, owner, turn)


async def drop_notes(tx: Session, owner: Owner, turn: list[Message]) -> None:
    """Take out of a conversation's summary, title and working memory what may have come from this turn."""
    first, words = turn[0], {word for message in turn for word in stems(message.content) if len(word) > 3}
    conversation = await CONVERSATIONS.get(tx, owner, first.conversation)
    if conversation and (first.turn == 1 or words.intersection(stems(conversation.title))):
        await CONVERSATIONS.update(tx, owner, conversation.id, title="")
    await _drop_shown_notes(tx, owner, turn)


async def _drop_shown_notes(tx: Session, owner: Owner, turn: list[Message]) -> None:
    """A title is never shown to the model, so hiding a turn leaves it."""
    first, said = turn[0], " ".join(one_line(message.content) for message in turn)
    await CONVERSATIONS.update(tx, owner, first.conversation, summary="")
    for conversation in (first.conversation, ""):
        if notes := await working_memories.get(tx, owner, first.scope, conversation):
            kept = {name: value for name, value in notes.fields.items() if value not in said}
            await WORKING_MEMORIES.update(tx, owner, notes.id, fields=kept)


async def set_conversation_status(tx: Session, owner: Owner, conversation: Conversation, status: str) -> None:
    """While it is deleted its messages stay out of recall. What was mined from them stays."""
    # Linked, so that restoring it brings back no message that was hidden for another reason.
    mark = replace(conversation, id=f"deleted {conversation.id}")
    if status == "deleted":
        for message in await messages.of_conversation(tx, owner, conversation.id):
            if not message.hidden:
                await links.add(tx, owner, mark, message.id, "use")
                await MESSAGES.update(tx, owner, message.id, hidden=True)
                await additions.remove_showing(tx, owner, message.id)
    else:
        await show_again(tx, owner, mark.id, "use")
    await CONVERSATIONS.update(
        tx, owner, conversation.id, status=status, deleted_at=datetime.now(UTC) if status == "deleted" else None
    )


async def turns_of(session: Session, owner: Owner, memory: Memory | Instruction) -> list[list[Message]]:
    turns = {}
    for kind in _LINKS:
        for id in (await links.messages_of(session, owner, [memory.id], kind))[memory.id]:
            if message := await MESSAGES.get(session, owner, id):
                key = message.conversation, message.turn, message.scope
                turns[key] = await messages.of_its_turn(session, owner, message)
    return list(turns.values())
