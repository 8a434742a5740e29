"""When a part of memory fails or is slow, the request goes on with what is ready, and the response says so."""

import asyncio
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from gateway.domain.errors import GatewayError
from gateway.record.recorder import Recorder
from tests.support import PATIENCE, eventually, human, instruction, memory, system, tool_call, tool_result

QUESTION = "What is my dog called?"


@pytest.fixture
def user(start_gateway):
    user = start_gateway(recall={"timeout": 3}).user()
    user.load([instruction("Be brief."), memory("My dog is called Biscuit.")])
    return user


@pytest.fixture(params=["fails", "hangs"])
def broken(request, user):
    """A stand-in for a blocking call, until its `mend` is called."""
    mended = threading.Event()

    def call(*args):
        if request.param == "hangs":
            mended.wait(PATIENCE)
        raise OSError("out of order")

    call.mend = mended.set
    yield call
    mended.set()


def assert_recovers(user):
    got = eventually(lambda: (got := user.ask(QUESTION)).memory_status == "injected" and got)
    assert "Biscuit" in got.section("USER CONTEXT")


def test_without_the_embedder_keywords_still_find(user, broken, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(user.gateway.parts.models._encoders["english"], "encode", broken)
        got = user.say(QUESTION)
        health = user.gateway.health()
    broken.mend()

    assert (got.status, got.memory_status, health["status"]) == (200, "degraded", "degraded")
    assert "embedder" in health["faults"]
    assert "Biscuit" in got.section("USER CONTEXT")
    assert user.stored() == [QUESTION, "Noted."]
    assert_recovers(user)


def test_without_the_index_instructions_still_come(user, broken, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(user.gateway.parts.index._store, "nearest", partial(asyncio.to_thread, broken))
        got = user.say(QUESTION)
    broken.mend()

    assert (got.status, got.memory_status) == (200, "degraded")
    assert got.section("STANDING INSTRUCTIONS") == "1. Be brief."
    assert_recovers(user)


def test_with_the_store_locked_the_reply_goes_out_and_is_recorded_later(user):
    with closing(sqlite3.connect(user.gateway.data_dir / "memory.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        got = user.say(QUESTION, reply="Biscuit.")

    assert (got.status, got.memory_status, got.json["choices"][0]["message"]["content"]) == (
        200,
        "degraded",
        "Biscuit.",
    )
    assert "Biscuit" in got.section("USER CONTEXT")
    assert eventually(user.stored) == [QUESTION, "Biscuit."]


@pytest.mark.parametrize("stream", [False, True])
def test_with_the_store_gone_requests_are_still_relayed(user, stream):
    gateway = user.gateway
    for connection in ("_quick", "_slow", "_writer"):
        getattr(gateway.parts.database, connection)._sqlite.close()

    got = user.say(QUESTION, prompt="Be kind.", stream=stream)

    assert (got.status, got.memory_status, got.cut) == (200, "degraded", False)
    assert b"Noted." in got.body
    assert got.messages[0]["content"].startswith("Be kind.")
    assert (user.admin("GET", "/memories").status, gateway.request("GET", "/health").status) == (503, 200)


def test_with_the_qdrant_server_down_it_starts_and_loses_nothing(start_gateway, dead_url):
    gateway = start_gateway(index={"url": dead_url})
    user = gateway.user()
    got = user.say("My dog is called Biscuit.")
    assert (got.status, got.memory_status, gateway.health()["status"]) == (200, "degraded", "degraded")

    gateway.restart(index={"url": None})
    assert_recovers(user)


def test_a_data_dir_that_cannot_be_made_stops_the_start(start_gateway, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(GatewayError, match=r"storage\.data_dir"):
        start_gateway(storage={"data_dir": tmp_path / "file" / "data"})


def test_a_burst_of_replies_is_no_outage(start_gateway, monkeypatch):
    gateway, record = start_gateway(recall={"timeout": 2}), Recorder.record

    async def slowly(*args):
        await asyncio.sleep(0.4)
        return await record(*args)

    monkeypatch.setattr(Recorder, "record", slowly)
    user, headers = gateway.user(), {"X-Memory": "write-only"}
    with ThreadPoolExecutor(10) as pool:
        said = list(pool.map(lambda number: user.say(f"Topic {number}.", str(number), headers=headers), range(10)))
    assert [one.memory_status for one in said] == ["skipped"] * 10


@pytest.mark.parametrize(
    "step",
    [
        "gateway.identify.identifier.identify",
        "gateway.identify.identifier.stored_turns",
        "gateway.rewrite.layout.prompt_tokens",
        "gateway.recall.gather.rank",
        "gateway.rewrite.placement.pack",
        "gateway.dialects.chat.Chat.insert",
    ],
)
def test_no_stage_can_fail_a_chat(gateway, monkeypatch, step):
    def broken(*args):
        raise RuntimeError("out of order")

    with monkeypatch.context() as patch:
        patch.setattr(step, broken)
        got = gateway.user().say(QUESTION)
    assert (got.status, got.memory_status, got.messages[-1]["content"]) == (200, "degraded", QUESTION)
    assert gateway.user().say(QUESTION).memory_status == "injected"


def test_counting_a_rate_cannot_fail_a_chat(start_gateway, monkeypatch):
    user = start_gateway(limits={"requests_per_minute": 5}).user()
    monkeypatch.setattr("gateway.pipeline.limits.user_of", None)
    assert user.say(QUESTION).status == 200


def test_nothing_is_shown_while_a_pause_cannot_be_ruled_out(user, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("gateway.identify.identifier.pauses", None)
        got = [user.say(QUESTION), user.ask(QUESTION)]
    assert [(one.memory_status, one.added) for one in got] == [("degraded", "")] * 2
    assert user.stored() == [QUESTION, "Noted."]


def test_the_tool_steps_of_a_turn_lack_what_its_search_did(user, monkeypatch):
    said, call = [system("Be helpful. " * 500), human(QUESTION)], tool_call("look")
    with monkeypatch.context() as patch:
        patch.setattr("gateway.recall.gather.candidates", lambda *args: asyncio.to_thread(open, ""))
        first = user.send(said, call)
    said += [call, tool_result("Nothing.")]
    step = user.send(said)
    after = user.send([*said, {"role": "assistant", "content": "Noted."}, human("And my dog's name, again?")])
    assert [one.memory_status for one in (first, step)] == ["degraded"] * 2 and "Biscuit" not in str(step.messages)
    assert after.memory_status == "injected"
