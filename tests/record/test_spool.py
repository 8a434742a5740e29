"""Turns that wait for the database outlast the process."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from gateway.domain.errors import StoreError
from gateway.identify.identifier import Identifier
from gateway.record import outbox, spool
from gateway.record.recorder import Recorder
from tests.mcp.agent import Agent
from tests.pipeline.test_outages import locked, unable_to_write
from tests.support import PATIENCE, Gateway, eventually, human, raw, tool_call
from tests.support.apis import Model, Talk, sends, whole
from tests.support.postgres import POSTGRES_URL, fresh_database, refusing

QUICK = {"timeout": 1}
WRITE_ONLY = {"X-Memory": "write-only"}


def spooled(gateway):
    return sorted((gateway.data_dir / "spool").glob("*/*"), key=lambda file: file.name)


def lacks(user, exchange):
    return user.admin("GET", f"/requests/{exchange.headers['X-Memory-Request-Id']}").json["lacks"]


@pytest.fixture
def down(monkeypatch):
    """The ids of the users whose writes fail as in an outage."""
    users, record = set(), Recorder.record

    async def unless_down(self, outcome, *args):
        if outcome.caller.owner.user in users:
            raise StoreError("the database is down")
        return await record(self, outcome, *args)

    monkeypatch.setattr(Recorder, "record", unless_down)
    return users


@pytest.mark.parametrize("workers", ["1", "2"])
def test_after_a_kill_they_are_stored_once_in_order_and_no_secret_was_on_disk(start_process, workers):
    gateway = start_process("--workers", workers, recall=QUICK)
    user, secret, key = gateway.user(), "hunter2-Xq93", "sk-of-the-provider"
    user.say("Off the books: Zanzibar.", named=False, headers={"X-Memory": "off"})
    user.say("Hello.", named=False)
    gateway.settle()
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,UElDVFVSRQ=="}}
    with locked(gateway):
        user.say(f"My password is {secret}", named=False, headers={"Authorization": f"Bearer {key}"})
        user.say("My dog is Rex.", named=False, reply=f"And {secret} too.", stream=True)
        user.say("Look it up.", named=False, tool=(tool_call("look", up="Rex"), "A dog."))
        user.send([human([{"type": "text", "text": "See this."}, picture])])
        gateway.stop(signal.SIGKILL)
    assert gateway.files_holding("Rex")
    assert [gateway.files_holding(text) for text in (secret, key, "UElDVFVSRQ", "Zanzibar")] == [[]] * 4
    shutil.copytree(gateway.data_dir / "spool", gateway.folder / "copy")

    gateway.configure(recall={"timeout": PATIENCE})
    gateway.start()
    first, second = branches = user.branches()
    assert [*first[:2], first[4], *first[6:]] == [
        *("Hello.", "Noted.", "My dog is Rex."),
        *("Look it up.", "look()", "A dog.", "Noted."),
    ]
    assert (second, spooled(gateway)) == (["See this.", "Noted."], [])
    assert "Rex" in user.ask("What is my dog called?").section("USER CONTEXT")

    # As after a kill between the commit and the file's removal.
    gateway.stop()
    shutil.copytree(gateway.folder / "copy", gateway.data_dir / "spool", dirs_exist_ok=True)
    gateway.start()
    assert user.branches() == branches
    user.say("Thanks.", named=False)
    assert user.branches() == [second, [*first, "Thanks.", "Noted."]]


@pytest.mark.each_database
@pytest.mark.parametrize("restarts", [False, True])
def test_an_erasure_leaves_no_byte_and_brings_nothing_back(start_gateway, down, restarts):
    gateway = start_gateway(recall=QUICK)
    user, other = gateway.user(), gateway.user()
    down |= {user.id, other.id}
    user.say("My dog is called Quetzal.")
    other.say("My cat is called Tom.")
    if restarts:
        gateway.restart()
    assert gateway.files_holding("Quetzal")

    assert user.admin("DELETE", "/users").status == 200
    down.clear()
    assert (user.stored(), other.stored()) == ([], ["My cat is called Tom.", "Noted."])
    assert gateway.files_holding("Quetzal") == gateway.files_holding(user.id) == []


def test_a_late_write_marks_its_own_users_requests_and_no_others(start_gateway, down):
    gateway = start_gateway(recall={"timeout": 3})
    user = gateway.user()
    down.add(user.id)
    late = user.say("I'm allergic to walnuts.")
    reading = user.send([human("Suggest a cake.")], headers={"X-Memory": "read-only"})

    assert gateway.user().say("Hello.", headers=WRITE_ONLY).memory_status == "skipped"
    assert (late.memory_status, reading.memory_status) == ("degraded", "degraded")
    assert "on disk" in lacks(user, late)["record"] and "earlier turns" in lacks(user, reading)
    assert "waiting for the database" in Agent(user).call("search_memory", query="allergy")["incomplete"]


def test_a_turn_or_a_reply_that_is_dropped_says_so(user, monkeypatch):
    garbled = raw(b"not gzip", headers=(("Content-Type", "application/json"), ("Content-Encoding", "gzip")))
    assert "not stored" in lacks(user, user.say("Hello.", reply=garbled))["reply"]

    async def broken(*args):
        raise RuntimeError("out of order")

    monkeypatch.setattr(Recorder, "record", broken)
    got = user.say("Hello again.")
    assert got.memory_status == "degraded" and "could not be stored" in lacks(user, got)["record"]


def test_a_torn_file_loses_no_other_turn(start_gateway, down):
    gateway = start_gateway(recall=QUICK)
    user = gateway.user()
    down.add(user.id)
    for text in ("One.", "Two.", "Three."):
        user.say(text)
    gateway.stop()
    torn = spooled(gateway)[1]
    os.truncate(torn, 100)
    down.clear()
    gateway.start()
    assert (user.branches(), spooled(gateway)) == ([["One.", "Noted.", "Three.", "Noted."]], [])


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk_costs_no_turn_that_was_spooled_before(start_process):
    gateway = start_process(recall=QUICK)
    user = gateway.user()
    with locked(gateway):
        user.say("One.")
        with unable_to_write(gateway):
            assert user.say("Two.").memory_status == "degraded"
        assert len(spooled(gateway)) == 1
        user.say("Three.")
        gateway.stop(signal.SIGKILL)
    gateway.start()
    assert user.branches() == [["One.", "Noted.", "Three.", "Noted."]]


def test_past_the_bounds_turns_wait_on_disk_alone_and_then_are_said_to_be_lost(start_gateway, down, monkeypatch):
    monkeypatch.setattr(outbox, "_MOST_HELD", 1)
    monkeypatch.setattr(spool, "_MOST_FILES", 2)
    user = start_gateway(recall=QUICK).user()
    down.add(user.id)
    said = [user.say(text) for text in ("One.", "Two.", "Three.")]
    down.clear()
    assert user.branches() == [["One.", "Noted.", "Two.", "Noted."]]
    assert lacks(user, said[2])["record"] == "this turn is lost: the spool is full"


def test_a_turn_follows_those_that_another_process_spooled(start_gateway, down, monkeypatch):
    monkeypatch.setattr(outbox, "_RETRY_AFTER", 3600)
    one, other = start_gateway(recall=QUICK), start_gateway()
    user = one.user()
    down.add(user.id)
    user.say("One.", named=False)
    one.stop()
    down.clear()
    shutil.copytree(one.data_dir / "spool", other.data_dir / "spool")

    user.gateway = other
    assert user.say("Two.", named=False).memory_status == "degraded"
    assert user.branches() == [["One.", "Noted.", "Two.", "Noted."]]


def test_history_that_the_provider_keeps_is_followed_though_nothing_could_be_read(tmp_path, down, monkeypatch):
    async def unreadable(*args):
        raise StoreError("the database is down")

    model = Model()
    gateway = Gateway(model, tmp_path, recall=QUICK).start()
    try:
        user, first, second = gateway.user(), whole("responses", "Red."), whole("responses", "Blue.")
        talk = Talk(user, "responses")
        model.will(sends(first), sends({**second, "status": "queued", "output": []}), sends(second))
        talk.post({"model": "scripted", "input": "A colour?"})
        with monkeypatch.context() as patch:
            patch.setattr(Identifier, "_located", unreadable)
            talk.post(
                {"model": "scripted", "input": "Another?", "previous_response_id": first["id"], "background": True}
            )
            gateway.stop()
        gateway.start().settle()
        gateway.request("GET", f"/v1/responses/{second['id']}", headers={"X-User-Id": user.id})
        assert user.branches() == [["A colour?", "Red.", "Another?", "Blue."]]
    finally:
        gateway.stop()
        model.close()


def test_the_first_format_still_opens(start_gateway):
    gateway = start_gateway()
    gateway.stop()
    shutil.copytree(Path(__file__).with_name("spool-1"), gateway.data_dir / "spool")
    gateway.start()
    eventually(lambda: not spooled(gateway))
    assert gateway.user("ana").branches() == [["I live in Tartu.", "Noted.", "Plan my week.", "Rest."]]


@pytest.mark.skipif(not POSTGRES_URL, reason="needs TEST_POSTGRES_URL")
def test_a_server_that_is_up_and_keeps_us_out_costs_no_turn(start_gateway):
    with fresh_database() as url:
        gateway = start_gateway(storage={"url": url}, recall=QUICK)
        user = gateway.user()
        with refusing(url):
            user.say("One.")
            user.say("Two.")
            eventually(lambda: "accepting connections" in gateway.health()["faults"].get("record", ""))
            assert len(spooled(gateway)) == 2
        assert user.branches() == [["One.", "Noted.", "Two.", "Noted."]]
        gateway.stop()
