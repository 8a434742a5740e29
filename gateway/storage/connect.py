"""Opening the configured database."""

from contextlib import aclosing

from gateway.settings.schema import Storage
from gateway.storage import memory_keys
from gateway.storage.database import EVERY_APP, Database
from gateway.storage.migrations import format_of, migrate, todays_format
from gateway.storage.sqlite import Sqlite
from gateway.storage.sqlite_connection import require_version

DATABASE_FILE = "memory.db"


async def open_database(settings: Storage) -> Database:
    """At today's format. Data of a newer one is refused before anything is written."""
    is_current = await stored_format(settings) == todays_format()
    database = await connect(settings)
    try:
        if not is_current:
            async with database.transaction(EVERY_APP) as tx:
                await migrate(database, tx)
        await memory_keys.refresh(database)
    except BaseException:
        await database.aclose()
        raise
    return database


async def stored_format(settings: Storage) -> int:
    """0 where there is no data yet. Changes nothing."""
    if not settings.url and not (settings.directory / DATABASE_FILE).exists():
        require_version()
        return 0
    async with aclosing(await connect(settings, read_only=True)) as database:
        return await format_of(database, database)


async def connect(settings: Storage, read_only: bool = False) -> Database:
    if settings.url:
        from gateway.storage.postgres import Postgres

        return await Postgres.open(settings.url)
    return await Sqlite.open(settings.directory / DATABASE_FILE, read_only)
