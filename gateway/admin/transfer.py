"""/import and /export"""

import asyncio
from tempfile import SpooledTemporaryFile

from starlette.responses import StreamingResponse

from gateway.admin.call import Call, Json
from gateway.admin.openapi import EITHER, Operation
from gateway.transfer.exporting import export_file
from gateway.transfer.formats.upload import Upload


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


OPERATIONS = [
    Operation("POST", "/import", import_lines, "Import records", EITHER, "application/x-ndjson"),
    Operation("GET", "/export", export_lines, "Export all of a user's records", EITHER),
]
