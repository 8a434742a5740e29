"""The database, the index and the embedding model, opened together."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from gateway.domain.errors import GatewayError
from gateway.index.embedder import Embedder
from gateway.index.index import Index
from gateway.language.remembering import forget_readings
from gateway.memory.aftermath import Aftermath
from gateway.memory.backlog import Backlog
from gateway.memory.faults import Faults
from gateway.memory.indexing import Indexer
from gateway.memory.metrics import Metrics
from gateway.memory.profiles import Profiles
from gateway.memory.tracing import Tracing
from gateway.settings import Settings
from gateway.storage import changes, jobs
from gateway.storage.database import Database
from gateway.storage.migrations import store_id
from gateway.storage.opening import open_database

LOCK_FILE = "lock"


@dataclass(frozen=True, slots=True)
class Stores:
    database: Database
    index: Index
    embedder: Embedder
    indexer: Indexer
    profiles: Profiles
    backlog: Backlog
    faults: Faults
    tracing: Tracing
    metrics: Metrics
    aftermath: Aftermath

    async def outstanding(self) -> tuple[int, int]:
        """Background work: what is still to be mined, indexed or scrubbed, and the jobs that failed."""
        # In this order: a job's commit adds its changes, so no work is missed between the two counts.
        pending, failed = await jobs.counts(self.database)
        pending += await changes.count_since(self.database, self.index.cursor)
        return pending + self.aftermath.is_pending + self.index.holds_erased, failed


@asynccontextmanager
async def open_stores(settings: Settings) -> AsyncIterator[Stores]:
    async with AsyncExitStack() as stack:
        stack.enter_context(lock_data_dir(settings.storage.directory))
        database = await open_database(settings.storage)
        stack.push_async_callback(database.aclose)
        embedder = await asyncio.to_thread(Embedder, settings.embedding)
        stack.callback(embedder.close)
        index = Index(settings, await store_id(database), embedder)
        stack.push_async_callback(index.close)
        indexer, faults = Indexer(database, index, embedder, settings.stop_words), Faults()
        # Without its index the gateway still serves; the worker keeps trying.
        with faults.guard("indexing"):
            await indexer.open()
        profiles, tracing = Profiles(database), Tracing(database)
        aftermath = Aftermath(database, profiles.forget, embedder.forget, forget_readings)
        await aftermath.notice()
        yield Stores(database, index, embedder, indexer, profiles, Backlog(), faults, tracing, Metrics(), aftermath)


@contextmanager
def lock_data_dir(directory: Path) -> Iterator[None]:
    lock = FileLock(directory / LOCK_FILE, thread_local=False)
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise GatewayError(
            f"another gateway is using {directory}: stop it, or give this one its own --data-dir"
        ) from None
    except OSError as error:
        raise GatewayError(f"storage.data_dir: cannot use {directory}: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()
