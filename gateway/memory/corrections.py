"""Setting a memory or an instruction right by hand, so that what it said before does not come back as a quote."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.memories import Instruction, Memory
from gateway.domain.messages import Message
from gateway.language.text import digest
from gateway.memory import deletion
from gateway.storage import additions, links, memories, messages
from gateway.storage.database import Session
from gateway.storage.messages import MESSAGES

_MOST_WORDINGS = 20


async def reword(tx: Session, owner: Owner, item: Memory | Instruction, text: str, mentions: Sequence[Message]) -> None:
    """Each wording's turns are hidden under a mark of their own, so that going back to it shows those alone."""
    if text == item.text:
        return
    taken = {message.id for turn in await earlier_turns(tx, owner, item) for message in turn}
    stated = [turn[0] for turn in await deletion.turns_of(tx, owner, item) if turn[0].id not in taken]
    await deletion.hide(tx, owner, replace(item, id=_mark(item, item.text)), [*mentions, *stated])
    await deletion.show_again(tx, owner, _mark(item, text), "hides")
    await additions.remove_showing(tx, owner, item.id)
    if isinstance(item, Memory):
        wordings = (*(one for one in item.wordings if one != text), item.text)
        await memories.change(tx, owner, item, wordings=wordings[-_MOST_WORDINGS:])


async def is_as_mined(session: Session, owner: Owner, memory: Memory, text: str) -> bool:
    """Whether this earlier wording is the one that came from chat."""
    mark = _mark(memory, text)
    sources = (await links.messages_of(session, owner, [memory.id], "source"))[memory.id]
    first = await MESSAGES.get(session, owner, sources[0]) if sources else None
    hidden = (await links.messages_of(session, owner, [mark], "hides"))[mark]
    return first is not None and first.id in hidden and first.created_at <= memory.created_at


async def marks_of(session: Session, owner: Owner, item: Memory | Instruction) -> list[str]:
    """The first is for turns whose wording is not known."""
    return [f"edited {item.id}", *await links.items_starting(session, owner, f"edited {item.id} #")]


async def earlier_turns(session: Session, owner: Owner, item: Memory | Instruction) -> list[list[Message]]:
    """Those that are hidden because they hold a wording that it no longer has."""
    hidden = await links.messages_of(session, owner, await marks_of(session, owner, item), "hides")
    said = await MESSAGES.by_id(session, owner, {id for ids in hidden.values() for id in ids})
    return [await messages.of_its_turn(session, owner, message) for message in said]


async def reinstate(tx: Session, owner: Owner, memory: Memory, now: datetime) -> list[Memory]:
    """What has taken its place steps back, and is returned."""
    if not memory.superseded_by:
        return []
    line = {one.id: one for one in await memories.lineage(tx, owner, memory)}
    later, newer = memory, []
    while later.superseded_by in line:
        later = line.pop(later.superseded_by)
        if later.status == "active":
            await memories.change(tx, owner, later, status="superseded", superseded_by=memory.id)
            newer.append(later)
    await memories.change(tx, owner, memory, superseded_by=None, updated_at=now)
    return newer


def _mark(item: Memory | Instruction, wording: str) -> str:
    return f"edited {item.id} #{digest(wording)}"
