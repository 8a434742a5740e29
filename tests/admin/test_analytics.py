"""Figures that outlive their traces."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from gateway.domain.caller import Owner
from gateway.domain.errors import StoreError
from gateway.runtime import counting
from gateway.storage import counts
from tests.storage.sample import FORMATS
from tests.support import Gateway, answer, days_ago, eventually, failure, human, memory

pytestmark = pytest.mark.each_database


def figures(asker, requests=None, **query):
    """A request is counted just after its reply has gone out."""

    def look():
        found = asker.admin("GET", "/analytics", **query).json
        return requests in (None, found["requests"]) and found

    return eventually(look)


def count(user, at, by_name=None):
    """As if a request had come then."""

    async def counted():
        user.gateway.parts.traces.count(Owner("default", user.id), at, by_name or counting.of_request("injected", 200))

    user.gateway.run(counted())


def busy_days(found):
    return {day["date"]: day["requests"] for day in found["daily"] if day["requests"]}


def test_every_request_is_counted_with_no_traces_kept_and_old_counts_go(start_gateway):
    gateway = start_gateway(traces={"count": 0})
    user = gateway.user()
    user.load([memory("My boat is called Wren.", id="boat"), memory("I am in Rome.", expires_at=days_ago(1))])
    user.say("What is my boat called?")
    user.say("Hello?", reply=failure(500))
    user.say("Hello.", headers={"X-Memory": "off"})
    gateway.chat([human("Who am I?")])
    figures(gateway, 4)
    for days in (60, 400):
        count(user, datetime.now(UTC) - timedelta(days))

    gateway.restart()

    found = figures(gateway)
    assert (found["statuses"], found["failed"]) == ({"injected": 2, "off": 1, "no-user": 1}, 1)
    assert (found["tokens_added"]["mean"], found["daily"][-1]["memories"]) == (found["tokens_added"]["total"] / 2, 1)
    assert [figures(user, days=days)["requests"] for days in (30, 90)] == [2, 3]
    assert [row["id"] for row in figures(user)["memories"]] == ["boat"]
    too_old = "SELECT 1 FROM counts WHERE period < ?", counts.period_of(datetime.now(UTC) - timedelta(399))
    eventually(lambda: not gateway.run(gateway.parts.database.run(*too_old)))


@pytest.mark.parametrize("zone", ["Asia/Kathmandu", "America/New_York", "Australia/Lord_Howe", "Pacific/Kiritimati"])
def test_days_are_cut_at_the_zones_midnight_all_year(user, zone):
    today = datetime.now(ZoneInfo(zone)).date()
    days = [today - timedelta(back) for back in range(2, 365)]
    for day in days:
        for moment in (time.min, time.max):
            count(user, datetime.combine(day, moment, ZoneInfo(zone)))
    user.load([memory("I keep bees.", created_at=datetime.combine(days[0], time.min, ZoneInfo(zone)).isoformat())])

    found = figures(user, days=366, timezone=zone)

    assert busy_days(found) == {str(day): 2 for day in days}
    assert next(day["date"] for day in found["daily"] if day["memories"]) == str(days[0])
    assert figures(user, days=366, timezone=zone.lower())["daily"] == found["daily"]
    assert "IANA" in user.admin("GET", "/analytics", timezone="Mars/Olympus").error


def test_a_paused_users_requests_count_as_off_and_not_as_theirs(gateway, user):
    user.load([memory("I keep bees.")])
    before, token = figures(gateway), user.admin("POST", "/links", {}).json["token"]
    gateway.request("PATCH", "/me/v1", {"paused": True}, {"Authorization": f"Bearer {token}"})
    user.say("Hello.")
    eventually(lambda: figures(gateway)["statuses"].get("off") == before["statuses"].get("off", 0) + 1)
    assert figures(user)["requests"] == 0


def test_percentiles_are_right_to_within_five_percent(user):
    for milliseconds in range(1, 201):
        count(user, datetime.now(UTC), counting.of_exchange(1, milliseconds, ()))
    assert figures(user)["latency_ms"] == pytest.approx({"p50": 101, "p95": 191}, rel=0.05)


def test_a_failed_write_loses_no_count_and_doubles_none(user, monkeypatch):
    add, failures = counts.add, [StoreError("the disk is full")]

    async def failing_once(*args):
        await add(*args)
        if failures:
            raise failures.pop()

    monkeypatch.setattr(counts, "add", failing_once)
    user.say("Hello.")
    eventually(lambda: not failures)
    assert figures(user)["requests"] == 1


@pytest.mark.parametrize(("change", "kept"), [("erase", 0), ("merge", 2)])
def test_counts_follow_their_user_also_from_a_request_under_way(gateway, user, change, kept):
    other, later = gateway.user(), gateway.user()
    other.say("Hello.")
    figures(other, 1)

    def meanwhile(wire):
        if change == "erase":
            other.admin("DELETE", "/users")
        else:
            user.admin("POST", "/users/merge", {"from": other.id})
        answer("Noted.")(wire)

    other.say("Hello again.", reply=meanwhile)
    later.say("And one more, which is counted later.")

    figures(later, 1)
    assert (figures(user)["requests"], figures(other)["requests"]) == (kept, 0)


def test_a_merge_adds_up_counts_and_keeps_two_memories_with_one_id_apart(gateway, user):
    other = gateway.user()
    for who, text, times in ((user, "My boat is called Wren.", 1), (other, "My boat is painted blue.", 2)):
        who.load([memory(text, id="1")])
        for _ in range(times):
            who.ask("Tell me about my boat.")
        figures(who, times)

    user.admin("POST", "/users/merge", {"from": other.id})

    shown = {row["text"]: row["shown"] for row in figures(user, 3)["memories"]}
    assert shown == {"My boat is called Wren.": 1, "My boat is painted blue.": 2}


def test_what_an_earlier_release_has_only_in_traces_is_counted_once(provider, tmp_path):
    shutil.copy(FORMATS / "4/memory.db", tmp_path)
    with closing(sqlite3.connect(tmp_path / "memory.db")) as old, old:
        old.execute("UPDATE traces SET created_at = ?", [int(datetime.now(UTC).timestamp() - 10 * 86400) * 10**6])
        [(app, requests, tokens)] = old.execute("SELECT app, COUNT(*), SUM(tokens) FROM traces GROUP BY app LIMIT 1")
    gateway = Gateway(provider, tmp_path, storage={"data_dir": tmp_path})
    gateway.data_dir = tmp_path
    try:
        found = figures(gateway.start().restart(), app=app)
    finally:
        gateway.stop()
    assert (found["requests"], found["tokens_added"]["total"]) == (requests, tokens)
    assert (found["feedback"], found["memory_feedback"]) == ({"up": 1, "down": 0}, {"up": 0, "down": 0})
