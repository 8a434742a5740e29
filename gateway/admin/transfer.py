"""/import and /export"""

import asyncio
from collections import Counter
from tempfile import SpooledTemporaryFile

from pydantic_core import to_json
from starlette.responses import StreamingResponse

from gateway.admin.call import Call, Json
from gateway.admin.openapi import EITHER, Operation
from gateway.domain.caller import Owner
from gateway.domain.errors import RequestError
from gateway.pipeline.quota import is_limited
from gateway.transfer.exporting import export_file
from gateway.transfer.formats.upload import Upload
from gateway.transfer.records import ConversationRecord, InstructionRecord, MemoryRecord, MessageRecord


async def import_lines(call: Call) -> Json:
    return await _import(call, call.owner_or_everyone, each_user=False)


async def import_users(call: Call) -> Json:
    if call.text("user"):
        raise RequestError("This imports every user that the file names. For one user, call /import.")
    return await _import(call, call.whose, each_user=True)


async def _import(call: Call, owner: Owner, each_user: bool) -> Json:
    parts, settings = call.parts, call.settings
    parts.limits.count(owner, settings)
    # In the data dir, since the system's temporary folder may be in memory. The file has no name.
    with parts.limits.open_call(settings), SpooledTemporaryFile(2**20, dir=str(settings.storage.directory)) as file:
        async for chunk in call.request.stream():
            file.write(chunk)
        upload = Upload(file, owner, each_user)
        await asyncio.to_thread(upload.check)
        if is_limited(settings):
            await parts.quota.take(await asyncio.to_thread(_sizes, upload), settings)
        return await parts.importer.upload(upload, settings, call.now)


def _sizes(upload: Upload) -> Counter[Owner]:
    sizes = Counter[Owner]()
    for owner, record in upload.records():
        if isinstance(record, MessageRecord):
            sizes[owner] += len("".join([record.content, *(call.arguments for call in record.tool_calls)]).encode())
        elif isinstance(record, MemoryRecord | InstructionRecord):
            sizes[owner] += len(record.text.encode())
        elif isinstance(record, ConversationRecord):
            sizes[owner] += len(to_json(record.metadata))
    return sizes


async def export_lines(call: Call) -> StreamingResponse:
    return StreamingResponse(export_file(call.database, call.owner_or_everyone), media_type="application/x-ndjson")


OPERATIONS = [
    Operation("POST", "/import", import_lines, "Import records", EITHER, "application/x-ndjson"),
    Operation("POST", "/import/users", import_users, "Import each user of a file", "app", "application/json"),
    Operation("GET", "/export", export_lines, "Export all of a user's records", EITHER),
]
