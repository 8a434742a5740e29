"""/instructions and /orders"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, get_args

from gateway.admin.call import Body, Call, Json
from gateway.admin.items import STATUSES, create
from gateway.admin.openapi import EITHER, LISTING, Operation
from gateway.domain.caller import Owner
from gateway.domain.memories import Instruction, InstructionCategory
from gateway.domain.orders import Order, OrderStatus
from gateway.memory import corrections, deletion
from gateway.storage import instructions
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.messages import MESSAGES
from gateway.storage.orders import ORDERS
from gateway.transcript.stored_form import stored_text
from gateway.transfer.exporting import with_links
from gateway.transfer.records import InstructionRecord, Priority, Statement


class InstructionPatch(Body):
    text: Statement | None = None
    category: InstructionCategory | None = None
    priority: Priority | None = None
    context_hints: tuple[str, ...] | None = None
    enabled: bool | None = None
    status: Literal["active", "deleted"] | None = None


async def list_instructions(call: Call) -> Json:
    owner, status = call.owner_or_everyone, call.choice("status", STATUSES)
    after, only_own = await call.after(INSTRUCTIONS, owner), call.author == "user"
    rows = await instructions.listed(call.database, owner, status, after, call.limit + 1, only_own)
    return call.page(await _shown(call, owner, rows))


async def add_instruction(call: Call) -> Json:
    owner = call.owner_or_everyone
    instruction = await create(call, owner, "instruction")
    assert isinstance(instruction, Instruction)
    return (await _shown(call, owner, [instruction]))[0]


async def get_instruction(call: Call) -> Json:
    owner = call.owner_or_everyone
    return (await _shown(call, owner, [await call.named(INSTRUCTIONS, owner)]))[0]


async def patch_instruction(call: Call) -> Json:
    owner, patch = call.owner_or_everyone, await call.body(InstructionPatch)
    row, values = await call.named(INSTRUCTIONS, owner), patch.model_dump(exclude={"status"}, exclude_none=True)
    if patch.text:
        values |= {"text": stored_text("user", patch.text, call.settings), "source": "manual", "author": call.author}
    if patch.context_hints:
        values["context_hints"] = tuple(stored_text("user", hint, call.settings) for hint in patch.context_hints)
    if patch.category == "security":
        # Never a user's, whose words it may still have.
        values["author"] = "operator"
    if patch.enabled:
        values["offered"] = False
    async with call.database.transaction(owner) as tx:
        if patch.text:
            await corrections.reword(tx, owner, row, values["text"], ())
        if patch.status:
            await deletion.set_instruction_status(tx, owner, row, patch.status)
        await INSTRUCTIONS.update(tx, owner, row.id, **values, updated_at=call.now)
    return await get_instruction(call)


async def delete_instruction(call: Call) -> Json:
    owner = call.owner_or_everyone
    row = await call.named(INSTRUCTIONS, owner)
    if call.flag("erase"):
        await call.parts.eraser.item(owner, row)
    else:
        async with call.database.transaction(owner) as tx:
            await deletion.set_instruction_status(tx, owner, row, "deleted")
            await INSTRUCTIONS.update(tx, owner, row.id, updated_at=call.now)
    return {"id": row.id, "deleted": True}


async def list_orders(call: Call) -> Json:
    status, after = call.choice("status", (*get_args(OrderStatus), "all")), await call.after(ORDERS, call.owner)
    rows = [
        replace(row, status=row.status_at(call.now))
        for row in await ORDERS.select(call.database, call.owner, "AND seq > ? ORDER BY seq", after)
    ]
    wanted = [row for row in rows if status in ("all", row.status)][: call.limit + 1]
    return call.page(await _shown(call, call.owner, wanted))


async def cancel_order(call: Call) -> Json:
    order = await call.named(ORDERS, call.owner)
    async with call.database.transaction(call.owner) as tx:
        await deletion.cancel(tx, call.owner, order, call.now)
    return {"id": order.id, "deleted": True}


async def _shown(call: Call, owner: Owner, rows: Sequence[Instruction | Order]) -> list[Json]:
    """`given_in` is where each was last said, if that message is still stored."""
    records = await with_links(call.database, owner, rows)
    last = [record.get("message") or next(reversed(record.get("messages", ())), "") for record in records]
    said = await MESSAGES.by_id(call.database, owner, set(last))
    places = {one.id: {"conversation": one.conversation, "message": one.id} for one in said}
    return [record | {"given_in": places.get(id)} for record, id in zip(records, last, strict=True)]


OPERATIONS = [
    Operation("GET", "/instructions", list_instructions, "List them", f"{EITHER} status limit after"),
    Operation("POST", "/instructions", add_instruction, "Add an instruction", EITHER, InstructionRecord),
    Operation("GET", "/instructions/{id}", get_instruction, "An instruction", EITHER),
    Operation("PATCH", "/instructions/{id}", patch_instruction, "Edit or restore it", EITHER, InstructionPatch),
    Operation("DELETE", "/instructions/{id}", delete_instruction, "Delete it", f"{EITHER} erase"),
    Operation("GET", "/orders", list_orders, "List delayed and conditional orders", LISTING),
    Operation("DELETE", "/orders/{id}", cancel_order, "Cancel an order"),
]
