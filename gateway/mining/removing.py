"""Carrying out a retraction, as one removal."""

from gateway.domain.memories import Instruction
from gateway.domain.orders import Order
from gateway.domain.removals import Removal
from gateway.ids import new_id
from gateway.memory import deletion
from gateway.mining.forgetting import Targets
from gateway.mining.keeping import Keeper
from gateway.storage import links, memories, messages
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.orders import ORDERS
from gateway.storage.removals import REMOVALS


async def remove(keeper: Keeper, targets: Targets) -> None:
    tx, owner, asking, at = keeper.tx, keeper.owner, keeper.message, keeper.message.created_at
    spared, remainders = {memory.id: rest for memory, rest in targets.memories}, []
    # Read again: the operator may have made one their own meanwhile.
    doomed = [m for m in await MEMORIES.by_id(tx, owner, spared) if m.from_chat]
    for memory in doomed:
        remainders += [(await keeper.keep_remainder(memory, text)).id for text in spared[memory.id]]
        await memories.change(tx, owner, memory, updated_at=max(memory.updated_at, at))
        await deletion.set_status(tx, owner, memory, "deleted")
    given = {rule.id: None for rule in targets.rules if isinstance(rule, Instruction)}
    ordered = {rule.id: None for rule in targets.rules if isinstance(rule, Order)}
    for id in given:
        await INSTRUCTIONS.update(tx, owner, id, status="deleted", updated_at=at)
    await messages.mark_replaced(
        tx, owner, [m for ids in (await links.messages_of(tx, owner, given, "source")).values() for m in ids]
    )
    for id in ordered:
        await ORDERS.update(tx, owner, id, status="cancelled", updated_at=at)
    # The request itself names what is to be forgotten.
    hidden = {m.id: m for m in (*targets.messages, *([asking] if asking.id and (doomed or targets.messages) else []))}
    removal = Removal(
        id=new_id("rem"),
        scope=asking.scope,
        message=asking.id or new_id("mcp"),
        memories={memory.id: memory.status for memory in doomed},
        instructions=tuple(given),
        orders=tuple(ordered),
        messages=tuple(hidden),
        remainders=tuple(remainders),
        created_at=at,
    )
    if begun := await REMOVALS.first(tx, owner, "AND message = ? AND status = 'removed'", asking.id):
        # The mining model, or an agent, found more that the same message meant.
        lists = ("instructions", "orders", "messages", "remainders")
        more = {name: tuple(dict.fromkeys(getattr(begun, name) + getattr(removal, name))) for name in lists}
        await REMOVALS.update(tx, owner, begun.id, memories=removal.memories | begun.memories, **more)
    else:
        await REMOVALS.insert(tx, owner, removal)
    await deletion.hide(tx, owner, begun or removal, hidden.values())
