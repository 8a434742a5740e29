"""Queries on delayed and conditional orders."""

from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.orders import LATEST_TIME, Order
from gateway.storage.database import Session
from gateway.storage.table import IN_SCOPE, Table

ORDERS = Table("orders", Order, cached=True)
_MOST_OPEN = 200


async def waiting(session: Session, owner: Owner, scope: str) -> list[Order]:
    return await ORDERS.select(session, owner, "AND status = 'waiting' AND scope = ?", scope)


async def still_open(session: Session, owner: Owner, scope: str, now: datetime) -> list[Order]:
    """Those that wait, and those lately done, which a regeneration or another branch makes due again."""
    rest = f"""AND {IN_SCOPE} AND (status = 'waiting' OR (status = 'done' AND updated_at > ?))
        AND (due_at IS NULL OR due_at > ?) ORDER BY seq DESC LIMIT {_MOST_OPEN}"""
    return (await ORDERS.select(session, owner, rest, scope, now - LATEST_TIME, now - LATEST_TIME))[::-1]
