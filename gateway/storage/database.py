"""What the queries need of a database."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

from gateway.domain.caller import Owner

Rows = Sequence[Sequence[Any]]
# As the owner of a transaction: nobody else writes meanwhile.
EVERY_APP = Owner("", "")


class Session(Protocol):
    async def run(self, sql: str, *args: Any) -> Rows:
        """Run one statement with `?` placeholders, and return its rows. Raises `StoreError` for an outage."""


class Snapshot(Session, Protocol):
    """The database as it was at one moment, whatever is written meanwhile."""

    def batches(self, sql: str, size: int) -> AsyncIterator[Rows]: ...


class Database(Session, Protocol):
    """As a session it reads what is committed. Writes go through `transaction`."""

    # Whether other gateways can be using it too.
    is_shared: bool
    # The column type of a key that counts up and is never reused.
    serial: str
    # A query for the names of the tables.
    list_tables: str

    def transaction(self, *owners: Owner) -> AbstractAsyncContextManager[Session]:
        """Nobody else writes for these owners meanwhile. An owner with no user stands for all of the app's.

        With no owner it keeps nobody out. If it then changes many users' rows, it should pick them with `unless_busy`.
        """

    def snapshot(self) -> AbstractAsyncContextManager[Snapshot]: ...

    def lock(self, name: str, wait: bool) -> AbstractAsyncContextManager[bool]:
        """Yields whether this gateway has it, to the exclusion of others. One that dies lets go."""

    async def settled(self, table: str) -> int:
        """A `seq` at or below which no row can still appear: how far one who follows the table may read.

        With no write under way it is the highest. While there is one it can be lower than another process was told.
        """

    async def count_on(self, tx: Session, table: str) -> None:
        """After rows were put in with their own `seq`: new rows get higher ones."""

    async def is_scrubbed(self, erasure: int) -> bool: ...

    async def scrub(self, erasure: int = 0) -> bool:
        """Leave no trace on disk of what was erased up to this entry of the log. False if it must be tried again."""

    async def aclose(self) -> None: ...


def marks(values: Collection[Any]) -> str:
    """Placeholders for `IN (...)`."""
    return ",".join("?" * len(values)) or "NULL"


def on_postgres(sql: str, otherwise: str = "") -> str:
    """Part of a statement that SQLite takes for a comment, and what PostgreSQL leaves out in its place."""
    return f"/*postgres {sql} else*/ {otherwise} /*end*/"


def unless_busy(table: str, key: str, where: str) -> str:
    """A condition for rows that no other writer holds. Waiting for those could end in a deadlock with their user."""
    return f"({key}) IN (SELECT {key} FROM {table} WHERE {where} {on_postgres('FOR UPDATE SKIP LOCKED')})"
