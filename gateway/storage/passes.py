"""The tokens that open a user's own page. Only their hashes are kept, so a backup opens nothing."""

import secrets
from datetime import datetime
from hashlib import sha256

from gateway.domain.caller import Owner
from gateway.storage.database import Session, unless_busy
from gateway.storage.table import to_column, to_time


async def issue(tx: Session, owner: Owner, now: datetime, expires_at: datetime) -> str:
    token = secrets.token_urlsafe(32)
    await tx.run(f"DELETE FROM passes WHERE {unless_busy('passes', 'digest', 'expires_at <= ?')}", to_column(now))
    await tx.run("INSERT INTO passes VALUES (?, ?, '', ?, ?)", *owner, _digest(token), to_column(expires_at))
    return token


async def holder(session: Session, token: str, now: datetime) -> tuple[Owner, datetime] | None:
    """With when the token expires."""
    sql = "SELECT app, user_id, expires_at FROM passes WHERE digest = ? AND expires_at > ?"
    rows = await session.run(sql, _digest(token), to_column(now))
    return next(((Owner(app, user), to_time(end)) for app, user, end in rows), None)


def _digest(token: str) -> str:
    return sha256(token.encode()).hexdigest()
