"""Real faults under a real process: it relays on, /health says what is wrong, and it mends without a restart."""

import resource
import shutil
import signal
import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from gateway.runtime import faults
from tests.support import PATIENCE, event, eventually, memory
from tests.support.postgres import POSTGRES_URL, Valve, fresh_database
from tests.support.provider import DONE


@contextmanager
def locked(gateway):
    with closing(sqlite3.connect(gateway.data_dir / "memory.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield "locked"


@contextmanager
def unable_to_write(gateway):
    """As on a full disk, no file can grow."""
    limit = resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE, (1, limit[1]))
    yield "disk"
    resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE, limit)


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
@pytest.mark.parametrize("outage", [locked, unable_to_write])
def test_turns_wait_out_an_outage_and_are_stored_in_order(start_process, outage):
    gateway = start_process(recall={"timeout": 1})
    user = gateway.user()
    user.load([memory("I live in Tartu.")])
    with outage(gateway) as cause:
        said = [user.say(text, named=False, stream=True) for text in ("My dog is Rex.", "Where do I live?", "Thanks.")]
        eventually(lambda: cause in gateway.health()["faults"].get("record", "").replace("slow or locked", ""))
    assert [(one.status, one.cut) for one in said] == [(200, False)] * 3
    assert said[1].memory_status == "degraded"

    assert user.branches() == [["My dog is Rex.", "Noted.", "Where do I live?", "Noted.", "Thanks.", "Noted."]]
    assert "Rex" in user.ask("What is my dog called?").section("USER CONTEXT")
    eventually(lambda: gateway.health() == {"status": "ok", "faults": {}})


def test_it_starts_and_recalls_while_the_database_is_locked(start_gateway):
    gateway = start_gateway()
    user = gateway.user()
    user.load([memory("I live in Tartu.")])
    gateway.stop()
    with locked(gateway):
        gateway.start()
        assert "Tartu" in user.say("Where do I live?", headers={"X-Memory": "read-only"}).added


def test_on_a_nearly_full_disk_the_index_waits_and_still_answers(start_gateway, monkeypatch):
    gateway = start_gateway()
    user = gateway.user()
    user.load([memory("I live in Tartu.")])
    usage = shutil.disk_usage(gateway.folder)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=2**20))
        user.say("My dog is called Biscuit.")
        eventually(lambda: "MiB free" in gateway.health()["faults"].get("indexing", ""))
        assert "Tartu" in user.say("Where do I live?", "b").added
    assert "Biscuit" in user.ask("Any puppy names?").added


def test_an_index_that_is_removed_under_it_is_rebuilt(start_gateway):
    gateway = start_gateway()
    user = gateway.user()
    user.load([memory("My dog is called Biscuit.")])
    shutil.rmtree(gateway.data_dir / "index")
    assert user.say("I live in Tartu.").status == 200
    assert "Biscuit" in user.ask("Any puppy names?").added
    assert "Tartu" in user.ask("Where do I live?").added
    eventually(lambda: gateway.health()["status"] == "ok")


def test_sigterm_lets_a_stream_finish_and_stores_it(start_process):
    gateway = start_process()
    user, begun, go_on = gateway.user(), threading.Event(), threading.Event()

    def slowly(wire):
        wire.start()
        wire.send(event({"content": "One, "}))
        begun.set()
        go_on.wait(PATIENCE)
        for chunk in (event({"content": "two."}, "stop"), DONE, b""):
            wire.send(chunk)

    def refuses():
        try:
            return not gateway.health()
        except ConnectionError:
            return True

    streaming = ThreadPoolExecutor().submit(user.say, "Count.", reply=slowly, stream=True)
    assert begun.wait(PATIENCE)
    gateway.send_signal(signal.SIGTERM)
    eventually(refuses)
    go_on.set()
    assert streaming.result().body.endswith(DONE) and gateway.wait() == 0
    assert gateway.start().user(user.id).stored() == ["Count.", "One, two."]


@pytest.mark.skipif(not POSTGRES_URL, reason="needs TEST_POSTGRES_URL")
def test_a_postgres_that_stops_answering_holds_up_no_request(start_gateway, monkeypatch):
    monkeypatch.setattr(faults, "LAPSES_AFTER", 1)
    with fresh_database() as url, Valve(url) as valve:
        gateway = start_gateway(storage={"url": valve.url}, recall={"timeout": 0.5})
        user = gateway.user()
        user.load([memory("I live in Tartu.")])
        valve.open.clear()
        assert (user.say("My dog is Rex.").memory_status, gateway.health()["status"]) == ("degraded", "degraded")
        valve.open.set()
        assert user.stored() == ["My dog is Rex.", "Noted."]
        eventually(lambda: gateway.health()["status"] == "ok")
        gateway.stop()
