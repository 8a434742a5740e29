"""/apps, /users, /import and /export: all that one user has."""

import asyncio
from tempfile import SpooledTemporaryFile

from pydantic import Field
from starlette.responses import StreamingResponse

from gateway.admin.call import Body, Call, Json
from gateway.domain.caller import DEFAULT_APP, MAX_ID_LENGTH, Owner
from gateway.domain.errors import RequestError
from gateway.memory.merging import merge
from gateway.storage import users
from gateway.transfer.exporting import export_file, timestamp
from gateway.transfer.formats.upload import Upload

_COUNTED = "conversations messages memories instructions orders projects removals edits working_memories jobs"


class Merge(Body):
    other: str = Field(alias="from", min_length=1, max_length=MAX_ID_LENGTH)


async def list_apps(call: Call) -> Json:
    """Also those whose key is gone and whose data is not."""
    keyed = call.settings.auth.keys
    names = [*(keyed or [DEFAULT_APP]), *sorted(await users.apps(call.database))]
    return {"data": [{"id": name, "has_key": name in keyed} for name in dict.fromkeys(names)], "has_more": False}


async def list_users(call: Call) -> Json:
    rows = await users.listed(call.database, call.app, call.text("after"), call.limit + 1)
    return call.page(
        [
            {"id": id, "conversations": conversations, "memories": memories, "last_seen": at and timestamp(at)}
            for id, conversations, memories, at in rows
        ]
    )


async def erase_user(call: Call) -> Json:
    await call.parts.eraser.user(call.owner)
    return {"user": call.owner.user, "deleted": True}


async def merge_users(call: Call) -> Json:
    kept, parts = call.owner, call.parts
    other = Owner(kept.app, (await call.body(Merge)).other)
    if other == kept:
        raise RequestError("'from' and 'user' name the same user.")
    await parts.traces.flush()
    async with call.database.transaction() as tx:
        merged = await merge(tx, kept, other)
    parts.backlog.wake()
    # It is done even if this fails, and the worker tries again.
    with parts.faults.guard("erasure"):
        await parts.erasures.clean_up()
    return {
        "user": kept.user,
        "from": other.user,
        "moved": {table: merged.moved[table] for table in _COUNTED.split()},
        "already_there": {table: merged.already_there[table] for table in _COUNTED.split()},
        "renamed_conversations": merged.renamed,
    }


async def import_lines(call: Call) -> Json:
    owner = call.owner_or_everyone
    # In the data dir, since the system's temporary folder may be in memory. The file has no name.
    with SpooledTemporaryFile(2**20, dir=str(call.settings.storage.directory)) as file:
        async for chunk in call.request.stream():
            file.write(chunk)
        upload = Upload(file, owner)
        await asyncio.to_thread(upload.check)
        return await call.parts.importer.upload(upload, call.settings, call.now)


async def export_lines(call: Call) -> StreamingResponse:
    return StreamingResponse(export_file(call.database, call.owner_or_everyone), media_type="application/x-ndjson")
