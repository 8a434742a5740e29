"""Things that build up over many messages, and are of use only whole and in order."""

from collections.abc import Sequence

import numpy as np

from gateway.domain.caller import Caller
from gateway.domain.messages import Message
from gateway.domain.recall import Found
from gateway.language.lists import list_named
from gateway.memory.search import Search
from gateway.storage import instructions, links, memories, messages
from gateway.storage.database import Session
from gateway.storage.messages import MESSAGES

_MOST_EDITS, _MOST_RULES = 500, 12


async def list_edits(session: Session, caller: Caller, asked: str, conversation: str) -> list[Message]:
    """Every change to the list that is named `asked`. A change that names none is to the list last spoken of."""
    edits = await messages.of_kind(session, caller.owner, caller.reach, "list edit", _MOST_EDITS)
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


async def versions(search: Search, caller: Caller, asked: str, found: Found, floor: float) -> list[Message]:
    """The messages that gave each value of what the question is nearest to, if that has changed."""
    session, owner = search.database, caller.owner
    near = sorted((one for one in found.memories if one.similarity > floor), key=lambda one: -one.similarity)[:4]
    changed = next((one.item for one in near if one.item.status == "superseded"), None)
    changed = changed or next(
        (one.item for one in found.memories if one.item.superseded_by in {n.item.id for n in near[:2]}), None
    )
    chain = {memory.id for memory in (changed, *await memories.lineage(session, owner, changed))} if changed else set()
    rules = await _changed_rules(search, caller, [asked, *(one.item.text for one in near[:1])], floor)
    if not chain | rules:
        return []
    sources = await links.messages_of(session, owner, chain | rules, "source")
    of_rules = {id for rule in rules for id in sources[rule]}
    rows = await MESSAGES.by_id(session, owner, {id for ids in sources.values() for id in ids[:3]})
    rows = [row for row in rows if not row.hidden and (row.kind != "replaced" or row.id in of_rules)]
    return sorted(rows, key=lambda row: (row.created_at, row.seq))


async def _changed_rules(search: Search, caller: Caller, subjects: Sequence[str], floor: float) -> set[str]:
    """Those on one of the subjects, with the one that holds now."""
    given = await instructions.ever_given(search.database, caller.owner, caller.reach, _MOST_RULES)
    if all(rule.status == "active" for rule in given):
        return set()
    vectors = np.stack([await search.embedder.embed(text, "request") for text in subjects])
    near = [rule for rule in given if max(vectors @ await search.embedder.embed(rule.text, "request")) > floor]
    return {rule.id for rule in near} if any(rule.status == "superseded" for rule in near) else set()
