"""/status, /jobs, /reindex, /remine, /health and /metrics."""

import asyncio

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from gateway.admin.backlog import backlog_seconds, too_long
from gateway.admin.call import Call, Json
from gateway.admin.notices import notices
from gateway.admin.openapi import Operation
from gateway.domain.errors import RequestError
from gateway.runtime.faults import LAPSES_AFTER, describe, lately
from gateway.storage import jobs
from gateway.wiring.serving import Parts


async def status(call: Call) -> Json:
    pending, failed = await call.parts.outstanding(call.flag("imports"))
    return {"pending_jobs": pending, "failed_jobs": failed}


async def failed_jobs(call: Call) -> Json:
    retrying_too = call.choice("status", ("failed", "all")) == "all"
    rows = await jobs.failed(call.database, retrying_too, call.number("after", 0, 2**62), call.limit + 1)
    return call.page([shown_job(job, error) for job, error in rows])


def shown_job(job: jobs.Job, error: str) -> Json:
    state = "failed" if job.run_at is None else "retrying" if job.attempts else "waiting"
    what = {"kind": job.kind, "message": job.subject, "status": state, "error": error}
    return {"id": str(job.seq), **job.owner._asdict(), **what}


async def retry_job(call: Call) -> Json:
    id = call.path_id
    async with call.database.transaction() as tx:
        if not (id.isascii() and id.isdigit() and len(id) < 19 and await jobs.retry(tx, int(id))):
            raise RequestError("No failed job has that id.", 404, "not_found")
    call.parts.backlog.wake()
    return {"id": id, "retrying": True}


async def reindex(call: Call) -> Json:
    await call.parts.indexer.start_again()
    call.parts.backlog.wake()
    return await status(call)


async def remine(call: Call) -> Json:
    async with call.database.transaction(call.whose) as tx:
        count = await jobs.add_for_mined(tx, call.whose)
    call.parts.backlog.wake()
    return {"messages": count}


async def metrics(call: Call) -> Response:
    work, parts = await status(call), call.parts
    counts = {"pending": work["pending_jobs"], "failed": work["failed_jobs"]}
    for queue, seconds in (await backlog_seconds(parts)).items():
        parts.metrics.backlog_seconds.labels(queue).set(seconds)
    parts.metrics.rebuilding.set(parts.index.is_rebuilding)
    ours = parts.metrics.exposition({"hit": parts.cache.hits, "miss": parts.cache.misses}, counts)
    return Response(ours + (await parts.worker.report()).metrics, media_type=CONTENT_TYPE_LATEST)


async def health(request: Request) -> JSONResponse:
    """200 even with faults, since chat requests are still relayed."""
    state = request.app.state
    parts: Parts = state.parts
    report, (faults, waited) = await asyncio.gather(parts.worker.report(), _of_the_stores(parts))
    faults = {part: cause for part, (cause, _) in lately(report.faults, LAPSES_AFTER).items()} | faults
    faults |= {"settings": state.live.refusal} if state.live.refusal else {}
    more: Json = {"index": "rebuilding: searching by keyword meanwhile"} if parts.index.is_rebuilding else {}
    more |= {"backlog_seconds": waited} if any(waited.values()) else {}
    return JSONResponse({"status": "degraded" if faults else "ok", "faults": faults, **more})


async def _of_the_stores(parts: Parts) -> tuple[dict[str, str], dict[str, int]]:
    try:
        async with asyncio.timeout(1):
            again, failed, error = await jobs.troubled(parts.database)
        waited = await asyncio.wait_for(backlog_seconds(parts), 2)
    except Exception as fault:
        return {"database": describe(fault)}, {}
    faults = {"failed jobs": f"{failed} gave up, {again} will be tried again: {error}"} if again or failed else {}
    return faults | ({"backlog": too_long(waited)} if too_long(waited) else {}), waited


OPERATIONS = [
    Operation("GET", "/status", status, "Count pending and failed background work", "imports"),
    Operation("GET", "/notices", notices, "What is going wrong just now", ""),
    Operation("GET", "/jobs", failed_jobs, "List failed jobs", "status limit after"),
    Operation("POST", "/jobs/{id}/retry", retry_job, "Try a failed job again", ""),
    Operation("POST", "/reindex", reindex, "Build the index anew, in the background", ""),
    Operation("POST", "/remine", remine, "Read stored messages again, in the background", "user"),
]
