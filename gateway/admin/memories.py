"""/memories"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from gateway.admin.call import Call, Json
from gateway.domain.errors import RequestError
from gateway.domain.memories import Memory, Status
from gateway.memory import erasure
from gateway.memory.exporting import with_links
from gateway.memory.records import explained
from gateway.storage import memories
from gateway.storage.memories import MEMORIES


class MemoryPatch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    status: Literal["active", "deleted"]


async def list_memories(call: Call) -> Json:
    status, after = call.choice("status", (*get_args(Status), "all")), await call.after(MEMORIES, call.owner)
    rows = await memories.listed(call.database, call.owner, status, call.now, after, call.limit + 1)
    return call.page(await _shown(call, rows))


async def get_memory(call: Call) -> Json:
    return (await _shown(call, [await call.named(MEMORIES, call.owner)]))[0]


async def patch_memory(call: Call) -> Json:
    try:
        patch = MemoryPatch.model_validate((await call.document()).value)
    except ValidationError as error:
        raise RequestError(explained(error)) from None
    await _set_status(call, await call.named(MEMORIES, call.owner), patch.status)
    return await get_memory(call)


async def delete_memory(call: Call) -> Json:
    memory = await call.named(MEMORIES, call.owner)
    if call.flag("erase"):
        await erasure.erase_memory(call.stores, call.owner, memory)
    else:
        await _set_status(call, memory, "deleted")
    return {"id": memory.id, "deleted": True}


async def _set_status(call: Call, memory: Memory, status: Status) -> None:
    async with call.database.transaction() as tx:
        await erasure.set_status(tx, call.owner, memory, status)
    with call.stores.faults.guard("indexing"):
        await call.stores.indexer.hurry(call.owner, [("memory", memory.seq)])
    await call.stores.profiles.write_through(call.owner)
    call.stores.backlog.wake()


async def _shown(call: Call, rows: Sequence[Memory]) -> list[Json]:
    return await with_links(call.database, call.owner, [replace(row, status=row.status_at(call.now)) for row in rows])
