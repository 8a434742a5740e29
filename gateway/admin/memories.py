"""/memories"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field

from gateway.admin.call import Body, Call, Json
from gateway.admin.items import STATUSES, create
from gateway.admin.openapi import LISTING, Operation
from gateway.domain.memories import Category, Memory
from gateway.domain.messages import Message
from gateway.language.text import folded
from gateway.memory import corrections, deletion
from gateway.memory.mentions import mentions
from gateway.storage import memories
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.transcript.stored_form import stored_text
from gateway.transfer.exporting import as_record, with_links
from gateway.transfer.records import MemoryRecord, Statement, Time

_SCANNED = 1000


class MemoryPatch(Body):
    text: Statement | None = None
    category: Category | None = None
    confidence: float | None = Field(default=None, ge=0, le=1)
    status: Literal["active", "deleted"] | None = None
    expires_at: Time | None = None


async def list_memories(call: Call) -> Json:
    status, after = call.choice("status", STATUSES), await call.after(MEMORIES, call.owner)
    words, category, project = folded(call.text("q")).split(), call.text("category"), call.text("project")
    only_sensitive, found = call.flag("sensitive"), list[Memory]()

    def is_wanted(memory: Memory) -> bool:
        return (
            category in ("", memory.category)
            and project in ("", memory.project)
            and (bool(memory.sensitive) or not only_sensitive)
            and all(word in folded(memory.text) for word in words)
        )

    # Filtered here, since SQL cannot ignore accents in the same way on both databases.
    while len(found) <= call.limit:
        rows = await memories.listed(
            call.database, call.owner, status, call.now, after, _SCANNED + 1, call.newest_first
        )
        found += filter(is_wanted, rows)
        if len(rows) <= _SCANNED:
            break
        after = rows[-1].seq
    return call.page(await _shown(call, found[: call.limit + 1]))


async def add_memory(call: Call) -> Json:
    memory = await create(call, call.owner, "memory")
    assert isinstance(memory, Memory)
    await _publish(call, memory)
    return (await _shown(call, [memory]))[0]


async def get_memory(call: Call) -> Json:
    memory = await call.named(MEMORIES, call.owner)
    [record] = await _shown(call, [memory])
    sources = await MESSAGES.by_id(call.database, call.owner, record["messages"][:_SCANNED])
    history = await memories.lineage(call.database, call.owner, memory)
    return record | {"sources": [as_record(message) for message in sources], "history": await _shown(call, history)}


async def patch_memory(call: Call) -> Json:
    patch, memory = await call.body(MemoryPatch), await call.named(MEMORIES, call.owner)
    values = patch.model_dump(exclude={"status"}, exclude_none=True)
    if "expires_at" in patch.model_fields_set:
        values["expires_at"] = patch.expires_at
    elif patch.status == "active" and memory.expires_at and memory.expires_at <= call.now:
        values["expires_at"] = None
    if patch.text:
        # No longer the miner's words, so pruning leaves it.
        values |= {"text": stored_text("user", patch.text, call.settings), "source": "manual", "updated_at": call.now}
        values["author"] = call.author
        values |= {"sensitive": None, "core": False, "names": (), "quote": "", "hints": ()}
    is_gone = patch.status == "deleted" or values.get("text", memory.text) != memory.text
    said = await _mentions(call, memory, values.get("text", "")) if is_gone else []
    async with call.database.transaction(call.owner) as tx:
        # Read again, so that of two edits at once neither loses the other's wording.
        memory = await MEMORIES.get(tx, call.owner, memory.id) or memory
        if patch.text:
            if await corrections.is_as_mined(tx, call.owner, memory, values["text"]):
                values |= {"source": "extracted_from_chat", "author": "miner"}
            await corrections.reword(tx, call.owner, memory, values["text"], said)
        if values:
            await memories.change(tx, call.owner, memory, **values)
        if patch.status:
            await deletion.set_status(tx, call.owner, memory, patch.status, said)
        newer = await corrections.reinstate(tx, call.owner, memory, call.now) if patch.status == "active" else []
    await _publish(call, memory, *newer)
    [record] = await _shown(call, [await call.named(MEMORIES, call.owner)])
    return record | ({"superseded": [one.id for one in newer]} if newer else {})


async def delete_memory(call: Call) -> Json:
    memory = await call.named(MEMORIES, call.owner)
    said = await _mentions(call, memory)
    erases = call.flag("erase")
    async with call.database.transaction(call.owner) as tx:
        await deletion.set_status(tx, call.owner, memory, "deleted", said)
    if erases:
        await call.parts.eraser.item(call.owner, memory)
    else:
        await _publish(call, memory)
    return {"id": memory.id, "deleted": True}


async def _mentions(call: Call, memory: Memory, kept: str = "") -> list[Message]:
    """None while the index is down: that must not stop a deletion."""
    with call.parts.faults.guard("index"):
        await call.parts.freshness.catch_up(call.owner, call.now)
        return await mentions(call.parts.search, call.owner, [memory], call.settings.stop_words, kept)
    return []


async def _publish(call: Call, *changed: Memory) -> None:
    call.parts.backlog.wake()
    await call.parts.freshness.publish(call.owner, [("memory", memory.seq) for memory in changed])


async def _shown(call: Call, rows: Sequence[Memory]) -> list[Json]:
    return await with_links(call.database, call.owner, [replace(row, status=row.status_at(call.now)) for row in rows])


OPERATIONS = [
    Operation("GET", "/memories", list_memories, "List memories", f"{LISTING} order q category project sensitive"),
    Operation("POST", "/memories", add_memory, "Add a memory", body=MemoryRecord),
    Operation("GET", "/memories/{id}", get_memory, "A memory, with its sources and history"),
    Operation("PATCH", "/memories/{id}", patch_memory, "Edit or restore a memory", body=MemoryPatch),
    Operation("DELETE", "/memories/{id}", delete_memory, "Delete a memory", "user! erase"),
]
