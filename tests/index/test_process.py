"""The embedded index in a process of its own, with two callers as a serving process and a worker would be."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import pytest

from gateway import Settings
from gateway.domain.caller import Owner
from gateway.domain.errors import GatewayError
from gateway.domain.projects import Reach
from gateway.index.index import Index
from gateway.index.process import index_child
from gateway.memory.indexer import Indexer
from gateway.storage.migrations import store_id
from tests.support import PATIENCE, eventually, memory

ANA = Owner("default", "ana")


@pytest.fixture
def gateway(start_gateway):
    """It lends its database and its model."""
    gateway = start_gateway()
    gateway.user("ana").load([memory("My dog is called Biscuit.")])
    return gateway


class Caller:
    def __init__(self, parts, settings, id, child):
        self.embedder, self.index = parts.embedder, Index(settings, id, parts.embedder, child.address)
        self.indexer = Indexer(parts.database, self.index, parts.embedder, settings.stop_words)

    async def finds(self):
        return bool(await self.index.nearest(ANA, Reach(), "memory", await self.embedder.embed("A puppy"), 5))

    async def work(self):
        """As the worker does, through failures, until nothing waits."""
        async with asyncio.timeout(PATIENCE):
            while (await self.indexer.progress()).waiting:
                await asyncio.gather(self.indexer.keep_up(lambda: asyncio.sleep(0), True), return_exceptions=True)


@asynccontextmanager
async def running(gateway, folder):
    settings = Settings(storage={"data_dir": str(folder)})
    child, id = index_child(settings), await store_id(gateway.parts.database)
    async with child.running():
        serving, worker = callers = [Caller(gateway.parts, settings, id, child) for _ in range(2)]
        await asyncio.gather(serving.indexer.open(), worker.indexer.open())
        try:
            yield child, serving, worker
        finally:
            for caller in callers:
                await caller.index.close()


def test_it_loads_no_large_library():
    code = "import sys, gateway.index.process, gateway.index.keeper; print({'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_each_caller_sees_what_another_wrote_or_emptied_and_a_stop_keeps_it(gateway, tmp_path):
    async def scenario():
        async with running(gateway, tmp_path) as (child, serving, worker):
            await worker.work()
            assert await serving.finds() and not (await serving.indexer.progress()).is_rebuilding
            await worker.indexer.start_again()
            assert not await serving.indexer.catch_up(ANA, datetime.now(UTC), 0)
            assert serving.index.is_rebuilding
            await worker.work()
        assert child.process.returncode == 0
        async with running(gateway, tmp_path) as (_, serving, _):
            assert await serving.finds() and not (await serving.indexer.progress()).waiting

    gateway.run(scenario())


def test_all_carry_on_after_it_is_killed(gateway, tmp_path):
    async def scenario():
        async with running(gateway, tmp_path) as (child, serving, worker):
            await worker.work()
            await serving.finds()
            os.kill(child.process.pid, signal.SIGKILL)
            with pytest.raises(GatewayError, match="index process"):
                await serving.index.look()
            assert not serving.index.is_open
            await worker.work()
            assert await serving.finds() and serving.index.is_open

    gateway.run(scenario())


def test_a_start_that_fails_is_tried_again(gateway, tmp_path, monkeypatch, caplog):
    async def scenario():
        async with running(gateway, tmp_path) as (child, serving, worker):
            with monkeypatch.context() as meanwhile:
                meanwhile.setattr(sys, "executable", str(tmp_path / "missing"))
                os.kill(child.process.pid, signal.SIGKILL)
                await asyncio.to_thread(eventually, lambda: "cannot be started: No such file" in caplog.text)
            await asyncio.gather(serving.index.look(), return_exceptions=True)
            await worker.work()
            assert await serving.finds()

    gateway.run(scenario())


def test_a_frozen_one_can_be_given_up_on(gateway, tmp_path):
    async def scenario():
        async with running(gateway, tmp_path) as (child, serving, worker):
            await worker.work()
            os.kill(child.process.pid, signal.SIGSTOP)
            try:
                with pytest.raises(TimeoutError):
                    await asyncio.wait_for(serving.finds(), 0.2)
                assert (await serving.indexer.progress()).waiting
            finally:
                os.kill(child.process.pid, signal.SIGCONT)
            assert await serving.finds()

    gateway.run(scenario())


def test_a_file_cut_short_under_it_ends_only_that_process_and_is_rebuilt(gateway, tmp_path, caplog):
    async def scenario():
        async with running(gateway, tmp_path) as (child, serving, worker):
            await worker.work()
            first = child.process
            for file in tmp_path.rglob("chunk_0.mmap"):
                os.truncate(file, 0)
            with pytest.raises(GatewayError, match="index process"):
                await serving.finds()
            await worker.work()
            assert (first.returncode, await serving.finds()) == (-signal.SIGBUS, True)

    gateway.run(scenario())


def test_its_warnings_reach_a_callers_log(gateway, tmp_path, caplog):
    async def scenario():
        async with running(gateway, tmp_path) as (_, _, worker):
            await worker.work()

    gateway.run(scenario())
    (tmp_path / "index/loading").touch()
    gateway.run(scenario())
    assert "Building the index anew" in caplog.text
