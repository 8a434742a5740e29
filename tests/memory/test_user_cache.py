"""The per-user cache, and the count of each memory's uses."""

import pytest

from gateway.memory import user_cache
from tests.support import human, instruction, memory


@pytest.mark.each_database
@pytest.mark.parametrize("category", ["priority", "fact"])
def test_each_change_shows_in_the_very_next_request(user, category):
    def shown():
        # Not `ask`, which waits for background work.
        return user.say("Where is the spare key?", alone=True, headers={"X-Memory": "read-only"}).added

    assert "shed" not in shown()
    user.load([memory("The spare key stays in the shed.", category=category)])
    path = f"/memories/{user.memories()[0]['id']}"
    assert "shed" in shown()
    user.admin("DELETE", path)
    assert "shed" not in shown()
    user.admin("PATCH", path, {"status": "active"})
    assert "shed" in shown()


def test_what_was_just_said_shows_in_the_very_next_request(user):
    for chat, city in enumerate(["Tartu", "Porto"]):
        user.say(f"I live in {city}.", chat=str(chat))
        shown = user.send([human("Where do I live?")], headers={"X-Memory": "read-only"}).section("USER CONTEXT")
        assert [line.split(" (")[0] for line in shown.splitlines()] == [f"- I live in {city}."]


def test_an_entry_serves_for_five_minutes(user, monkeypatch):
    user.load([instruction("Be brief.")])
    cache, clock, ahead = user.gateway.parts.cache, user_cache.time.monotonic, 0
    monkeypatch.setattr(user_cache, "time", type("Clock", (), {"monotonic": lambda: clock() + ahead}))
    loads = []
    for ahead in (0, 200, 301):  # noqa: B007
        before = cache.misses
        assert "Be brief." in user.ask("Hi").added
        loads.append(cache.misses - before)
    assert loads == [1, 0, 1]


@pytest.mark.parametrize(
    ("reply", "access", "uses"),
    [
        ("Your dog is Biscuit.", "on", 1),
        ("O nome dele é Biscuit.", "on", 1),
        ("I can't say which dog you mean.", "on", 0),
        ("Your dog is Biscuit.", "read-only", 0),
    ],
)
def test_a_use_is_counted_only_when_the_reply_drew_on_it(user, reply, access, uses):
    user.load([memory("My dog is called Biscuit."), memory("No meetings on Fridays.", category="priority")])
    got = user.say("What is my dog's name?", reply=reply, headers={"X-Memory": access})
    assert len(got.section("USER CONTEXT").splitlines()) == 2
    assert {row["category"]: row["uses"] for row in user.memories()} == {"fact": uses, "priority": 0}
