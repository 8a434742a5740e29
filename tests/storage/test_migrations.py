import asyncio
import sqlite3
from contextlib import aclosing, closing

import pytest

from gateway.domain.caller import Owner
from gateway.domain.errors import GatewayError
from gateway.settings.schema import Storage
from gateway.storage import migrations, users
from gateway.storage.connect import connect, open_database
from tests.support import memory
from tests.support.postgres import fresh_database

STEP_2_AT_FIRST = """
    CREATE INDEX jobs_in_trouble ON jobs (run_at) WHERE attempts > 0;
    CREATE INDEX changes_that_erase ON changes (seq) WHERE app = ''
    """


@pytest.mark.each_database
def test_a_new_migration_runs_once_and_older_code_then_refuses_the_data(start_gateway, monkeypatch):
    gateway = start_gateway()
    user = gateway.user()
    user.load([memory("I live in Tartu.")])
    before = user.export()

    with monkeypatch.context() as newer:
        newer.setattr(migrations, "MIGRATIONS", (*migrations.MIGRATIONS, "CREATE TABLE later (seq {serial})"))
        gateway.restart().restart()
        assert user.export() == before

    with pytest.raises(GatewayError, match="upgrade memory-gateway"):
        gateway.restart()


def test_every_row_carries_its_app_and_scope(gateway):
    with closing(sqlite3.connect(gateway.data_dir / "memory.db")) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        for table in tables - {"store", "sqlite_sequence"}:
            assert {"app", "user_id", "scope"} <= {row[1] for row in database.execute(f"PRAGMA table_info({table})")}
    assert "messages" in tables


def test_a_file_that_is_no_database_stops_the_start_and_is_left_alone(start_gateway, tmp_path):
    (tmp_path / "memory.db").write_text("Some other file. " * 20)
    with pytest.raises(GatewayError, match=r"cannot open the database .*memory\.db"):
        start_gateway(storage={"data_dir": tmp_path})
    assert (tmp_path / "memory.db").read_text() == "Some other file. " * 20


def test_an_unreachable_postgres_stops_the_start(start_gateway, dead_url):
    with pytest.raises(GatewayError, match=r"storage\.url") as raised:
        start_gateway(storage={"url": dead_url.replace("http://", "postgresql://ana:not-shown@")})
    assert "not-shown" not in str(raised.value)


def test_two_gateways_cannot_share_a_data_dir(gateway, start_gateway):
    with pytest.raises(GatewayError, match="another gateway"):
        start_gateway(storage={"data_dir": gateway.data_dir})


@pytest.mark.each_database
@pytest.mark.parametrize("left_at", [2, 3])
def test_data_from_before_step_2_was_edited_ends_with_todays_indexes(database, left_at, tmp_path, monkeypatch):
    async def indexes(settings, steps):
        with monkeypatch.context() as then:
            then.setattr(migrations, "MIGRATIONS", steps)
            async with aclosing(await connect(settings)) as old, old.transaction() as tx:
                await migrations.migrate(old, tx)
        async with aclosing(await open_database(settings)) as today:
            sql = "SELECT indexdef FROM pg_indexes" if settings.url else "SELECT sql FROM sqlite_master"
            return {row[0] for row in await today.run(sql) if "pg_toast" not in str(row[0])}

    def after(*steps):
        (folder := tmp_path / str(len(steps))).mkdir()
        with fresh_database(database) as url:
            return asyncio.run(indexes(Storage(url=url, data_dir=folder), steps))

    first, _, *later = migrations.MIGRATIONS
    assert after(first, STEP_2_AT_FIRST, *later[: left_at - 2]) == after(*migrations.MIGRATIONS)


@pytest.mark.each_database
def test_removing_a_user_looks_them_up_in_an_index_of_every_table(database, tmp_path):
    plans = {}

    class Explaining:
        def __init__(self, tx):
            self.tx = tx

        async def run(self, sql, *args):
            explain = "EXPLAIN QUERY PLAN" if database == "sqlite" else "EXPLAIN"
            plans[sql] = " ".join(row[-1] for row in await self.tx.run(f"{explain} {sql}", *args))

    async def explain(settings):
        async with aclosing(await open_database(settings)) as opened, opened.transaction() as tx:
            if settings.url:
                await tx.run("SET LOCAL enable_seqscan = off")
            await users.remove(Explaining(tx), Owner("app", "ana"))

    with fresh_database(database) as url:
        asyncio.run(explain(Storage(url=url, data_dir=tmp_path)))
    by_user = "(app=? AND user_id=?)" if database == "sqlite" else "Index Cond: ((app = 'app'::text) AND (user_id ="
    assert len(plans) == len(migrations.tables())
    assert {sql: plan for sql, plan in plans.items() if by_user not in plan} == {}
