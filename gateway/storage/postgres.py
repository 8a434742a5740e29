"""PostgreSQL, through asyncpg."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import lru_cache
from typing import Any, Self

import asyncpg

from gateway.domain.errors import GatewayError
from gateway.storage.database import Session

_WRITE_LOCK = 0x6D656D6F


class _Connection:
    def __init__(self, connection: Any) -> None:
        self._connection = connection

    async def run(self, sql: str, *args: Any) -> Sequence[Sequence[Any]]:
        rows: Sequence[Sequence[Any]] = await self._connection.fetch(_numbered(sql), *args)
        return rows


class Postgres(_Connection):
    serial = "BIGSERIAL PRIMARY KEY"
    list_tables = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"

    @classmethod
    async def open(cls, url: str) -> Self:
        try:
            return cls(await asyncpg.create_pool(url, min_size=1, max_size=10))
        except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            raise GatewayError(f"storage.url: cannot connect to PostgreSQL: {error}") from error

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Session]:
        async with self._connection.acquire() as connection, connection.transaction():
            # One writer at a time, as in SQLite: the change log must commit in the order of its numbers.
            await connection.execute(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
            yield _Connection(connection)

    async def scrub(self) -> None:
        """Dead rows are the server's to vacuum."""

    async def close(self) -> None:
        await self._connection.close()


@lru_cache(maxsize=512)
def _numbered(sql: str) -> str:
    first, *rest = sql.split("?")
    return first + "".join(f"${number}{piece}" for number, piece in enumerate(rest, 1))
