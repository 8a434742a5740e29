import sqlite3
from contextlib import closing

import pytest

from gateway.domain.errors import GatewayError
from gateway.storage import migrations
from tests.support import memory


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
