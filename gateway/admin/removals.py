"""/removals: what was forgotten or withdrawn from chat."""

from gateway.admin.call import Call, Json
from gateway.admin.openapi import LISTING, Operation
from gateway.domain.errors import RequestError
from gateway.domain.memories import Instruction, Memory
from gateway.domain.orders import Order
from gateway.domain.removals import Removal
from gateway.language.text import clipped
from gateway.memory.removals import undo
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.storage.orders import ORDERS
from gateway.storage.removals import REMOVALS
from gateway.storage.table import following
from gateway.transfer.exporting import as_record

_LONGEST_TEXT, _MOST_TEXTS = 500, 50


async def list_removals(call: Call) -> Json:
    status, after = call.choice("status", ("removed", "undone", "all")), await call.after(REMOVALS, call.owner)
    order, start = following(after, call.newest_first)
    rest = f"AND ? IN ('all', status) {order} LIMIT ?"
    rows = await REMOVALS.select(call.database, call.owner, rest, status, start, call.limit + 1)
    return call.page([await _shown(call, row) for row in rows])


async def undo_removal(call: Call) -> Json:
    removal = await call.named(REMOVALS, call.owner)
    async with call.database.transaction(call.owner) as tx:
        if await REMOVALS.first(tx, call.owner, "AND id = ? AND status = 'undone'", removal.id):
            raise RequestError("That removal is undone already.", 409, "conflict")
        changed = await undo(tx, call.owner, removal, call.now)
    await call.parts.freshness.publish(call.owner, [("memory", seq) for seq in changed])
    return await _shown(call, await call.named(REMOVALS, call.owner))


async def _shown(call: Call, removal: Removal) -> Json:
    database, owner = call.database, call.owner
    asked = await MESSAGES.get(database, owner, removal.message)
    rows: tuple[Memory | Instruction | Order, ...] = (
        *await MEMORIES.by_id(database, owner, list(removal.memories)[:_MOST_TEXTS]),
        *await INSTRUCTIONS.by_id(database, owner, removal.instructions),
        *await ORDERS.by_id(database, owner, removal.orders),
    )
    texts = [clipped(row.text, _LONGEST_TEXT) for row in rows]
    return as_record(removal) | {"asked": clipped(asked.content, _LONGEST_TEXT) if asked else None, "texts": texts}


OPERATIONS = [
    Operation("GET", "/removals", list_removals, "List what was forgotten or withdrawn from chat", f"{LISTING} order"),
    Operation("POST", "/removals/{id}/undo", undo_removal, "Bring it back"),
]
