"""Throwaway databases on the server that TEST_POSTGRES_URL names."""

import asyncio
import os
import uuid
from contextlib import contextmanager
from urllib.parse import urlsplit

import asyncpg

POSTGRES_URL = os.environ.get("TEST_POSTGRES_URL")


@contextmanager
def fresh_database(database="postgres"):
    """A value for storage.url."""
    if database != "postgres":
        yield None
        return
    name = f"test_{uuid.uuid4().hex}"
    asyncio.run(_execute(f"CREATE DATABASE {name}"))
    try:
        yield urlsplit(POSTGRES_URL)._replace(path=f"/{name}").geturl()
    finally:
        asyncio.run(_execute(f"DROP DATABASE {name} WITH (FORCE)"))


async def _execute(sql):
    connection = await asyncpg.connect(POSTGRES_URL)
    try:
        await connection.execute(sql)
    finally:
        await connection.close()
