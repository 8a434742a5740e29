"""A token that changes whenever something cached of a user's does, on whichever gateway."""

import secrets

from gateway.domain.caller import Owner
from gateway.storage.database import Session


async def renew(tx: Session, owner: Owner) -> None:
    # Not a counter, which would start again after an erasure and meet its old values.
    sql = """
        INSERT INTO revisions VALUES (?, ?, '', ?)
        ON CONFLICT (app, user_id) DO UPDATE SET revision = excluded.revision"""
    await tx.run(sql, *owner, secrets.token_hex(8))


async def current(session: Session, owner: Owner) -> frozenset[str]:
    """The user's, and the app's."""
    rows = await session.run("SELECT revision FROM revisions WHERE app = ? AND user_id IN (?, '')", *owner)
    return frozenset(row[0] for row in rows)
