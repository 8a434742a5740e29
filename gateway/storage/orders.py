"""Queries on delayed and conditional orders."""

from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.orders import LATEST_TIME, Order
from gateway.domain.projects import Reach
from gateway.storage.database import Session
from gateway.storage.table import CHANGEABLE, IN_REACH, Table

ORDERS = Table("orders", Order, cached=True)
_MOST_OPEN = 200


async def waiting(session: Session, owner: Owner, reach: Reach) -> list[Order]:
    return await ORDERS.select(session, owner, f"AND status = 'waiting' AND {CHANGEABLE}", *reach)


async def still_open(session: Session, owner: Owner, reach: Reach, now: datetime) -> list[Order]:
    """Those that wait, and those lately done, which a regeneration or another branch makes due again."""
    rest = f"""AND {IN_REACH} AND (status = 'waiting' OR (status = 'done' AND updated_at > ?))
        AND (due_at IS NULL OR due_at > ?) ORDER BY seq DESC LIMIT {_MOST_OPEN}"""
    return (await ORDERS.select(session, owner, rest, *reach, now - LATEST_TIME, now - LATEST_TIME))[::-1]
