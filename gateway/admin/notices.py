"""/notices: what is going wrong just now, in words for the operator."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

from gateway.admin.backlog import backlog_seconds, too_long
from gateway.admin.call import Call, Json
from gateway.domain.caller import DEFAULT_APP, MemoryStatus
from gateway.runtime import counting
from gateway.runtime.faults import Failures, describe, lately
from gateway.storage import counts, jobs
from gateway.transfer.exporting import timestamp

# Requests count from the start of the period that this reaches back into.
_LATELY = timedelta(minutes=15)
# Seconds: for the database to answer, and for which a fault is told of unless its part works again.
_PATIENCE, _REMEMBERED = 5, 3600


async def notices(call: Call) -> Json:
    """Of all apps, the worst first. It answers without the database too."""
    found, pending = list(_of_this_gateway(call, (await call.parts.worker.report()).faults)), None
    try:
        async with asyncio.timeout(_PATIENCE):
            pending, _ = await call.parts.outstanding()
            found += await _of_jobs(call) + await _of_requests(call)
            if cause := too_long(await backlog_seconds(call.parts)):
                found.append(_notice("backlog", "warning", "Mining is behind", f"{cause.capitalize()}."))
    except Exception as fault:
        found.insert(0, _notice("database", "error", "The database does not answer", describe(fault)))
    return {"data": sorted(found, key=lambda one: one["level"] != "error"), "has_more": False, "pending_jobs": pending}


def _of_this_gateway(call: Call, faults: Failures) -> Iterator[Json]:
    live = call.request.app.state.live
    if live.refusal:
        title = "The edit to the settings was refused, and the last good ones stay"
        yield _notice("settings", "error", title, live.refusal)
    if live.waiting:
        cause = f"Changes to {', '.join(live.waiting)} take effect at the next start."
        yield _notice("restart", "warning", "Some settings wait for a restart", cause)
    for part, (cause, at) in lately(faults, _REMEMBERED).items():
        yield _notice("fault", "error", f"{part.capitalize()} failed", cause) | {"part": part, "at": timestamp(at)}
    if call.parts.index.is_rebuilding:
        yield _notice("index", "warning", "The index is being rebuilt", "Searches go by keyword meanwhile.")


async def _of_jobs(call: Call) -> list[Json]:
    again, failed, error = await jobs.troubled(call.database)
    if failed:
        return [_notice("jobs", "error", f"{_some(failed, 'job')} failed", error)]
    return [_notice("jobs", "warning", f"{_some(again, 'job')} will be tried again", error)] if again else []


async def _of_requests(call: Call) -> list[Json]:
    await call.parts.traces.flush()
    since = counts.start_of(counts.period_of(call.now - _LATELY))
    keyed = call.settings.auth.keys
    by_app = await counts.of_no_user(call.database, list(keyed) or [DEFAULT_APP], since)
    return [one | {"app": app if keyed else None} for app in by_app for one in _of_an_app(by_app[app], since)]


def _of_an_app(counted: Counter[str], since: datetime) -> Iterator[Json]:
    answers, start = counting.of_kind(counted, counting.PROVIDER), {"since": timestamp(since)}
    if failed := Counter({status: count for status, count in answers.most_common() if int(status) >= 400}):
        title = f"The provider failed {failed.total():,} of {_some(answers.total(), 'request')}"
        cause = ", ".join(f"{count:,} with status {status}" for status, count in failed.items()) + "."
        cause += " 502 and 504 also stand for no answer, or half of one." if {"502", "504"} & set(failed) else ""
        yield _notice("provider", "error" if 2 * failed.total() >= answers.total() else "warning", title, cause) | start
    if unnamed := counting.of_kind(counted, counting.STATUS)[MemoryStatus.NO_USER]:
        cause = "Memory needs one: send X-User-Id, put /u/NAME before /v1 in the base URL, or serve with --user."
        yield _notice("no-user", "warning", f"{_some(unnamed, 'request')} named no user", cause) | start


def _notice(kind: str, level: str, title: str, cause: str) -> Json:
    return {"kind": kind, "level": level, "title": title, "cause": cause}


def _some(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
