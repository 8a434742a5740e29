"""The data dirs that are measured. They take minutes to build, so they are kept between runs."""

import asyncio
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

from gateway import Settings
from gateway.cli.progress import wait_until_indexed, wait_until_mined
from gateway.domain.caller import DEFAULT_APP, Owner
from gateway.index import embedder
from gateway.settings.live import LiveSettings
from gateway.transfer.importing import import_records
from gateway.transfer.records import read_record
from gateway.wiring import open_stores
from gateway.worker.loops import Worker
from tests.benchmarks.speed import corpus

USER, MESSAGES = "ana", 10_000


def built(folder):
    """The user's 10,000 messages, mined; ten times the messages and memories; and 10,000 more users beside them."""
    usual = _built(folder / "usual", None, {USER: corpus.history(MESSAGES, 0, planted=True)})
    with closing(sqlite3.connect(usual / "memory.db")) as database:
        [(mined,)] = database.execute("SELECT COUNT(*) FROM memories")
    more = [*corpus.history(9 * MESSAGES, 1, mined=True), *corpus.memories(9 * mined, 1)]
    others = {f"user-{n}": [*corpus.history(10, n, mined=True), *corpus.memories(1, n)] for n in range(10_000)}
    return usual, _built(folder / "long", usual, {USER: more}), _built(folder / "crowded", usual, others)


def _built(folder, base, records):
    if not folder.exists():
        print(f"Building {folder}", flush=True)
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        if base:
            shutil.copytree(base, draft)
        asyncio.run(_fill(draft, records))
        draft.rename(folder)
    return folder


async def _fill(folder, records):
    settings = Settings(storage={"data_dir": folder})
    # The replies' sentences come again and again.
    embedder._CACHED = 50_000
    async with open_stores(settings) as stores:
        for user, theirs in records.items():
            await import_records(
                stores, Owner(DEFAULT_APP, user), map(read_record, theirs), settings, datetime.now(UTC)
            )
        async with Worker(stores, LiveSettings(settings)).running():
            await wait_until_mined(stores)
            await wait_until_indexed(stores)
