"""Taking back a change that the mining model made."""

from collections.abc import Mapping
from typing import Any

from gateway.domain.caller import Owner
from gateway.domain.edits import Edit
from gateway.domain.errors import RequestError
from gateway.domain.memories import Instruction, Memory
from gateway.storage import additions, links, memories
from gateway.storage.database import Session
from gateway.storage.edits import EDITS
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES


async def set_fields(tx: Session, owner: Owner, item: Memory | Instruction, values: Mapping[str, Any]) -> None:
    if isinstance(item, Memory):
        await memories.change(tx, owner, item, **values)
        return
    await INSTRUCTIONS.update(tx, owner, item.id, status=values["status"])
    # An instruction that has ended must not come back as a quote.
    for id in (await links.messages_of(tx, owner, [item.id], "source"))[item.id]:
        if (message := await MESSAGES.get(tx, owner, id)) and message.kind in ("order", "replaced"):
            await MESSAGES.update(tx, owner, id, kind="replaced" if values["status"] == "superseded" else "order")


async def undo(tx: Session, owner: Owner, edit: Edit) -> list[int]:
    """Returns the numbers of the memories that changed."""
    item = await MEMORIES.get(tx, owner, edit.item) or await INSTRUCTIONS.get(tx, owner, edit.item)
    if not item or item.source != "extracted_from_chat" or item.status == "deleted":
        raise RequestError("What that edit changed has since been edited by hand or deleted.", 409, "conflict")
    later = await EDITS.select(tx, owner, "AND item = ? AND status = 'made' AND seq > ?", item.id, edit.seq)
    if any(one.earlier.keys() & edit.earlier.keys() for one in later):
        raise RequestError(f"A later edit changed the same fields. Undo {later[-1].id} first.", 409, "conflict")
    changed = [item.seq] if isinstance(item, Memory) else []
    # JSON has no tuples.
    earlier = {name: tuple(value) if isinstance(value, list) else value for name, value in edit.earlier.items()}
    await set_fields(tx, owner, item, {"status": "expired" if edit.action == "added" else item.status} | earlier)
    await additions.remove_showing(tx, owner, item.id)
    if edit.action == "added":
        for older in await MEMORIES.select(tx, owner, "AND status = 'superseded' AND superseded_by = ?", item.id):
            await memories.change(tx, owner, older, status="active", superseded_by=None)
            changed.append(older.seq)
    await EDITS.update(tx, owner, edit.id, status="undone")
    return changed
