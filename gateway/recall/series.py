"""Things that build up over many messages, and are of use only whole and in order."""

from collections.abc import Sequence

from gateway.domain.caller import Caller
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.recall import Candidate
from gateway.language.lists import list_named
from gateway.storage import links, memories, messages
from gateway.storage.database import Session
from gateway.storage.messages import MESSAGES

_MOST_EDITS = 500


async def list_edits(session: Session, caller: Caller, asked: str, conversation: str) -> list[Message]:
    """Every change to the list that is named `asked`. A change that names none is to the list last spoken of."""
    edits = await messages.of_kind(session, caller.owner, caller.scope, "list edit", _MOST_EDITS)
    # Of an edited message, the last version.
    edits = list({(edit.conversation, edit.turn): edit for edit in edits}.values())
    last: dict[str, str] = {}
    named = []
    for edit in edits:
        name = list_named(edit.content)
        if name is not None:
            last[edit.conversation] = name or last.get(edit.conversation, "")
        named.append((edit, last.get(edit.conversation)))
    asked = asked or last.get(conversation) or next((name for _, name in reversed(named) if name), "")
    spoke_of_it = {conversation, *(edit.conversation for edit, name in named if name in (asked, ""))}
    return [
        edit
        for edit, name in named
        if name in (asked, "")
        or (name is None and (edit.conversation in spoke_of_it or any(map(str.isdigit, edit.content))))
    ]


async def versions(session: Session, caller: Caller, found: Sequence[Candidate[Memory]], floor: float) -> list[Message]:
    """The messages that gave each value of what the question is nearest to, if that has changed."""
    near = sorted((one for one in found if one.similarity > floor), key=lambda one: -one.similarity)[:4]
    changed = next((one.item for one in near if one.item.status == "superseded"), None)
    changed = changed or next(
        (one.item for one in found if one.item.superseded_by in {n.item.id for n in near[:2]}), None
    )
    if changed is None:
        return []
    chain = {memory.id for memory in (changed, *await memories.lineage(session, caller.owner, changed))}
    sources = await links.messages_of(session, caller.owner, chain, "source")
    rows = await MESSAGES.by_id(session, caller.owner, {id for ids in sources.values() for id in ids[:3]})
    return sorted(
        (row for row in rows if not row.hidden and row.kind != "replaced"), key=lambda row: (row.created_at, row.seq)
    )
