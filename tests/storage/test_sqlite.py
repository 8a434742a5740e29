"""What moves between the event loop and aiosqlite's thread."""

import asyncio
import logging
import random
import sqlite3
import subprocess
import sys
from contextlib import aclosing, closing

import pytest

from gateway.domain.errors import GatewayError
from gateway.storage.sqlite import Sqlite
from tests.support import PATIENCE

COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300000) SELECT MAX(i) FROM n"


@pytest.fixture
def run(tmp_path):
    async def on_a_database(steps):
        async with aclosing(await Sqlite.open(tmp_path / "db")) as database:
            async with database.transaction() as tx:
                await tx.run("CREATE TABLE notes (text TEXT)")
            await steps(database)
            return await database.run("SELECT text FROM notes")

    return lambda steps: asyncio.run(on_a_database(steps))


def test_a_write_cancelled_on_the_thread_is_undone(run):
    async def write(database, text, then):
        async with database.transaction() as tx:
            await tx.run("INSERT INTO notes VALUES (?)", text)
            await tx.run(then)

    async def steps(database):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(write(database, "lost", COUNTING), 0.02)
        await write(database, "kept", "SELECT 1")

    assert run(steps) == [("kept",)]


def test_the_loop_goes_on_while_a_write_waits_for_another_program(run, tmp_path):
    async def steps(database):
        with closing(sqlite3.connect(tmp_path / "db", isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            asyncio.get_running_loop().call_later(0.05, other.rollback)
            async with database.transaction() as tx:
                await tx.run("INSERT INTO notes VALUES ('late')")

    assert run(steps) == [("late",)]


def test_values_stay_out_of_a_debug_log(run, caplog):
    caplog.set_level(logging.DEBUG)
    run(lambda database: database.run(f"{COUNTING} WHERE ? <> ''", "my own words"))
    assert "my own words" not in caplog.text


def test_too_old_a_version_stops_the_start(start_gateway, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 35, 0))
    gateway = start_gateway()
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(GatewayError, match=r"needs 3\.35 or later"):
        gateway.restart()


def test_too_old_a_version_fails_the_check_before_there_is_data(provider, tmp_path):
    script = "import sqlite3; sqlite3.sqlite_version_info = (3, 34, 1); import gateway.cli; exit(gateway.cli.main())"
    command = [sys.executable, "-c", script, "check", "--upstream", provider.url, "--data-dir", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert (done.returncode, "FAIL  database: this Python has SQLite" in done.stdout) == (1, True)


def shuffled_rows(file, pragmas=""):
    """Rows that have grown and moved. Returns their owners' names."""
    chance = random.Random(1)
    names = [f"name-{chance.getrandbits(64):016x}" for _ in range(200)]
    with closing(sqlite3.connect(file)) as made:
        made.executescript(f"PRAGMA secure_delete=ON; {pragmas}; CREATE TABLE said (name, id, text, UNIQUE (name, id))")
        for count in range(1, 6000):
            name, length = chance.choice(names), chance.choice([20, 100, 300] * 30 + [9000])
            made.execute("INSERT INTO said VALUES (?, ?, ?)", (name, chance.random(), name + "\n" * length))
            made.execute("UPDATE said SET text = text || 'and more' WHERE rowid = ?", [chance.randint(1, count)])
        made.commit()
    return names


@pytest.mark.parametrize("page_size", [1024, 4096, 65536])
def test_scrubbing_takes_the_copies_that_moved_rows_leave_while_another_writes(tmp_path, page_size):
    file = tmp_path / "db"
    erased = shuffled_rows(file, f"PRAGMA page_size={page_size}")[:150]

    async def write(database, scrubbing):
        while not scrubbing.done():
            async with database.transaction() as tx:
                await tx.run("INSERT INTO said VALUES ('late', random(), '')")
            await asyncio.sleep(0.005)

    async def scrub(database):
        while not await database.scrub(7):
            pass

    async def steps():
        async with aclosing(await Sqlite.open(file)) as database, aclosing(await Sqlite.open(file)) as other:
            async with database.transaction() as tx:
                for name in erased:
                    await tx.run("DELETE FROM said WHERE name = ?", name)
            kept = await other.run("SELECT * FROM said ORDER BY rowid")
            await write(other, scrubbing := asyncio.create_task(scrub(database)))
            await scrubbing
            # Each page is written again, from whatever the caches hold.
            for one in (database, other):
                async with one.transaction() as tx:
                    await tx.run("UPDATE said SET id = -id")
            assert await other.run("SELECT * FROM said WHERE name <> 'late' ORDER BY rowid") == kept
            assert await other.run("PRAGMA integrity_check") == [("ok",)]

    asyncio.run(steps())
    left = file.read_bytes()
    assert [name for name in erased if name.encode() in left] == []


def test_scrubbing_leaves_alone_the_pages_of_auto_vacuum(run, tmp_path):
    shuffled_rows(tmp_path / "db", "PRAGMA auto_vacuum=FULL")

    async def steps(database):
        assert await database.scrub(7)
        assert await database.run("PRAGMA integrity_check") == [("ok",)]

    run(steps)


def test_a_file_behind_a_link_is_scrubbed(run, tmp_path):
    shuffled_rows(tmp_path / "elsewhere")
    (tmp_path / "db").symlink_to(tmp_path / "elsewhere")

    async def steps(database):
        assert [await database.is_scrubbed(7), await database.scrub(7), await database.is_scrubbed(7)] == [0, 1, 1]

    run(steps)
