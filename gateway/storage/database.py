"""What the queries need of a database."""

from collections.abc import Collection, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol


class Session(Protocol):
    async def run(self, sql: str, *args: Any) -> Sequence[Sequence[Any]]:
        """Run one statement with `?` placeholders, and return its rows."""


class Database(Session, Protocol):
    """As a session it reads what is committed. Writes go through `transaction`, one at a time."""

    # The column type of a key that counts up and is never reused.
    serial: str
    # A query for the names of the tables.
    list_tables: str

    def transaction(self) -> AbstractAsyncContextManager[Session]: ...

    async def scrub(self) -> None:
        """Leave no trace on disk of deleted rows, as far as the engine allows."""

    async def close(self) -> None: ...


def marks(values: Collection[Any]) -> str:
    """Placeholders for `IN (...)`."""
    return ",".join("?" * len(values)) or "NULL"
