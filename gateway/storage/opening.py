"""Opening the configured database."""

from gateway.settings.schema import Storage
from gateway.storage.database import Database
from gateway.storage.migrations import format_of, migrate
from gateway.storage.sqlite import Sqlite

DATABASE_FILE = "memory.db"


async def open_database(settings: Storage) -> Database:
    """At today's format."""
    database = await _connect(settings)
    try:
        await migrate(database)
    except BaseException:
        await database.close()
        raise
    return database


async def stored_format(settings: Storage) -> int:
    """0 where there is no data yet. Changes nothing."""
    if not settings.url and not (settings.directory / DATABASE_FILE).exists():
        return 0
    database = await _connect(settings)
    try:
        return await format_of(database, database)
    finally:
        await database.close()


async def _connect(settings: Storage) -> Database:
    if settings.url:
        from gateway.storage.postgres import Postgres

        return await Postgres.open(settings.url)
    return await Sqlite.open(settings.directory / DATABASE_FILE)
