"""Two gateways on one PostgreSQL. They share a Qdrant (TEST_QDRANT_URL, else its local mode) or have one each."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from qdrant_client import QdrantClient

from gateway.domain.caller import Owner
from gateway.ids import owner_key
from gateway.index.qdrant_server import QdrantServer
from gateway.mining.miner import LocalMiner
from tests.support import Gateway, answer, eventually, memory, message
from tests.support.postgres import POSTGRES_URL, fresh_database

pytestmark = [
    pytest.mark.skipif(not POSTGRES_URL, reason="needs TEST_POSTGRES_URL"),
    pytest.mark.filterwarnings("ignore:.*[Ll]ocal (Qdrant|mode):UserWarning"),
]


class LocalMode:
    """One in-memory Qdrant for both gateways. Unlike a server, it takes one call at a time."""

    def __init__(self):
        self._client, self._lock = QdrantClient(":memory:"), threading.Lock()

    async def close(self):
        pass

    def __getattr__(self, name):
        async def call(*args, **named):
            with self._lock:
                return getattr(self._client, name)(*args, **named)

        return call


@pytest.fixture(scope="module", params=["one index", "an index each"])
def pair(request, _guard, provider, tmp_path_factory):
    with ExitStack() as stack:
        sections = {"storage": {"url": stack.enter_context(fresh_database())}}
        if request.param == "one index":
            sections["index"] = {"url": os.environ.get("TEST_QDRANT_URL") or "http://127.0.0.1:1"}
            if not os.environ.get("TEST_QDRANT_URL"):
                shared, patch = LocalMode(), stack.enter_context(pytest.MonkeyPatch.context())
                patch.setattr(QdrantServer, "at", lambda url, key, name: QdrantServer(shared, name))
        gateways = [Gateway(provider, tmp_path_factory.mktemp("replica"), **sections) for _ in range(2)]
        for gateway in gateways:
            stack.callback(gateway.stop)
        # At once, on an empty database.
        yield list(ThreadPoolExecutor().map(Gateway.start, gateways))


@pytest.fixture
def here(pair):
    return pair[0].user()


@pytest.fixture
def there(pair, here):
    same = pair[1].user(here.id)
    same.chats = here.chats
    return same


def test_what_one_learns_the_other_shows_on_the_very_next_request(here, there):
    here.say("My dog is called Biscuit.")
    assert "Biscuit" in there.say("Any puppy names?", "b").section("USER CONTEXT")
    there.say("From now on, answer in French.", "c")
    assert "French" in here.say("Hello", "d").section("STANDING INSTRUCTIONS")
    there.admin("POST", "/memories", {"text": "I drive a green Saab."})
    assert "Saab" in here.say("Which car is mine?", "e").section("USER CONTEXT")


def test_turns_that_alternate_stay_one_conversation(here, there):
    turns = [(here, there)[at % 2].say(f"Topic {at}.", named=False).turn for at in range(6)]
    assert turns == [1, 2, 3, 4, 5, 6] and len(here.branches()) == 1


def test_each_job_runs_once_and_a_users_jobs_in_order(pair, here, monkeypatch):
    mine, ran = LocalMiner.mine, []

    async def watched(miner, job, settings):
        ran.append(job.seq)
        await mine(miner, job, settings)

    monkeypatch.setattr(LocalMiner, "mine", watched)
    towns = ["Tartu", "Porto", "Graz", "Lyon", "Bergen"] * 6
    records = [message(f"I live in {town}.", created_at=f"2026-05-01T10:{at:02}:00Z") for at, town in enumerate(towns)]
    here.admin("POST", "/import", "".join(json.dumps(record) + "\n" for record in records).encode())
    eventually(lambda: pair[1].run(wake(pair[1])) and not pair[1].admin("GET", "/status").json["pending_jobs"])
    assert ran == sorted(set(ran)) and len(ran) == len(towns)
    assert [found["text"] for found in here.memories()] == ["I live in Bergen."]


async def wake(gateway):
    gateway.parts.backlog.wake()
    return True


def test_what_one_erases_the_other_forgets_even_in_mid_request(pair, here, there):
    here.load([memory("I am allergic to walnuts.", category="constraint")])
    assert "walnuts" in there.ask("Hello").added

    def erase_first(wire):
        here.admin("DELETE", "/users")
        answer("Not walnuts.")(wire)

    there.say("Suggest a cake.", reply=erase_first)
    assert "walnuts" not in there.say("Suggest a cake.", "b", headers={"X-Memory": "read-only"}).added
    assert there.export() == []
    assert b"Suggest" not in there.admin("GET", "/requests").body
    assert len(there.admin("GET", "/requests").json["data"]) == 1


def test_a_reindex_on_one_leaves_both_whole(pair, here, there):
    here.load([memory("My dog is called Biscuit.")])
    assert pair[0].admin("POST", "/reindex").status == 200
    for user in (here, there):
        assert "Biscuit" in user.ask("Any puppy names?").added


def test_a_user_whose_jobs_another_gateway_holds_holds_up_nobody_else(pair, here):
    holding = pair[1].parts.database.lock(f"jobs mine False {owner_key(Owner('default', here.id))}", wait=True)
    pair[1].run(holding.__aenter__())
    try:
        for number in range(20):
            here.say(f"Topic {number}.", alone=True, headers={"X-Memory": "write-only"})
        other = pair[0].user()
        other.say("I live in Tartu.")
        eventually(lambda: other.admin("GET", "/memories").json["data"])
        assert not any(one["mined"] for one in map(json.loads, here.admin("GET", "/export").body.splitlines()[1:]))
    finally:
        pair[1].run(holding.__aexit__(None, None, None))
