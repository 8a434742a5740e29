"""Following the log: fair turns, no work twice, no stale vectors, and a log that stays short."""

import asyncio
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from gateway import Settings
from gateway.domain.caller import Owner
from gateway.domain.projects import Reach
from gateway.index.index import Index, Row
from gateway.language.remembering import forget_readings, remembered
from gateway.memory import erasure_log, indexer
from gateway.memory.indexer import Indexer
from gateway.storage import changes
from gateway.storage.memories import MEMORIES
from gateway.storage.migrations import store_id
from tests.support import eventually, memory, message

pytestmark = pytest.mark.each_database


class Replica:
    """Another index of the gateway's database, which moves only when the test says so."""

    def __init__(self, gateway, folder):
        parts, self.run, self.embedded = gateway.parts, gateway.run, []
        self._real, settings = parts.embedder, Settings(storage={"data_dir": str(folder)})
        embedder = SimpleNamespace(name="counting", dimensions=384, embed=self._embed)
        self.index = Index(settings, self.run(store_id(parts.database)), embedder)
        self.indexer = Indexer(parts.database, self.index, embedder, settings.stop_words)
        self.run(self.indexer.open())

    async def _embed(self, text, purpose):
        self.embedded.append(text)
        return await self._real.embed(text, purpose)

    async def steps(self):
        while (await self.indexer.progress()).waiting:
            await self.indexer.keep_up(lambda: asyncio.sleep(0), True)

    def step(self):
        self.run(self.indexer.keep_up(lambda: asyncio.sleep(0), False))

    def finish(self):
        self.run(self.steps())

    def catch_up(self, user, most=8):
        return self.run(self.indexer.catch_up(owner(user), datetime.now(UTC), most))

    def count(self, user, kind="memory"):
        vector = self.run(self._real.embed("Anything"))
        return len(self.run(self.index.nearest(owner(user), Reach(), kind, vector, 500)))

    def close(self):
        self.run(self.index.close())


def owner(user):
    return Owner("default", user.id)


def lockers(count):
    return [memory(f"Locker {number} is mine.", id=f"m{number}") for number in range(count)]


@pytest.fixture
def gateway(start_gateway):
    return start_gateway()


@pytest.fixture
def replica(gateway, tmp_path):
    with closing(Replica(gateway, tmp_path)) as replica:
        yield replica


@pytest.mark.parametrize("work", ["an import", "a rebuild"])
def test_a_newcomer_does_not_wait_behind(gateway, replica, work):
    mover, ana = gateway.user(), gateway.user()
    mover.load(lockers(120))
    if work == "a rebuild":
        replica.run(replica.indexer.start_again())
    replica.step()
    ana.load([memory("The boat is moored at Lymington.")])
    replica.step()

    assert replica.count(ana) == 1 and replica.count(mover) < 60
    assert (replica.catch_up(ana, 0), replica.catch_up(mover)) == (True, False)
    progress = replica.run(replica.indexer.progress())
    assert progress.waiting > 60 and progress.seconds > 0 and progress.is_rebuilding == (work == "a rebuild")
    replica.finish()
    assert replica.catch_up(mover, 0) and replica.count(mover) == 120
    assert len(replica.embedded) == 121


def test_a_long_text_is_embedded_in_pieces_and_no_piece_twice(user, replica):
    user.load([message(" ".join(f"Worker {number} failed to reach its shard." for number in range(300)))])
    assert replica.catch_up(user) and replica.count(user, "message") == 1
    hurried = len(replica.embedded)
    replica.step()
    assert 0 < hurried < len(replica.embedded) < 10
    replica.finish()
    assert len(replica.embedded) == len(set(replica.embedded)) > 25


def test_catching_up_takes_the_newest_and_says_whether_more_is_lacking(user, replica):
    user.load(lockers(5))
    assert (replica.catch_up(user, 3), replica.embedded[0]) == (False, "Locker 4 is mine.")
    assert (replica.catch_up(user, 3), replica.catch_up(user, 0), len(replica.embedded)) == (True, True, 5)


def test_a_write_that_lands_after_its_users_erasure_is_taken_back(gateway, user, replica, monkeypatch):
    user.load(lockers(1))
    [stored], write = replica.run(MEMORIES.select(gateway.parts.database, owner(user), "")), replica.index.write

    async def late(*args):
        monkeypatch.undo()
        await gateway.parts.eraser.user(owner(user))
        await replica.steps()
        await write(*args)

    monkeypatch.setattr(replica.index, "write", late)
    replica.run(replica.indexer.hurry(owner(user), [("memory", stored.seq)]))
    row = Row(owner(user), "memory", stored.seq)
    assert replica.run(replica.index.held([row])) == {row: {}}
    assert replica.run(replica.indexer.progress()).waiting, "its bytes have yet to leave the files"


def test_the_position_never_passes_what_can_still_appear(gateway, user, replica, monkeypatch):
    database = gateway.parts.database
    user.load(lockers(3))
    held_at = replica.run(changes.last(database)) - 1
    monkeypatch.setattr(type(database), "settled", lambda *_: asyncio.sleep(0, held_at))
    replica.step()
    assert (replica.index.position.followed, replica.count(user)) == (held_at, 2)


def test_the_log_is_compacted_and_an_index_that_was_behind_is_rebuilt(gateway, user, replica, monkeypatch):
    def entries():
        found = gateway.run(changes.between(gateway.parts.database, 0, 2**60, 100))
        return sorted(change.kind for change in found)

    user.load(lockers(4))
    replica.finish()
    user.admin("PATCH", "/memories/m0", {"text": "Locker 9 is mine."})
    for id in ("m1", "m2"):
        user.admin("DELETE", f"/memories/{id}", erase="true")
    assert len(entries()) >= 9
    monkeypatch.setattr(indexer, "_KEPT_WHOLE", 0)
    monkeypatch.setattr(indexer, "_COMPACTED", 1)
    eventually(lambda: entries() == ["memory", "memory", "part erased"])

    assert replica.count(user) == 4
    replica.finish()
    assert replica.count(user) == 2


def test_after_an_erasure_only_readings_that_are_in_use_stay(gateway, user, monkeypatch):
    read, swept, erasures = [], [], gateway.parts.erasures
    reading = remembered(read.append)
    monkeypatch.setattr(erasure_log, "_SWEEP_EVERY", 0.01)
    monkeypatch.setattr(erasures, "_sweeps", [lambda: reading("in use"), forget_readings, lambda: swept.append(1)])
    reading("erased"), reading("in use")
    user.admin("DELETE", "/users")
    eventually(lambda: len(swept) >= 2)
    reading("erased"), reading("in use")
    assert read == ["erased", "in use", "erased"]
