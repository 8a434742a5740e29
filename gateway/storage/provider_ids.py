"""Who was given each id of a response or an item that a provider stores. A row outlives its message, as that does."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from gateway.domain.caller import Owner
from gateway.language.text import digest, storable
from gateway.storage.database import Session, marks

_BATCH = 500


class Awaited(NamedTuple):
    """What it takes to store a reply that the client may still retrieve."""

    # Its number among the turn's steps.
    step: int
    call_shape: str
    # It is to be the reply in use.
    leads: bool
    may_echo_secrets: bool
    # When the provider accepted the request, as a column.
    at: int


class Given(NamedTuple):
    user: str
    # The reply, or what it will follow while it is awaited. Empty if it is not stored.
    message: str
    awaited: Awaited | None = None


async def note(tx: Session, owner: Owner, ids: Collection[str], message: str, awaited: Awaited | None = None) -> None:
    sql = """
        INSERT INTO provider_ids VALUES (?, ?, '', ?, ?, ?)
        ON CONFLICT (app, user_id, id) DO UPDATE SET message = excluded.message, awaited = excluded.awaited"""
    for id in list(ids)[:_BATCH]:
        await tx.run(sql, *owner, digest(id), message, json.dumps(awaited) if awaited else "")


async def given(session: Session, app: str, ids: Sequence[str]) -> dict[str, list[Given]]:
    """For each id that is known. Some servers give the same id twice, and so to two users."""
    found: dict[str, list[Given]] = {}
    for some in _batches(ids):
        hashed = {digest(id): id for id in some}
        sql = f"SELECT id, user_id, message, awaited FROM provider_ids WHERE app = ? AND id IN ({marks(hashed)})"
        for key, user, message, awaited in await session.run(sql, app, *hashed):
            found.setdefault(hashed[key], []).append(
                Given(user, message, Awaited(*json.loads(awaited)) if awaited else None)
            )
        # A reply that was imported, or stored by an earlier release, has only its own column.
        plain = {as_column(id): id for id in some}
        sql = f"""
            SELECT reply_id, user_id, id FROM messages
            WHERE app = ? AND reply_id <> '' AND reply_id IN ({marks(plain)})"""
        for key, user, message in await session.run(sql, app, *plain):
            found.setdefault(plain[key], []).append(Given(user, message))
    return found


async def given_to(session: Session, owner: Owner, ids: Sequence[str]) -> dict[str, Given]:
    found = await given(session, owner.app, ids)
    return {id: one for id, all_of in found.items() for one in reversed(all_of) if one.user == owner.user}


def as_column(id: str) -> str:
    return storable(id)[:1000]


def _batches(ids: Sequence[str]) -> Iterator[Sequence[str]]:
    return (ids[at : at + _BATCH] for at in range(0, len(ids), _BATCH))
