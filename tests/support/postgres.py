"""Throwaway databases on the server that TEST_POSTGRES_URL names."""

import asyncio
import os
import socket
import threading
import uuid
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import asyncpg

POSTGRES_URL = os.environ.get("TEST_POSTGRES_URL")
# PgBouncer in transaction mode before that server, with the `sslrootcert` of its certificate for 127.0.0.1.
PGBOUNCER_URL = os.environ.get("TEST_PGBOUNCER_URL")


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


@contextmanager
def refusing(url):
    name = urlsplit(url).path[1:]
    asyncio.run(_execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false"))
    asyncio.run(_execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"))
    yield
    asyncio.run(_execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true"))


class Valve:
    """A relay to the server at `url`. While `open` is cleared, nothing passes and no connection closes."""

    def __init__(self, url):
        self._listener, self._server, self.open = (
            socket.create_server(("127.0.0.1", 0)),
            urlsplit(url),
            threading.Event(),
        )
        account = self._server.netloc.rpartition("@")[0]
        self.url = self._server._replace(netloc=f"{account}@127.0.0.1:{self._listener.getsockname()[1]}").geturl()
        self.open.set()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.open.set()
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self._listener.accept()[0], socket.create_connection((self._server.hostname, self._server.port))
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._pass, args=pair, daemon=True).start()

    def _pass(self, source, target):
        with suppress(OSError), source:
            while (data := source.recv(2**16)) and self.open.wait():
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)


async def _execute(sql):
    connection = await asyncpg.connect(POSTGRES_URL)
    try:
        await connection.execute(sql)
    finally:
        await connection.close()
