"""PostgreSQL, through asyncpg."""

import asyncio
import logging
import re
import ssl
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from functools import cache, lru_cache
from typing import Any, Self
from uuid import uuid4
from weakref import WeakValueDictionary

import asyncpg

from gateway.domain.caller import Owner
from gateway.domain.errors import GatewayError, StoreError
from gateway.storage import locks
from gateway.storage.database import Rows, Session, Snapshot
from gateway.storage.postgres_horizon import Horizon
from gateway.storage.postgres_url import Address, read_url

log = logging.getLogger(__name__)
# A gateway that freezes, or loses its network, must not hold up the others for long.
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '{}'"
_WAIT = "SET LOCAL lock_timeout = '{}s'"
_PATIENCE = 10
# A writer waits for its turn this many seconds at a time, so that it keeps neither a connection nor a place in a queue.
_SPELL = 0.25
# A worker's locks hold up to 11, and writers get only some of the rest, so that one is always left to read with.
_CONNECTIONS, _WRITERS = 20, 6
_STATEMENTS = 100
# As `on_postgres` writes it.
_OURS = re.compile(r"/\*postgres (.*?) else\*/.*?/\*end\*/")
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
    asyncpg.DeadlockDetectedError,
    asyncpg.PostgresSystemError,
    asyncpg.InsufficientPrivilegeError,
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
        self._writers = asyncio.Semaphore(_WRITERS)
        # One user's writers wait here, or they would take every writer's connection to wait with.
        self._turns = WeakValueDictionary[frozenset[Owner], asyncio.Lock]()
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
        async with self._turns.setdefault(frozenset(owners), asyncio.Lock()) if owners else nullcontext():
            for _ in range(int(_PATIENCE / _SPELL / 2)):
                async with self._writers, self._ending() as connection:
                    if await _begin_to_write(connection, owners):
                        yield _Connection(connection)
                        return
                await asyncio.sleep(_SPELL)
        raise StoreError(f"PostgreSQL: another writer has held the lock on this data for {_PATIENCE} seconds")

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Snapshot]:
        async with self._ending() as connection:
            await connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield _Connection(connection)

    @asynccontextmanager
    async def lock(self, name: str, wait: bool) -> AsyncIterator[bool]:
        async with self._ending() as connection:
            await connection.execute(f"{_BEGIN.format('10min')}; {_WAIT.format(_PATIENCE)}")
            sql = f"SELECT pg_{'' if wait else 'try_'}advisory_xact_lock($1)"
            yield await connection.fetchval(sql, locks.key(name)) or wait

    async def settled(self, table: str) -> int:
        return await self._horizons.setdefault(table, Horizon(table)).advance(self)

    async def count_on(self, tx: Session, table: str) -> None:
        await tx.run(f"SELECT setval(pg_get_serial_sequence('{table}', 'seq'), MAX(seq)) FROM {table}")

    async def is_scrubbed(self, erasure: int) -> bool:
        return True

    async def scrub(self, erasure: int = 0) -> bool:
        """Dead rows are the server's to vacuum."""
        return True

    async def aclose(self) -> None:
        try:
            await asyncio.wait_for(self._pool.close(), 10)
        except TimeoutError:
            self._pool.terminate()

    @asynccontextmanager
    async def _ending(self) -> AsyncIterator[Any]:
        """A connection to begin a transaction on, which is ended here."""
        async with self._acquired() as connection:
            try:
                yield connection
            except Exception:
                await connection.execute("ROLLBACK")
                raise
            # Of a transaction that has failed, this is a rollback.
            await connection.execute("COMMIT")

    @asynccontextmanager
    async def _acquired(self) -> AsyncIterator[Any]:
        # Whatever keeps us out, such as a changed password, is no fault of the turn that is waiting to be stored.
        with _outages((*_OUTAGES, asyncpg.PostgresError)):
            connection = await self._pool.acquire()
        with _outages():
            try:
                yield connection
            except asyncio.CancelledError:
                # asyncpg would wait for the server to confirm the cancellation, which a frozen one never does.
                with suppress(asyncpg.InterfaceError):
                    connection.terminate()
                raise
            finally:
                await self._pool.release(connection)


async def _begin_to_write(connection: Any, owners: Collection[Owner]) -> bool:
    """False if their turn did not come."""
    steps = _BEGIN.format("30s"), _WAIT.format(_SPELL), locks.to_write(owners), _WAIT.format(_PATIENCE)
    try:
        await connection.execute("; ".join(steps))
    except asyncpg.LockNotAvailableError:
        return False
    return True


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
def _outages(kinds: tuple[type[Exception], ...] = _OUTAGES) -> Iterator[None]:
    try:
        yield
    except kinds as error:
        # asyncpg's error for a bad argument is of both kinds, and quotes the argument.
        if isinstance(error, ValueError) and not isinstance(error, ssl.SSLError):
            raise
        raise StoreError(f"PostgreSQL: {str(error) or 'no answer'}") from error


async def _as_it_is(connection: Any) -> None:
    """Nothing that we set outlasts a transaction, so a connection needs no round trip to be reset."""


@lru_cache(maxsize=512)
def _numbered(sql: str) -> str:
    first, *rest = _OURS.sub(r"\1", sql).split("?")
    return first + "".join(f"${number}{piece}" for number, piece in enumerate(rest, 1))
