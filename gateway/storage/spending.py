"""The tokens that the mining model has used, by day (UTC) and user."""

from datetime import date
from typing import NamedTuple

from gateway.domain.caller import Owner
from gateway.storage.database import Session
from gateway.storage.table import OWNED, of_user_or_app


class Spent(NamedTuple):
    day: date
    user: str
    calls: int
    tokens: int


async def add(tx: Session, owner: Owner, day: date, tokens: int) -> None:
    sql = """
        INSERT INTO spending (app, user_id, scope, day, calls, tokens) VALUES (?, ?, '', ?, 1, ?)
        ON CONFLICT (day, app, user_id)
        DO UPDATE SET calls = spending.calls + 1, tokens = spending.tokens + excluded.tokens"""
    await tx.run(sql, *owner, day.toordinal(), tokens)


async def on(session: Session, day: date, owner: Owner | None = None) -> int:
    """With no owner, by all apps."""
    sql = f"SELECT SUM(tokens) FROM spending WHERE day = ? {f'AND {OWNED}' if owner else ''}"
    return int((await session.run(sql, day.toordinal(), *(owner or ())))[0][0] or 0)


async def since(session: Session, whose: Owner, first: date) -> list[Spent]:
    sql = f"SELECT day, user_id, calls, tokens FROM spending WHERE day >= ? AND {of_user_or_app(whose)}"
    return [Spent(date.fromordinal(day), *rest) for day, *rest in await session.run(sql, first.toordinal(), *whose)]
