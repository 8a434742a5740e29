"""Each format's committed data dir opens whole. A newer one is refused and left as it is."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from gateway.domain.errors import GatewayError
from gateway.storage.migrations import todays_format
from tests.storage.sample import FORMATS, assert_it_serves, exports
from tests.support import Gateway, run_cli
from tests.support.postgres import fresh_database

# Today's is among them, so a new migration fails here until its fixture is made.
every_format = pytest.mark.parametrize("version", range(1, todays_format() + 1))


def assert_whole(gateway, version):
    today = exports(gateway)
    for user, records in json.loads((FORMATS / f"{version}/exports.json").read_text("utf-8")).items():
        # A later version may export more fields.
        kept = [{name: new[name] for name in old} for old, new in zip(records, today[user], strict=True)]
        assert [record | {"format": 0} for record in kept] == [record | {"format": 0} for record in records]
    assert_it_serves(gateway)


@every_format
def test_it_opens_whole(start_gateway, tmp_path, version):
    shutil.copy(FORMATS / f"{version}/memory.db", tmp_path)
    gateway = start_gateway(storage={"data_dir": tmp_path})
    gateway.data_dir = tmp_path
    assert_whole(gateway, version)


@every_format
@pytest.mark.each_database
def test_it_is_restored_whole(provider, tmp_path, version, database):
    shutil.copy(FORMATS / f"{version}/memory.db", tmp_path)
    gateway, config = Gateway(provider, tmp_path), tmp_path / "config.yaml"
    with fresh_database(database) as url:
        gateway.configure(storage={"url": url})
        config.write_text(json.dumps(gateway.settings))
        assert run_cli("restore", tmp_path, "--config", config).returncode == 0
        try:
            assert_whole(gateway.start(), version)
        finally:
            gateway.stop()


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_newer_data_is_refused_and_left_untouched(start_gateway, tmp_path, journal):
    data = tmp_path / "data"
    (data / "index").mkdir(parents=True)
    (data / "index/of-another-layout").write_text("Keep me.")
    shutil.copy(FORMATS / "1/memory.db", data)
    with closing(sqlite3.connect(data / "memory.db")) as database:
        database.executescript(f"PRAGMA journal_mode={journal}; UPDATE store SET version = 999")

    def files():
        return {file: file.read_bytes() for file in data.rglob("*") if file.is_file() and file.name != "lock"}

    before = files()
    with pytest.raises(GatewayError, match=r"format 999.*upgrade memory-gateway"):
        start_gateway(storage={"data_dir": data})
    for command in (("backup", tmp_path / "copy"), ("reindex",)) if journal == "WAL" else ():
        assert "upgrade memory-gateway" in run_cli(*command, "--data-dir", data).stderr
    assert files() == before
