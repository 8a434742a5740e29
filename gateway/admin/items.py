"""What the routes on memories and on instructions share."""

from typing import get_args

from gateway.admin.call import Call
from gateway.domain.caller import Owner
from gateway.domain.errors import RequestError
from gateway.domain.memories import Instruction, Memory, Status
from gateway.ids import new_id
from gateway.transfer.record_writer import RecordWriter
from gateway.transfer.records import InstructionRecord, MemoryRecord, read_record

STATUSES = (*get_args(Status), "all")


async def create(call: Call, owner: Owner, kind: str) -> Memory | Instruction:
    record = read_record({"id": new_id(kind[:3]), **(await call.document()).value, "type": kind})
    assert isinstance(record, MemoryRecord | InstructionRecord)
    call.parts.limits.count(owner, call.settings)
    with call.parts.limits.open_call(call.settings):
        await call.parts.quota.take({owner: len(record.text.encode())}, call.settings)
        async with call.database.transaction(owner) as tx:
            item = await RecordWriter(owner, call.settings, call.now).add_item(tx, record)
    if item is None:
        raise RequestError("That id is taken.", 409, "conflict")
    return item
