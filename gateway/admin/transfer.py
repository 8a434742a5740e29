"""/import and /export"""

import asyncio
from tempfile import SpooledTemporaryFile

from starlette.responses import StreamingResponse

from gateway.admin.call import Call, Json
from gateway.admin.openapi import EITHER, Operation
from gateway.domain.caller import Owner
from gateway.domain.errors import RequestError
from gateway.transfer.exporting import export_file
from gateway.transfer.formats.upload import Upload


async def import_lines(call: Call) -> Json:
    return await _import(call, call.owner_or_everyone, each_user=False)


async def import_users(call: Call) -> Json:
    if call.text("user"):
        raise RequestError("This imports every user that the file names. For one user, call /import.")
    return await _import(call, call.whose, each_user=True)


async def _import(call: Call, owner: Owner, each_user: bool) -> Json:
    # In the data dir, since the system's temporary folder may be in memory. The file has no name.
    with SpooledTemporaryFile(2**20, dir=str(call.settings.storage.directory)) as file:
        async for chunk in call.request.stream():
            file.write(chunk)
        upload = Upload(file, owner, each_user)
        await asyncio.to_thread(upload.check)
        return await call.parts.importer.upload(upload, call.settings, call.now)


async def export_lines(call: Call) -> StreamingResponse:
    return StreamingResponse(export_file(call.database, call.owner_or_everyone), media_type="application/x-ndjson")


OPERATIONS = [
    Operation("POST", "/import", import_lines, "Import records", EITHER, "application/x-ndjson"),
    Operation("POST", "/import/users", import_users, "Import each user of a file", "app", "application/json"),
    Operation("GET", "/export", export_lines, "Export all of a user's records", EITHER),
]
