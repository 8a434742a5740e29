"""/apps and /users: all that one user has."""

from pydantic import Field

from gateway.admin.call import Body, Call, Json
from gateway.admin.openapi import Operation
from gateway.domain.caller import DEFAULT_APP, MAX_ID_LENGTH, Owner
from gateway.domain.errors import RequestError
from gateway.language.text import folded
from gateway.memory.merging import merge
from gateway.storage import pauses, users
from gateway.transfer.exporting import timestamp

_SCANNED = 5000
_COUNTED = "conversations messages memories instructions orders projects removals edits working_memories jobs"


class Merge(Body):
    other: str = Field(alias="from", min_length=1, max_length=MAX_ID_LENGTH)


async def list_apps(call: Call) -> Json:
    """Also those whose key is gone and whose data is not."""
    keyed = call.settings.auth.keys
    names = [*(keyed or [DEFAULT_APP]), *sorted(await users.apps(call.database))]
    return {"data": [{"id": name, "has_key": name in keyed} for name in dict.fromkeys(names)], "has_more": False}


async def list_users(call: Call) -> Json:
    words, after, found = folded(call.text("q")).split(), call.text("after"), list[str]()
    # Filtered here, since SQL cannot ignore accents in the same way on both databases.
    while len(found) <= call.limit and (ids := await users.ids(call.database, call.app, after, _SCANNED)):
        found += [id for id in ids if all(word in folded(id) for word in words)]
        after = ids[-1]
    return call.page(await _shown(call, found[: call.limit + 1]))


async def describe_user(call: Call) -> Json:
    [user] = await _shown(call, [call.owner.user])
    exists, paused = await users.exists(call.database, call.owner), await pauses.is_paused(call.database, call.owner)
    return user | {"app": call.app, "exists": exists, "paused": paused}


async def erase_user(call: Call) -> Json:
    """Erasing twice is no error, so `existed` is what tells of a mistyped id."""
    await call.parts.traces.flush()
    existed = await users.exists(call.database, call.owner)
    await call.parts.eraser.user(call.owner)
    return {"user": call.owner.user, "app": call.app, "deleted": True, "existed": existed}


async def merge_users(call: Call) -> Json:
    kept, parts = call.owner, call.parts
    other = Owner(kept.app, (await call.body(Merge)).other)
    if other == kept:
        raise RequestError("'from' and 'user' name the same user.")
    await parts.traces.flush()
    async with call.database.transaction(kept, other) as tx:
        merged = await merge(tx, kept, other)
    parts.backlog.wake()
    # It is done even if this fails, and the worker tries again.
    with parts.faults.guard("erasure"):
        await parts.erasures.notice()
    return {
        "user": kept.user,
        "from": other.user,
        "moved": {table: merged.moved[table] for table in _COUNTED.split()},
        "already_there": {table: merged.already_there[table] for table in _COUNTED.split()},
        "renamed_conversations": merged.renamed,
    }


async def _shown(call: Call, ids: list[str]) -> list[Json]:
    return [
        {"id": id, "conversations": conversations, "memories": memories, "last_seen": at and timestamp(at)}
        for id, conversations, memories, at in await users.counted(call.database, call.app, ids, call.now)
    ]


OPERATIONS = [
    Operation("GET", "/apps", list_apps, "List apps", ""),
    Operation("GET", "/users", list_users, "List users", "app q limit after"),
    Operation("GET", "/users/about", describe_user, "Whether anything is held on a user, and how much"),
    Operation("DELETE", "/users", erase_user, "Erase a user, for good"),
    Operation("POST", "/users/merge", merge_users, "Give this user all that another has", body=Merge),
]
