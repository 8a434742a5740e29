"""PostgreSQL as hosts offer it: their URLs, and a pooler in front."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from urllib.parse import urlsplit

import pytest

from gateway.domain.errors import GatewayError
from gateway.storage.postgres import Postgres
from gateway.storage.postgres_url import read_url
from tests.support import run_cli
from tests.support.postgres import PGBOUNCER_URL, POSTGRES_URL, fresh_database

needs_server = pytest.mark.skipif(not POSTGRES_URL, reason="needs TEST_POSTGRES_URL")
needs_pooler = pytest.mark.skipif(not PGBOUNCER_URL, reason="needs TEST_PGBOUNCER_URL")
POOLER, _, ROOTS = (PGBOUNCER_URL or "").partition("?sslrootcert=")
VERIFYING = ["channel_binding=require", "sslmode=require&channel_binding=require", "sslmode=verify-full"]
VERIFYING += ["sslrootcert=system", "sslaccept=strict"]


def ask(url, query, sql="SELECT 1"):
    async def once():
        async with aclosing(await Postgres.open(f"{url}{'&' if '?' in url else '?'}{query}")) as database:
            return (await database.run(sql))[0][0]

    return asyncio.run(once())


@needs_server
@pytest.mark.parametrize(
    ("query", "setting", "value"),
    [
        ("keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3", "application_name", ""),
        ("connect_timeout=15&channel_binding=prefer&gssencmode=disable&application_name=a", "application_name", "a"),
        ("pgbouncer=true&connection_limit=1&pool_timeout=0&supa=base-pooler.x&schema=Mine", "search_path", '"Mine"'),
        ("sslmode=prefer&options=-c%20statement_timeout%3D7s", "statement_timeout", "7s"),
    ],
)
def test_a_hosts_parameters_are_taken(query, setting, value):
    assert ask(POSTGRES_URL, query, f"SHOW {setting}") == value


@pytest.mark.parametrize(
    "query",
    [
        *("gssencmode=require", "require_auth=scram-sha-256", "requirepeer=postgres", "sslcrldir=revoked"),
        *("sslmode=verify", "sslmode=verify-ca", "channel_binding=yes", "connect_timeout=soon"),
        "sslrootcert=lost.crt&sslmode=require",
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(dead_url, query, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(GatewayError, match=f"storage.url: {query.partition('=')[0]}"):
        ask(dead_url.replace("http", "postgresql"), query)


def test_the_timeout_is_the_urls():
    assert [read_url(f"postgresql:///db?connect_timeout={seconds}").timeout for seconds in (0, 45)] == [10, 45]


@pytest.mark.parametrize("query", [*VERIFYING, "sslmode=require", "sslmode=no-verify", "ssl=true", "requiressl=1"])
def test_a_demand_for_tls_never_goes_on_without_it(query):
    def decline():
        with listener.accept()[0] as client:
            client.recv(8)
            client.sendall(b"N")
            return client.recv(100)

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as threads:
        listener.settimeout(10)
        heard = threads.submit(decline)
        with pytest.raises(GatewayError, match="rejected SSL"):
            ask(f"postgresql://me:secret@127.0.0.1:{listener.getsockname()[1]}/db", query)
    assert heard.result() == b""


@needs_pooler
@pytest.mark.parametrize("query", VERIFYING)
def test_a_demand_to_know_the_server_checks_its_certificate_and_name(query, monkeypatch):
    with pytest.raises(GatewayError, match="certificate is not trusted"):
        ask(POOLER, query)
    monkeypatch.setenv("SSL_CERT_FILE", ROOTS)
    assert ask(POOLER, query) == 1
    with pytest.raises(GatewayError, match="not valid for 'localhost'"):
        ask(POOLER.replace("127.0.0.1", "localhost"), query)


@needs_pooler
def test_libpqs_variables_demand_as_the_url_does(monkeypatch):
    monkeypatch.setenv("PGCHANNELBINDING", "require")
    with pytest.raises(GatewayError, match="no channel binding"):
        ask(POOLER, "sslmode=require")
    assert ask(PGBOUNCER_URL, "sslmode=require") == 1


@needs_server
def test_statements_stay_prepared_unless_the_url_names_a_pooler():
    count = "SELECT COUNT(*) FROM pg_prepared_statements"
    assert (ask(POSTGRES_URL, "pgbouncer=false", count), ask(POSTGRES_URL, "pgbouncer=true", count)) == (1, 0)


@needs_pooler
def test_two_gateways_and_a_backup_share_a_pooler_in_transaction_mode(start_gateway, tmp_path, monkeypatch):
    with fresh_database() as direct:
        url = urlsplit(POOLER)._replace(path=urlsplit(direct).path).geturl()
        pair = [start_gateway(storage={"url": url}) for _ in range(2)]

        def talk(number):
            here = pair[number % 2].user()
            told = here.say("My dog is called Biscuit.")
            asked = pair[1 - number % 2].user(here.id).say("Any puppy names?", "b")
            return told.headers["X-Memory-Status"], asked.headers["X-Memory-Status"], "Biscuit" in asked.added

        with ThreadPoolExecutor() as threads:
            assert list(threads.map(talk, range(4))) == [("injected", "injected", True)] * 4
        for gateway in pair:
            gateway.stop()
        monkeypatch.setenv("MEMORY_GATEWAY_STORAGE__URL", url)
        assert run_cli("backup", tmp_path / "copy", "--data-dir", tmp_path / "data").returncode == 0
        assert b"Biscuit" in (tmp_path / "copy" / "memory.db").read_bytes()
        # Nothing of ours is left on the pooler's connections, for its other clients to meet.
        held = "pg_locks JOIN pg_database d ON d.oid = database AND datname = current_database()"
        assert ask(url, "", f"SELECT COUNT(*) FROM {held} WHERE locktype = 'advisory'") == 0
        left = "SELECT (SELECT COUNT(*) FROM pg_prepared_statements) || current_setting('lock_timeout')"
        assert {ask(url, "", left) for _ in range(20)} == {"00"}
