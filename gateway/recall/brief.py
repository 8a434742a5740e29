"""What a conversation in a project starts with: what is known of the work, and what was last being done."""

from collections.abc import Sequence
from dataclasses import replace

from gateway.domain.caller import Caller
from gateway.domain.memories import Memory
from gateway.domain.recall import Recollection
from gateway.storage import conversations, messages
from gateway.storage.database import Session

_LAST_MESSAGES, _LOOKED_AT = 4, 40
# A confidence.
_SURE = 0.88


def in_order(known: Sequence[Memory], found: Recollection) -> list[Memory]:
    """What is on topic, then what the operator set, then the nearest, then the surest, then the newest."""
    on_topic = {entry.item.id for entry in found.memories if entry.kept}
    nearness = {entry.item.id: entry.parts["similarity"] for entry in found.memories}

    def place(one: Memory) -> tuple[bool, bool, float, bool]:
        is_mined = one.source == "extracted_from_chat"
        return one.id not in on_topic, is_mined, -nearness.get(one.id, 0), one.confidence < _SURE

    return sorted((memory for memory in known if not memory.sensitive), key=place)


async def with_last_task(found: Recollection, session: Session, caller: Caller, current: str) -> Recollection:
    last = await conversations.last_in_project(session, caller.owner, caller.reach, current)
    said = await messages.branch(session, caller.owner, last.head, _LOOKED_AT) if last else []
    # Nobody asked for these, so they hold nothing private, and no order that could be acted on again.
    if any(one.sensitive or one.hidden for one in said):
        # Any later reply may speak of it.
        said = [one for one in said[-_LAST_MESSAGES:] if one.role == "user"]
    fit = [
        one
        for one in said[-_LAST_MESSAGES:]
        if caller.reach.sees(one) and not (one.hidden or one.sensitive or one.kind)
    ]
    asked = {one.turn for one in fit if one.role == "user"}
    return replace(found, last_task=[one for one in fit if one.turn in asked])
