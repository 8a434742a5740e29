"""/mining and /edits: what the mining model costs, and what it changed."""

from gateway.admin.call import Call, Json
from gateway.admin.openapi import LISTING, Operation
from gateway.domain.edits import Edit
from gateway.domain.errors import RequestError
from gateway.memory.edits import undo
from gateway.mining.review.estimate import LONGEST, estimate, model_for_imports
from gateway.storage import jobs, spending
from gateway.storage.edits import EDITS
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.table import following
from gateway.transfer.exporting import as_record


async def mining(call: Call) -> Json:
    for_imports = model_for_imports(call.settings)
    return {
        "model": call.settings.mining.model,
        "model_for_imports": for_imports,
        "tokens_today": await spending.on(call.database, call.now.date()),
        "daily_tokens": call.settings.mining.daily_tokens,
        "tokens_to_remine": estimate(
            await jobs.sizes_of_mined(call.database, call.whose, LONGEST) if for_imports else ()
        ),
    }


async def list_edits(call: Call) -> Json:
    status, after = call.choice("status", ("made", "undone", "all")), await call.after(EDITS, call.owner)
    order, start = following(after, call.newest_first)
    rest = f"AND ? IN ('all', status) {order} LIMIT ?"
    rows = await EDITS.select(call.database, call.owner, rest, status, start, call.limit + 1)
    return call.page([await _shown(call, row) for row in rows])


async def undo_edit(call: Call) -> Json:
    edit = await call.named(EDITS, call.owner)
    async with call.database.transaction(call.owner) as tx:
        if not await EDITS.first(tx, call.owner, "AND id = ? AND status = 'made'", edit.id):
            raise RequestError("That edit is undone already.", 409, "conflict")
        changed = await undo(tx, call.owner, edit)
    await call.parts.freshness.publish(call.owner, [("memory", seq) for seq in changed])
    return await _shown(call, await call.named(EDITS, call.owner))


async def _shown(call: Call, edit: Edit) -> Json:
    database, owner = call.database, call.owner
    item = await MEMORIES.get(database, owner, edit.item) or await INSTRUCTIONS.get(database, owner, edit.item)
    return as_record(edit) | {"text": item.text if item else None}


OPERATIONS = [
    Operation("GET", "/mining", mining, "The mining model, and its tokens today", "user"),
    Operation("GET", "/edits", list_edits, "List what the mining model changed", f"{LISTING} order"),
    Operation("POST", "/edits/{id}/undo", undo_edit, "Take the change back"),
]
