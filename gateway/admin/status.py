"""/status and /health."""

from starlette.requests import Request
from starlette.responses import JSONResponse

from gateway.admin.call import Call, Json
from gateway.memory.stores import Stores
from gateway.storage import changes, jobs


async def status(call: Call) -> Json:
    # In this order: a job's commit adds its changes, so no work is missed between the two counts.
    pending, failed = await jobs.counts(call.database)
    unindexed = await changes.count_since(call.database, call.stores.index.cursor)
    return {"pending_jobs": pending + unindexed, "failed_jobs": failed}


async def health(request: Request) -> JSONResponse:
    """200 even with faults, since chat requests are still relayed."""
    stores: Stores = request.app.state.stores
    return JSONResponse({"status": "degraded" if stores.faults.current else "ok", "faults": stores.faults.current})
