"""Rates, stored bytes and open requests."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from gateway.pipeline import limits, quota
from gateway.storage import sizes
from tests.mcp.agent import Agent
from tests.support import PATIENCE, answer, human, memory, message

KEYS = {"shop": "shop-key-0123456789", "desk": "desk-key-0123456789"}
LONG = message("The minutes of the meeting. " * 40, "assistant")


def lacks(user, exchange):
    return user.admin("GET", f"/requests/{exchange.headers['X-Memory-Request-Id']}").json["lacks"]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def test_past_the_rate_nothing_goes_upstream_until_the_time_that_is_named(start_gateway, monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(limits, "time", SimpleNamespace(monotonic=lambda: clock.now))
    gateway = start_gateway(limits={"requests_per_minute": 9}, identity={"aliases": {"ana": ["ana@work"]}})
    ana = gateway.user("ana")
    assert [ana.say("Hello.").status for _ in range(9)] == [200] * 9

    refused = [
        ana.say("Hello."),
        ana.say("Hello.", headers={"X-Memory": "off"}),
        gateway.user("ana@work").say("Hello."),
        gateway.chat([human("Hello.")], user="ana"),
        ana.send([human("Hello.")], path="/v1/embeddings"),
        ana.send([human("Hello.")], path="/v1/messages", max_tokens=5),
    ]
    assert {(one.status, one.upstream, one.headers["Retry-After"]) for one in refused} == {(429, None, "7")}
    assert refused[0].json["error"]["code"] == "rate_limit_exceeded"
    assert (refused[-1].json["type"], refused[-1].json["error"]["type"]) == ("error", "rate_limit_error")
    assert "limits.requests_per_minute" in Agent(ana).refusal("search_memory", query="Hello")
    assert ana.admin("POST", "/memories", {"text": "I ski."}).status == 429
    assert ana.admin("POST", "/import", lines(memory("I ski."))).status == 429
    assert (gateway.user().say("Hello.").status, gateway.chat([human("Hello.")]).status) == (200, 200)

    clock.now = 7
    assert [ana.say("Hello.").status for _ in range(2)] == [200, 429]


def test_an_apps_rate_is_shared_by_its_users_and_not_used_up_by_a_refused_one(start_gateway, monkeypatch):
    monkeypatch.setattr(limits, "time", SimpleNamespace(monotonic=lambda: 0))
    gateway = start_gateway(auth={"keys": KEYS}, limits={"requests_per_minute": 1, "app_requests_per_minute": 3})

    def status(app, user):
        return gateway.chat([human("Hello.")], headers={"X-Gateway-Key": KEYS[app], "X-User-Id": user}).status

    assert [status("shop", user) for user in ("a", "a", "a", "b", None, "c", None)] == [
        200,
        429,
        429,
        200,
        200,
        429,
        429,
    ]
    assert status("desk", "a") == 200


@pytest.mark.each_database
def test_a_full_memory_recalls_forgets_and_stores_again_once_something_is_erased(start_gateway, monkeypatch):
    monkeypatch.setattr(sizes, "_PAGE", 1)
    gateway = start_gateway()
    user = gateway.user()
    user.load([memory("My dog is called Biscuit."), message("Hello."), LONG])
    user.say("I live in Tartu.")
    before = user.stored()
    gateway.restart(limits={"stored_bytes": 1000})

    got = user.say("What is my dog called?", "b")
    assert (got.status, got.memory_status, "Biscuit" in got.added) == (200, "degraded", True)
    assert "limits.stored_bytes" in lacks(user, got)["storage"]
    assert "nothing will be saved" in user.say("Remember that I ski.", "c").added
    assert user.ask("What is my dog called?").memory_status == "injected"
    assert gateway.user().say("Hello.").memory_status == "injected"
    for refused in (user.admin("POST", "/memories", {"text": "I ski."}), user.admin("POST", "/import", lines(LONG))):
        assert (refused.status, refused.json["error"]["code"]) == (413, "storage_full")
    assert "limits.stored_bytes" in Agent(user).refusal("remember", text="I ski.")
    assert user.stored() == before

    assert "will be removed" in user.say("Forget where I live.", "d").added
    assert [one["text"] for one in user.memories()] == ["My dog is called Biscuit."]

    assert user.admin("DELETE", "/conversations/imported", erase="true").status == 200
    assert user.say("I play the oboe.", "e").memory_status == "injected"
    assert "I play the oboe." in user.stored()


@pytest.mark.each_database
def test_an_apps_bytes_are_all_its_users_and_an_import_must_fit_whole(start_gateway, monkeypatch):
    monkeypatch.setattr(sizes, "_PAGE", 1)
    gateway = start_gateway(limits={"app_stored_bytes": 1000})
    ana, ben, cy = map(gateway.user, ("ana", "ben", "cy"))
    assert ana.admin("POST", "/import", lines(message("Hello."), LONG)).status == 413
    assert ana.stored() == []

    # 600 bytes each, in 300 characters.
    assert [one.say("Go on.", reply="é" * 300).memory_status for one in (ana, ben, cy)] == ["injected"] * 2 + [
        "degraded"
    ]
    gateway.restart()
    assert "limits.app_stored_bytes" in lacks(cy, cy.say("Go on."))["storage"]
    ana.admin("DELETE", "/users")
    assert cy.say("Go on.").memory_status == "injected"


def test_with_no_limit_nothing_is_measured(user, monkeypatch):
    measured = []
    monkeypatch.setattr(quota, "stored_bytes", lambda *args: measured.append(args))
    user.load([memory("I ski.")])
    assert (user.say("Hello.").memory_status, measured) == ("injected", [])


def test_past_the_open_requests_a_chat_is_relayed_without_memory(start_gateway):
    gateway = start_gateway(limits={"open_requests": 1})
    user, begun, go_on = gateway.user(), threading.Event(), threading.Event()
    user.load([memory("My dog is called Biscuit.")])

    def slowly(wire):
        begun.set()
        go_on.wait(PATIENCE)
        answer("Done.")(wire)

    first = ThreadPoolExecutor().submit(gateway.user().say, "Think.", reply=slowly)
    assert begun.wait(PATIENCE)
    got = user.say("What is my dog called?")
    assert (got.status, got.memory_status, got.added) == (200, "degraded", "")
    assert "limits.open_requests" in lacks(user, got)["memory"]
    assert user.say("Hello.", headers={"X-Memory": "off"}).memory_status == "off"
    assert user.admin("POST", "/memories", {"text": "I ski."}).json["error"]["code"] == "overloaded"
    assert "limits.open_requests" in Agent(user).refusal("search_memory", query="dog")
    go_on.set()

    assert (first.result().memory_status, user.stored()) == ("injected", [])
    assert "Biscuit" in user.ask("What is my dog called?").added
