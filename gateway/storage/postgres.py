"""PostgreSQL, through asyncpg."""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cache, lru_cache
from typing import Any, Self
from uuid import uuid4

import asyncpg

from gateway.domain.caller import Owner
from gateway.domain.errors import GatewayError, StoreError
from gateway.language.text import digest
from gateway.storage.database import Rows, Session, Snapshot
from gateway.storage.postgres_horizon import Horizon
from gateway.storage.postgres_url import Address, read_url

log = logging.getLogger(__name__)
_WRITE_LOCK = 0x6D656D6F
# A gateway that freezes, or loses its network, must not hold up the others for long.
_TIMEOUTS = "SET LOCAL lock_timeout = '10s'; SET LOCAL idle_in_transaction_session_timeout = '{}'"
# Eight for the background work's locks and for writing; the rest for reading.
_CONNECTIONS = 16
_STATEMENTS = 100
_NO_BINDING = "the driver has no channel binding, so channel_binding=require is taken as sslmode=verify-full"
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
        # asyncpg's own cursor would leave a named statement on a pooler's connection, where the next would clash.
        cursor = f"batches_{uuid4().hex}"
        await self.run(f"DECLARE {cursor} NO SCROLL CURSOR FOR {sql}")
        while rows := await self.run(f"FETCH {size} FROM {cursor}"):
            yield rows


class Postgres:
    is_shared = True
    serial = "BIGSERIAL PRIMARY KEY"
    list_tables = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"

    def __init__(self, pool: Any) -> None:
        self._pool = pool
        # Writers wait here, or they would take all of the pool's connections to wait with.
        self._writing = asyncio.Lock()
        self._horizons: dict[str, Horizon] = {}

    @classmethod
    async def open(cls, url: str) -> Self:
        address = read_url(url)
        try:
            # Behind a pooler, a statement prepared in one transaction is not there in the next.
            cached = 0 if await _is_pooled(address) else _STATEMENTS
            pool = await asyncpg.create_pool(
                address.url,
                min_size=0,
                max_size=_CONNECTIONS,
                timeout=address.timeout,
                statement_cache_size=cached,
                reset=_as_it_is,
            )
        except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            raise GatewayError(f"storage.url: cannot connect to PostgreSQL: {_cause(error, address)}") from None
        if address.wants_channel_binding:
            _warn_of_binding()
        return cls(pool)

    async def run(self, sql: str, *args: Any) -> Rows:
        async with self._acquired() as connection:
            return await _Connection(connection).run(sql, *args)

    @asynccontextmanager
    async def transaction(self, *owners: Owner) -> AsyncIterator[Session]:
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

    async def settled(self, table: str) -> int:
        return await self._horizons.setdefault(table, Horizon(table)).advance(self)

    async def count_on(self, tx: Session, table: str) -> None:
        await tx.run(f"SELECT setval(pg_get_serial_sequence('{table}', 'seq'), MAX(seq)) FROM {table}")

    async def scrub(self) -> bool:
        """Dead rows are the server's to vacuum."""
        return True

    async def aclose(self) -> None:
        try:
            await asyncio.wait_for(self._pool.close(), 10)
        except TimeoutError:
            self._pool.terminate()

    @asynccontextmanager
    async def _begun(self, **how: Any) -> AsyncIterator[Any]:
        async with self._acquired() as connection:
            transaction = connection.transaction(**how)
            await transaction.start()
            try:
                yield connection
            except Exception:
                await transaction.rollback()
                raise
            await transaction.commit()

    @asynccontextmanager
    async def _acquired(self) -> AsyncIterator[Any]:
        with _outages():
            connection = await self._pool.acquire()
            try:
                yield connection
            except asyncio.CancelledError:
                # asyncpg would wait for the server to confirm the cancellation, which a frozen one never does.
                with suppress(asyncpg.InterfaceError):
                    connection.terminate()
                raise
            finally:
                await self._pool.release(connection)


async def _is_pooled(address: Address) -> bool:
    connection = await asyncpg.connect(address.url, timeout=address.timeout, statement_cache_size=0)
    try:
        # A pooler greets each client with a process id of its own making.
        serving = await connection.fetchval("SELECT pg_backend_pid()", timeout=address.timeout)
        return address.is_pooled or serving != connection.get_server_pid()
    finally:
        await connection.close(timeout=address.timeout)


def _cause(error: Exception, address: Address) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        why = f" ({_NO_BINDING})" if address.wants_channel_binding else ""
        return f"its certificate is not trusted: {error.verify_message}{why}. sslrootcert names an authority's file"
    # A URL that cannot be read is quoted in part, and the part can be its password.
    return "the URL cannot be read" if isinstance(error, ValueError) else str(error) or "no answer"


@cache
def _warn_of_binding() -> None:
    log.warning("storage.url: %s", _NO_BINDING)


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except _OUTAGES as error:
        # asyncpg's error for a bad argument is of both kinds, and quotes the argument.
        if isinstance(error, ValueError) and not isinstance(error, ssl.SSLError):
            raise
        raise StoreError(f"PostgreSQL: {str(error) or 'no answer'}") from error


async def _as_it_is(connection: Any) -> None:
    """Nothing that we set outlasts a transaction, so a connection needs no round trip to be reset."""


@lru_cache(maxsize=512)
def _numbered(sql: str) -> str:
    first, *rest = sql.split("?")
    return first + "".join(f"${number}{piece}" for number, piece in enumerate(rest, 1))
