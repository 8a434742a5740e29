"""PostgreSQL, through asyncpg."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import lru_cache
from typing import Any, Self

import asyncpg

from gateway.domain.errors import GatewayError, StoreError
from gateway.language.text import digest
from gateway.storage.database import Rows, Session, Snapshot

_WRITE_LOCK = 0x6D656D6F
# A gateway that freezes, or loses its network, must not hold up the others for long.
_TIMEOUTS = "SET LOCAL lock_timeout = '10s'; SET LOCAL idle_in_transaction_session_timeout = '{}'"
# Eight for the background work's locks and for writing; the rest for reading.
_CONNECTIONS = 16
_OUTAGES = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.OperatorInterventionError,
    asyncpg.InvalidTransactionStateError,
    asyncpg.LockNotAvailableError,
)


class _Connection:
    def __init__(self, connection: Any) -> None:
        self._connection = connection

    async def run(self, sql: str, *args: Any) -> Rows:
        with _outages():
            rows: Rows = await self._connection.fetch(_numbered(sql), *args)
        return rows

    async def batches(self, sql: str, size: int) -> AsyncIterator[Rows]:
        cursor = await self._connection.cursor(sql)
        while rows := await cursor.fetch(size):
            yield rows


class Postgres(_Connection):
    is_shared = True
    serial = "BIGSERIAL PRIMARY KEY"
    list_tables = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"

    def __init__(self, pool: Any) -> None:
        super().__init__(pool)
        # Writers wait here, or they would take all of the pool's connections to wait with.
        self._writing = asyncio.Lock()

    @classmethod
    async def open(cls, url: str) -> Self:
        try:
            return cls(await asyncpg.create_pool(url, min_size=1, max_size=_CONNECTIONS, timeout=10, reset=_as_it_is))
        except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            # A URL that cannot be read is quoted in part, and the part can be its password.
            cause = "the URL cannot be read" if isinstance(error, ValueError) else str(error) or "no answer"
            raise GatewayError(f"storage.url: cannot connect to PostgreSQL: {cause}") from None

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Session]:
        async with self._writing, self._begun() as connection:
            # One writer at a time, as in SQLite: the change log must commit in the order of its numbers.
            await connection.execute(f"{_TIMEOUTS.format('30s')}; SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
            yield _Connection(connection)

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Snapshot]:
        async with self._begun(isolation="repeatable_read", readonly=True) as connection:
            yield _Connection(connection)

    @asynccontextmanager
    async def lock(self, name: str, wait: bool) -> AsyncIterator[bool]:
        key = int(digest(name)[:15], 16)
        async with self._begun() as connection:
            await connection.execute(_TIMEOUTS.format("10min"))
            held = await connection.fetchval(f"SELECT pg_{'' if wait else 'try_'}advisory_xact_lock($1)", key)
            yield wait or held

    async def count_on(self, tx: Session, table: str) -> None:
        await tx.run(f"SELECT setval(pg_get_serial_sequence('{table}', 'seq'), MAX(seq)) FROM {table}")

    async def scrub(self) -> bool:
        """Dead rows are the server's to vacuum."""
        return True

    async def aclose(self) -> None:
        try:
            await asyncio.wait_for(self._connection.close(), 10)
        except TimeoutError:
            self._connection.terminate()

    @asynccontextmanager
    async def _begun(self, **how: Any) -> AsyncIterator[Any]:
        with _outages():
            async with self._connection.acquire() as connection, connection.transaction(**how):
                yield connection


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except _OUTAGES as error:
        # asyncpg's error for a bad argument is of both kinds, and quotes the argument.
        if isinstance(error, ValueError):
            raise
        raise StoreError(f"PostgreSQL: {str(error) or 'no answer'}") from error


async def _as_it_is(connection: Any) -> None:
    """Nothing that we set outlasts a transaction, so a connection needs no round trip to be reset."""


@lru_cache(maxsize=512)
def _numbered(sql: str) -> str:
    first, *rest = sql.split("?")
    return first + "".join(f"${number}{piece}" for number, piece in enumerate(rest, 1))
