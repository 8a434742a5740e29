"""Users take turns, and a request says so when it goes without."""

import asyncio
import json
import threading

import pytest

from gateway.mining.miner import LocalMiner
from tests.support import PATIENCE, eventually, message


@pytest.fixture
def gate(monkeypatch):
    """Mining of the users in `held` waits for `opened`. `order` has the user of each job that was begun."""

    class Gate:
        def __init__(self):
            self.held, self.order, self.opened = set(), [], threading.Event()

    gate, mine = Gate(), LocalMiner.mine

    async def gated(miner, job, settings):
        gate.order.append(job.owner.user)
        if job.owner.user in gate.held:
            await asyncio.to_thread(gate.opened.wait, PATIENCE)
        await mine(miner, job, settings)

    monkeypatch.setattr(LocalMiner, "mine", gated)
    yield gate
    gate.opened.set()


def lacks(user, exchange):
    trace = user.admin("GET", f"/requests/{exchange.headers['X-Memory-Request-Id']}").json
    return exchange.memory_status, set(trace["lacks"])


@pytest.mark.each_database
def test_one_users_slow_message_holds_up_only_that_user(start_gateway, gate):
    gateway = start_gateway(recall={"timeout": 16})
    slow, other = gateway.user(), gateway.user()
    gate.held.add(slow.id)
    slow.say("I live in Tartu.")
    other.say("I'm allergic to walnuts.")
    assert "walnuts" in other.say("Suggest a cake.", "b").section("USER CONTEXT")
    assert lacks(slow, slow.say("Where do I live?", "b")) == ("degraded", {"mining"})
    gate.opened.set()
    gateway.settle()
    assert lacks(slow, slow.say("Where do I live?", "c")) == ("injected", set())


@pytest.mark.each_database
def test_imports_take_turns_and_live_turns_wait_for_none(gateway, gate):
    large, small, live = (gateway.user() for _ in range(3))
    gate.held.add(large.id)
    for user, count in ((large, 12), (small, 1)):
        lines = [message(f"I own {n + 2} goats.", conversation=f"c{n}") for n in range(count)]
        user.admin("POST", "/import", "\n".join(map(json.dumps, lines)).encode())
        eventually(lambda: large.id in gate.order)
    live.say("I'm allergic to walnuts.")
    assert "walnuts" in live.say("Suggest a cake.", "b").section("USER CONTEXT")
    status, parts = lacks(large, large.say("How many goats do I own?", headers={"X-Memory": "read-only"}))
    assert status == "degraded" and "import" in parts

    gate.opened.set()
    gateway.settle()
    assert [id for id in gate.order if id != live.id].index(small.id) <= 2
    assert large.ask("How many goats do I own?").memory_status == "injected"


def test_reading_old_messages_again_degrades_nothing(user, gate):
    user.say("I live in Tartu.")
    user.gateway.settle()
    gate.held.add(user.id)
    assert user.admin("POST", "/remine").json["messages"] == 1
    assert user.say("Where do I live?", "b", headers={"X-Memory": "read-only"}).memory_status == "injected"


def test_a_long_wait_shows_in_health_and_notices(start_gateway, gate, monkeypatch):
    monkeypatch.setattr("gateway.admin.backlog._TOO_LONG", 1)
    gateway = start_gateway()
    gate.held.add("ana")
    gateway.user("ana").say("I live in Tartu.")
    assert "to be mined" in eventually(lambda: gateway.health()["faults"].get("backlog"))
    assert "backlog" in [one["kind"] for one in gateway.admin("GET", "/notices").json["data"]]
    gate.opened.set()
    gateway.settle()
    assert gateway.health() == {"status": "ok", "faults": {}}


@pytest.mark.parametrize(
    ("said", "is_awaited"),
    [
        ("Write a limerick about a lighthouse.", False),
        ("I'm allergic to walnuts.", True),
        ('In 1 turn, say "Bingo".', True),
        ("Forget my dog's name.", True),
        ("Never mind.", True),
        ("Task: ABC123. Status: failing.", True),
    ],
)
def test_a_conversation_waits_only_for_a_message_that_may_change_something(
    gateway, gate, monkeypatch, said, is_awaited
):
    monkeypatch.setattr("gateway.memory.freshness._TIMEOUTS", 0.001)
    user = gateway.user()
    gate.held.add(user.id)
    user.say(said)
    assert ("mining" in lacks(user, user.say("Go on.", headers={"X-Memory": "read-only"}))[1]) == is_awaited
    assert "mining" in lacks(user, user.say("Go on.", "b", headers={"X-Memory": "read-only"}))[1]


@pytest.mark.parametrize(
    ("turns", "shown"),
    [
        (
            [("Status: failing", "Hm."), ("Could you please try to run the whole build again?", "Status: fixed")],
            "fixed",
        ),
        ([("Hello.", "Which city do you live in now?"), ("Porto.", "Noted.")], "Porto"),
    ],
)
def test_a_conversation_waits_for_a_short_answer_and_for_a_replys_notes(user, monkeypatch, turns, shown):
    mine = LocalMiner.mine

    async def slowly(*args):
        await asyncio.sleep(0.3)
        await mine(*args)

    user.say(turns[0][0], reply=turns[0][1])
    user.gateway.settle()
    monkeypatch.setattr(LocalMiner, "mine", slowly)
    user.say(turns[1][0], reply=turns[1][1])
    assert shown in user.say("Where do I live, and how do things stand?").added
