"""The memories and human messages that are not yet marked as sensitive or not, across all users."""

from typing import TypeVar

from gateway.domain.caller import Owner
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.storage.database import Session
from gateway.storage.table import Table

Row = TypeVar("Row", Memory, Message)
# As in the two partial indexes. A message that is still to be mined is marked then.
_UNREAD = {"memories": "sensitive IS NULL", "messages": "sensitive IS NULL AND role = 'user' AND mined = 1"}


async def unread(session: Session, table: Table[Row], after: int, limit: int) -> list[tuple[Owner, Row]]:
    sql = f"SELECT {table.columns}, app, user_id FROM {table.name} WHERE {_UNREAD[table.name]} AND seq > ?"
    return [
        (Owner(*row[-2:]), table.read(row)) for row in await session.run(f"{sql} ORDER BY seq LIMIT ?", after, limit)
    ]


async def count_unread(session: Session) -> int:
    counts = " + ".join(f"(SELECT COUNT(*) FROM {table} WHERE {which})" for table, which in _UNREAD.items())
    return int((await session.run(f"SELECT {counts}"))[0][0])
