"""/users, /import and /export: all that one user has."""

import json
from collections.abc import AsyncIterator
from tempfile import SpooledTemporaryFile

from starlette.responses import StreamingResponse

from gateway.admin.call import Call, Json
from gateway.memory import erasure
from gateway.memory.exporting import export, timestamp
from gateway.memory.importing import import_records
from gateway.memory.jsonlines import read_records
from gateway.storage import users


async def list_users(call: Call) -> Json:
    rows = await users.listed(call.database, call.whose.app, call.text("after"), call.limit + 1)
    return call.page(
        [
            {"id": id, "conversations": conversations, "memories": memories, "last_seen": at and timestamp(at)}
            for id, conversations, memories, at in rows
        ]
    )


async def erase_user(call: Call) -> Json:
    await erasure.erase_user(call.stores, call.owner)
    return {"user": call.owner.user, "deleted": True}


async def import_lines(call: Call) -> Json:
    owner = call.owner_or_everyone
    # In the data dir, since the system's temporary folder may be in memory. The file has no name.
    with SpooledTemporaryFile(2**20, dir=str(call.settings.storage.directory)) as file:
        async for chunk in call.request.stream():
            file.write(chunk)
        return await import_records(call.stores, owner, lambda: read_records(file), call.settings, call.now)


async def export_lines(call: Call) -> StreamingResponse:
    owner = call.owner_or_everyone

    async def lines() -> AsyncIterator[str]:
        async for records in export(call.database, owner):
            yield "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)

    return StreamingResponse(lines(), media_type="application/x-ndjson")
