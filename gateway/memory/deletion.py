"""Deleting, which can be undone."""

from dataclasses import replace

from gateway.domain.caller import Owner
from gateway.domain.memories import Instruction, LinkKind, Memory, Status
from gateway.domain.messages import Conversation, Message
from gateway.language.text import one_line
from gateway.storage import additions, links, memories, messages, working_memories
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Session
from gateway.storage.messages import MESSAGES
from gateway.storage.working_memories import WORKING_MEMORIES

_LINKS: tuple[LinkKind, ...] = ("source", "use")


async def set_status(tx: Session, owner: Owner, memory: Memory, status: Status) -> None:
    """While a memory is deleted, the turns that stated it or drew on it stay out of recall too."""
    await memories.change(tx, owner, memory, status=status)
    if status == "deleted":
        # Or an append-only conversation would send it again.
        await additions.remove_showing(tx, owner, memory.id)
    if "deleted" in (status, memory.status):
        for turn in await turns_of(tx, owner, memory):
            hidden = await links.tied_to_deleted(tx, owner, [message.id for message in turn])
            await set_hidden(tx, owner, turn, hidden)


async def set_hidden(tx: Session, owner: Owner, turn: list[Message], hidden: bool) -> None:
    for message in turn:
        await MESSAGES.update(tx, owner, message.id, hidden=hidden)
        if hidden:
            await additions.remove_showing(tx, owner, message.id)
    if hidden:
        await drop_notes(tx, owner, turn)


async def drop_notes(tx: Session, owner: Owner, turn: list[Message]) -> None:
    """Take out of a conversation's summary, title and working memory what may have come from this turn."""
    first, said = turn[0], " ".join(one_line(message.content) for message in turn)
    await CONVERSATIONS.update(tx, owner, first.conversation, summary="", **({"title": ""} if first.turn == 1 else {}))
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
        for id in (await links.messages_of(tx, owner, [mark.id], "use"))[mark.id]:
            await MESSAGES.update(tx, owner, id, hidden=await links.tied_to_deleted(tx, owner, [id]))
        await links.remove(tx, owner, mark.id)
    await CONVERSATIONS.update(tx, owner, conversation.id, status=status)


async def turns_of(session: Session, owner: Owner, memory: Memory | Instruction) -> list[list[Message]]:
    turns = {}
    for kind in _LINKS:
        for id in (await links.messages_of(session, owner, [memory.id], kind))[memory.id]:
            if message := await MESSAGES.get(session, owner, id):
                key = message.conversation, message.turn, message.scope
                turns[key] = await messages.of_its_turn(session, owner, message)
    return list(turns.values())
