"""What moves between the event loop and aiosqlite's thread."""

import asyncio
import logging
import sqlite3
from contextlib import aclosing, closing

import pytest

from gateway.storage.sqlite import Sqlite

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
