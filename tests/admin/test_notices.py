"""What the operator is told of, and what the requests say of it."""

import pytest

from gateway.domain.errors import StoreError
from gateway.mining.miner import LocalMiner
from gateway.storage import jobs
from gateway.upstream.mining_model import ModelError
from tests.support import cut_stream, eventually, failure, human


def notices(gateway):
    return {one["kind"]: one for one in gateway.admin("GET", "/notices").json["data"]}


@pytest.mark.each_database
def test_a_failing_provider_and_a_missing_user_are_told_of(start_gateway):
    gateway = start_gateway()
    user = gateway.user()
    user.say("Hello.")
    gateway.chat([human("Hello.")], failure(404), {"X-Memory": "off"}, "/v1/messages/count_tokens")
    eventually(lambda: gateway.admin("GET", "/analytics").json["requests"] == 2)
    assert notices(gateway) == {}

    user.say("One?", "b", failure(500))
    user.say("Two?", "c", cut_stream("Well"), stream=True)
    gateway.chat([human("Three?")], failure(429))
    eventually(lambda: "no-user" in notices(gateway))

    found = notices(gateway)
    assert [(one["level"], one["title"]) for one in found.values()] == [
        ("error", "The provider failed 3 of 4 requests"),
        ("warning", "1 request named no user"),
    ]
    assert all(f"1 with status {status}" in found["provider"]["cause"] for status in (429, 500, 502))
    assert [row["provider_status"] for row in user.admin("GET", "/requests").json["data"]] == [502, 500, 200]


def test_a_stopped_provider_and_a_lost_database_are_told_of(start_gateway, dead_url, monkeypatch):
    async def down(*_):
        raise StoreError("the disk is gone")

    gateway = start_gateway(upstream={"url": dead_url})
    gateway.user().say("Hello.")
    eventually(lambda: "1 with status 502" in notices(gateway).get("provider", {}).get("cause", ""))
    monkeypatch.setattr(jobs, "counts", down)
    assert notices(gateway)["database"]["cause"] == "the disk is gone"


@pytest.mark.each_database
def test_a_job_that_waits_for_its_next_attempt_is_told_of_and_can_be_run_at_once(user, monkeypatch):
    async def busy(*_):
        raise ModelError("the model is busy", 429, retry_after=3600)

    gateway = user.gateway
    with monkeypatch.context() as patched:
        patched.setattr(LocalMiner, "mine", busy)
        user.say("I keep bees.")
        assert eventually(lambda: notices(gateway).get("jobs"))["cause"] == "the model is busy"
    [job] = gateway.admin("GET", "/jobs", status="all").json["data"]
    assert (job["status"], gateway.admin("GET", "/jobs").json["data"]) == ("retrying", [])

    assert gateway.admin("POST", f"/jobs/{job['id']}/retry").status == 200

    assert ([row["text"] for row in user.memories()], "jobs" in notices(gateway)) == (["I keep bees."], False)
