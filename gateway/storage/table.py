"""Rows as dataclasses: each field is a column of the same name."""

import json
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from dataclasses import astuple, make_dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any, Generic, TypeVar, get_type_hints

from gateway.domain.caller import Owner
from gateway.domain.edits import Edit
from gateway.domain.memories import Instruction, Memory
from gateway.domain.messages import Conversation, Message, WorkingMemory
from gateway.domain.names import Name
from gateway.domain.orders import Order
from gateway.domain.projects import Project
from gateway.domain.prompts import ToolCall
from gateway.domain.removals import Removal
from gateway.domain.traces import Trace
from gateway.storage import revisions
from gateway.storage.database import Session, marks

OWNED = "app = ? AND user_id = ?"
# Each takes a `Reach`: what it sees, and what it may change.
IN_REACH = "scope IN ('', ?) AND project IN ('', ?)"
CHANGEABLE = "scope = ? AND project IN ('', ?)"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

Row = TypeVar("Row", Conversation, Edit, Message, Memory, Instruction, Order, Project, Removal, Trace, WorkingMemory)


def of_user_or_app(whose: Owner) -> str:
    """In the place of OWNED, where an owner with no user stands for all of the app's users."""
    return OWNED if whose.user else "app = ? AND ? = ''"


def following(after: int, newest_first: bool) -> tuple[str, int]:
    """The end of a query for the page that follows row `after` (0 for the first), and that query's argument."""
    return ("AND seq < ? ORDER BY seq DESC", after or 2**62) if newest_first else ("AND seq > ? ORDER BY seq", after)


def to_column(value: Any) -> Any:
    if isinstance(value, datetime):
        return (value - _EPOCH) // _MICROSECOND
    if isinstance(value, tuple | dict):
        return json.dumps(value, default=astuple)
    return int(value) if isinstance(value, bool) else value


def to_time(microseconds: int) -> datetime:
    return _EPOCH + timedelta(0, 0, microseconds)


_READERS: dict[Any, Callable[[Any], Any]] = {
    bool: bool,
    datetime: to_time,
    datetime | None: to_time,
    dict[str, Any]: json.loads,
    tuple[str, ...]: lambda text: () if text == "[]" else tuple(json.loads(text)),
    tuple[Name, ...]: lambda text: () if text == "[]" else tuple(Name(*name) for name in json.loads(text)),
    tuple[ToolCall, ...]: lambda text: () if text == "[]" else tuple(ToolCall(*call) for call in json.loads(text)),
}


class Table(Generic[Row]):
    def __init__(self, name: str, row: type[Row], cached: bool = False) -> None:
        """Each write to a `cached` table gives its owner a new revision."""
        self._cached = cached
        types = get_type_hints(row)
        self.name = name
        self._row: type[Row] = row
        self._fields = list(types)
        self._readers = [(at, _READERS[kind]) for at, kind in enumerate(types.values()) if kind in _READERS]
        self._unfrozen = make_dataclass(row.__name__, self._fields, slots=True)
        self.columns = ", ".join(self._fields)

    def read(self, columns: Sequence[Any]) -> Row:
        """A search reads a hundred rows, and a frozen dataclass's own constructor takes ten times as long."""
        values = list(columns[: len(self._fields)])
        for at, reader in self._readers:
            if values[at] is not None:
                values[at] = reader(values[at])
        row: Row = self._unfrozen(*values)
        row.__class__ = self._row
        return row

    async def select(self, session: Session, owner: Owner, rest: str, *args: Any) -> list[Row]:
        """The owner's rows; `rest` is what follows the owner in the WHERE clause."""
        sql = f"SELECT {self.columns} FROM {self.name} WHERE {OWNED} {rest}"
        return [self.read(row) for row in await session.run(sql, *owner, *map(to_column, args))]

    async def first(self, session: Session, owner: Owner, rest: str, *args: Any) -> Row | None:
        return next(iter(await self.select(session, owner, f"{rest} LIMIT 1", *args)), None)

    async def get(self, session: Session, owner: Owner, id: str | None) -> Row | None:
        return await self.first(session, owner, "AND id = ?", id) if id else None

    async def by_id(self, session: Session, owner: Owner, ids: Collection[str]) -> list[Row]:
        return await self.select(session, owner, f"AND id IN ({marks(ids)})", *ids) if ids else []

    async def by_seq(self, session: Session, owner: Owner, seqs: Collection[int]) -> list[Row]:
        return await self.select(session, owner, f"AND seq IN ({marks(seqs)})", *seqs) if seqs else []

    async def page(self, session: Session, owner: Owner, after: int, limit: int) -> list[Row]:
        return await self.select(session, owner, "AND seq > ? ORDER BY seq LIMIT ?", after, limit)

    async def pages(self, session: Session, owner: Owner) -> AsyncIterator[list[Row]]:
        after = 0
        while rows := await self.page(session, owner, after, 200):
            yield rows
            after = rows[-1].seq

    async def insert(self, tx: Session, owner: Owner, row: Row) -> Row | None:
        """The row with its number, or None if the owner has one with that id already."""
        fields = self._fields[1:]
        sql = (
            f"INSERT INTO {self.name} (app, user_id, {', '.join(fields)}) VALUES (?, ?, {marks(fields)}) "
            "ON CONFLICT (app, user_id, id) DO NOTHING RETURNING seq"
        )
        inserted = await tx.run(sql, *owner, *(to_column(getattr(row, field)) for field in fields))
        if not inserted:
            return None
        await self._written(tx, owner)
        return replace(row, seq=inserted[0][0])

    async def update(self, tx: Session, owner: Owner, id: str, **values: Any) -> None:
        sql = f"UPDATE {self.name} SET {', '.join(f'{field} = ?' for field in values)} WHERE {OWNED} AND id = ?"
        await tx.run(sql, *map(to_column, values.values()), *owner, id)
        await self._written(tx, owner)

    async def delete(self, tx: Session, owner: Owner, id: str) -> None:
        await tx.run(f"DELETE FROM {self.name} WHERE {OWNED} AND id = ?", *owner, id)
        await self._written(tx, owner)

    async def _written(self, tx: Session, owner: Owner) -> None:
        if self._cached:
            await revisions.renew(tx, owner)
