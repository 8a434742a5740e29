import json
import re

import pytest

from gateway.admin import requests
from gateway.mining.miner import LocalMiner
from gateway.worker import jobs
from tests.support import days_ago, eventually, failure, human, instruction, memory, raw
from tests.support.apis import APIS, Talk, events


def trace_of(user, exchange):
    """A trace is queued just after the reply has gone out."""
    user.gateway.settle()
    path = f"/requests/{exchange.headers['x-memory-request-id']}"
    return eventually(lambda: (response := user.admin("GET", path)).status == 200 and response.json)


@pytest.mark.each_database
def test_a_trace_says_who_asked_what_was_shown_and_why_and_what_was_mined(user):
    user.load(
        [memory("My boat is called Wren.", id="boat"), memory("My old boat was Gull.", id="old", status="superseded")]
    )
    got = user.say("I keep bees. What is my boat called?", headers={"X-Agent-Id": "Juno"})

    trace = trace_of(user, got)

    verdicts = {one["id"]: (one["text"], one["reason"], one["shown"]) for one in trace["memories"]}
    assert verdicts == {
        "boat": ("My boat is called Wren.", "on topic", True),
        "old": ("My old boat was Gull.", "superseded", False),
    }
    assert {"confidence", "recency", "usage", "category", "source", "relevance"} <= set(trace["memories"][0]["parts"])
    assert (trace["identified"]["named_by"], trace["identified"]["agent"], trace["added"]) == (
        "X-User-Id",
        "Juno",
        got.added,
    )
    assert {"identify", "recall", "rewrite", "upstream", "record"} <= set(trace["timings"])
    assert [one["text"] for one in trace["mined"]["memories"]] == ["I keep bees."]


@pytest.mark.each_database
def test_requests_are_listed_newest_first_in_pages(user):
    ids = [trace_of(user, user.say(text))["id"] for text in ("One?", "Two?", "Three?")]
    first = user.admin("GET", "/requests", limit=2).json
    rest = user.admin("GET", "/requests", after=ids[1]).json
    assert ([row["query"] for row in first["data"]], first["has_more"]) == (["Three?", "Two?"], True)
    assert [row["id"] for row in rest["data"]] == ids[:1]
    assert user.gateway.user().admin("GET", f"/requests/{ids[0]}").status == 404


def test_a_read_only_requests_trace_holds_none_of_its_words(user):
    assert "marzipan" not in str(trace_of(user, user.ask("Is marzipan vegan?")))


@pytest.mark.each_database
def test_erasing_a_memory_or_a_user_erases_the_text_in_traces(user):
    user.load([memory("My therapist is Dr Quince.", id="m")])
    got = user.say("Who is my therapist?")
    assert "Quince" in str(trace_of(user, got))

    user.admin("DELETE", "/memories/m", erase="true")
    assert "Quince" not in str(trace_of(user, got))
    user.admin("DELETE", "/users")
    assert user.admin("GET", "/requests").json["data"] == []


@pytest.mark.each_database
def test_only_the_newest_traces_are_kept(start_gateway):
    gateway = start_gateway(traces={"count": 2})
    user = gateway.user()
    for text in ("One?", "Two?", "Three?"):
        user.say(text)
    gateway.restart()
    eventually(lambda: [row["query"] for row in user.admin("GET", "/requests").json["data"]] == ["Three?", "Two?"])


@pytest.mark.each_database
def test_feedback_moves_a_memorys_rank_and_a_second_vote_replaces_the_first(user):
    user.load(
        [
            memory("I drink oolong tea.", id="oolong", confidence=0.8),
            memory("I drink mint tea.", id="mint", confidence=0.8),
        ]
    )
    path = f"/requests/{trace_of(user, user.say('Which tea do I drink?'))['id']}/feedback"

    def order():
        return re.findall("oolong|mint", user.ask("Which tea do I drink?").section("USER CONTEXT"))

    first, second = order()
    for _ in range(3):
        user.admin("POST", path, {"rating": "down", "memory": first})
    user.admin("POST", path, {"rating": "up", "memory": second})

    assert order() == [second, first]
    assert {row["id"]: row["confidence"] for row in user.memories()} == {first: 0.56, second: 0.86}
    assert user.admin("POST", path, {"rating": "up", "memory": "none"}).status == 404


@pytest.mark.each_database
def test_feedback_on_a_reply_goes_to_what_it_drew_on_and_shows_in_the_analytics(user):
    user.load(
        [memory("My boat is called Wren.", id="boat"), memory("My boat is blue.", id="paint"), instruction("Be brief.")]
    )
    trace = trace_of(user, user.say("What is my boat called?", reply="She is called Wren."))

    assert user.admin("POST", f"/requests/{trace['id']}/feedback", {"rating": "up"}).json["memories"] == ["boat"]

    figures = user.admin("GET", "/analytics", days=2).json
    assert (figures["requests"], figures["feedback"], figures["tokens_added"]["total"]) == (
        1,
        {"up": 1, "down": 0},
        trace["tokens"],
    )
    assert {row["id"]: row["effectiveness"] for row in figures["memories"]} == {"boat": 1, "paint": 0}
    assert [(row["shown"], row["up"]) for row in figures["instructions"]] == [(1, 1)]
    assert [(day["requests"], day["memories"]) for day in figures["daily"]] == [(0, 0), (1, 2)]
    assert user.gateway.admin("GET", "/analytics").json["requests"] >= 1


def test_metrics_need_the_key_and_name_no_user(user):
    trace_of(user, user.say("Hello"))
    gateway = user.gateway
    text = gateway.request("GET", "/metrics", headers={"Authorization": f"Bearer {gateway.admin_key}"}).body.decode()
    assert re.search(r'^memory_gateway_requests_total\{status="injected"\} [1-9]', text, re.MULTILINE)
    assert (user.id in text, gateway.request("GET", "/metrics").status) == (False, 401)


@pytest.mark.each_database
def test_a_failed_job_is_listed_and_can_be_tried_again(start_gateway, monkeypatch):
    async def broken(*_):
        raise RuntimeError("no miner")

    gateway = start_gateway()
    user = gateway.user()
    with monkeypatch.context() as patched:
        patched.setattr(LocalMiner, "mine", broken)
        patched.setattr(jobs, "_ATTEMPTS", 1)
        user.say("I keep bees.")
        gateway.settle()
    failed = gateway.admin("GET", "/jobs").json["data"]
    assert [(job["user"], job["error"]) for job in failed] == [(user.id, "RuntimeError: no miner")] * 2

    assert [gateway.admin("POST", f"/jobs/{id}/retry").status for id in (failed[0]["id"], "999")] == [200, 404]
    assert [row["text"] for row in user.memories()] == ["I keep bees."]


def test_every_operation_in_the_openapi_document_is_served(gateway, user):
    paths = gateway.admin("GET", "/openapi.json").json["paths"]
    assert "confidence" in str(paths["/memories"]["post"]["requestBody"])
    for path, operations in paths.items():
        for method in operations:
            response = user.admin(method.upper(), path.replace("{id}", "unknown"))
            assert response.status in (200, 400, 404), (method, path, response.body)
            assert b"No such admin route" not in response.body


@pytest.mark.each_database
def test_requests_are_filtered_by_status_and_words_across_pages(user, monkeypatch):
    monkeypatch.setattr(requests, "_SCANNED", 2)
    for text in ("Is the CAFÉ open?", "One?", "Two?", "Three?", "Which cafe is open late?"):
        user.say(text)
    user.say("Four?", headers={"X-Memory": "write-only"})
    failed = trace_of(user, user.say("Five?", reply=failure(429)))

    def listed(field="query", **query):
        return [row[field] for row in user.admin("GET", "/requests", **query).json["data"]]

    assert listed(q="open café") == ["Which cafe is open late?", "Is the CAFÉ open?"]
    assert listed(q="cafe", after=listed("id", q="cafe", limit=1)[0]) == ["Is the CAFÉ open?"]
    assert (listed(status="skipped"), listed("id", status="failed")) == (["Four?"], [failed["id"]])
    assert "must be one of" in user.admin("GET", "/requests", status="odd").error


@pytest.mark.each_database
@pytest.mark.parametrize("memory_first", [True, False])
def test_a_vote_on_a_memory_and_one_on_the_reply_both_stand(user, memory_first):
    user.load([memory(f"I drink {kind} tea.", id=kind, confidence=0.8) for kind in ("oolong", "mint")])
    exchange = user.say("Which tea do I drink?")
    path = f"/requests/{trace_of(user, exchange)['id']}/feedback"
    votes = [{"rating": "down", "memory": "mint"}, {"rating": "down"}, {"rating": "up"}]

    for vote in votes if memory_first else [*votes[1:], votes[0]]:
        user.admin("POST", path, vote)

    trace, figures = trace_of(user, exchange), user.admin("GET", "/analytics").json
    assert (trace["rating"], trace["memory_ratings"]) == ("up", {"mint": "down"})
    assert {row["id"]: row["confidence"] for row in user.memories()} == {"mint": 0.56, "oolong": 0.83}
    assert (figures["feedback"], figures["memory_feedback"]) == ({"up": 1, "down": 0}, {"up": 0, "down": 1})
    assert {row["id"]: (row["up"], row["down"]) for row in figures["memories"]} == {"mint": (0, 1), "oolong": (1, 0)}


@pytest.mark.each_database
def test_a_trace_says_what_was_carried_over_and_whether_a_search_ran(user):
    user.load([memory("My boat is called Wren.", id="boat")])
    long = "Be helpful. " * 500
    first = trace_of(user, user.say("What is my boat called?", prompt=long))
    second = user.say("And what is the name of my boat, again?", prompt=long)
    later = trace_of(user, second)
    again = trace_of(user, user.say("And what is the name of my boat, again?", prompt=long, again=True))
    unread = trace_of(user, user.say("Hello.", "b", headers={"X-Memory": "write-only"}))

    assert [one["search"] for one in (first, later, again, unread)] == ["ran", "ran", "repeated", "write-only"]
    assert [(one["id"], one["shown"], one["carried"]) for one in later["memories"]] == [("boat", True, True)]
    assert [(one["id"], one["carried"]) for one in again["also_shown"]] == [("boat", True)]
    assert first["carried"] is None
    assert f"{later['carried']['text']}\n{later['added']}" == second.added
    assert again["carried"] == later["carried"]
    assert user.admin("POST", f"/requests/{later['id']}/feedback", {"rating": "up"}).json["memories"] == ["boat"]
    user.admin("DELETE", "/memories/boat", erase="true")
    assert "Wren" not in str(trace_of(user, second))


@pytest.mark.parametrize("api", APIS)
def test_each_api_is_traced(user, api):
    user.load([memory("My boat is called Wren.")])
    talk, traces = Talk(user, api), []
    for script in (raw(*events(api, "She is called Wren.")), failure(529)):
        ticket = user.gateway.provider.expect(script)
        traces.append(trace_of(user, talk.post(talk.body("What is my boat called?", stream=True), ticket.headers)))
        assert json.dumps(traces[-1]["added"])[1:-1] in json.dumps(ticket.received.json)
    assert [(one["api"], one["provider_status"], one["query"]) for one in traces] == [
        (api, 200, "What is my boat called?"),
        (api, 529, None),
    ]
    assert [one["text"] for one in traces[0]["memories"] if one["shown"]] == ["My boat is called Wren."]


def test_a_preview_with_other_weights_is_what_a_request_gets_once_they_are_set(start_gateway):
    gateway = start_gateway()
    user, ranking = gateway.user(), {"relevance": 0.2, "weights": {"recency": 1, "confidence": 0.05}}
    teas = enumerate(("green", "black", "mint", "oolong", "jasmine", "rooibos", "white"))
    user.load(
        [memory(f"I drink {tea} tea.", confidence=0.4 + at / 10, created_at=days_ago(40 * at)) for at, tea in teas]
        + [memory("I drink iced tea at work.", scope="büro"), memory("Ship in May.", category="priority")]
    )
    asked = [(text, how) for text in ("Which tea do I drink?", "Plan my week.") for how in ("semantic", "agent", "")]

    def previews(**changes):
        for text, mode in asked:
            body = {"model": "scripted", "messages": [human(text)], **changes}
            trace = user.admin("POST", "/preview", body, mode=mode, scope="büro").json["trace"]
            yield [one["text"] for one in trace["memories"] if one["shown"]]

    before, tuned = list(previews()), list(previews(ranking=ranking))
    gateway.restart(ranking=ranking)

    real = [user.ask(text, {"X-Memory-Mode": mode, "X-Memory-Scope": "büro".encode()}) for text, mode in asked]
    assert [re.findall(r"^- (.*) \(", one.section("USER CONTEXT"), re.MULTILINE) for one in real] == tuned != before
    assert "I drink iced tea at work." in tuned[0]
    assert "ranking" in user.admin("POST", "/preview", {"messages": [], "ranking": 3}).error


def test_a_preview_takes_the_project_and_agent_that_a_trace_names(user):
    where = {"X-Memory-Project": "Shop", "X-Agent-Id": "Juno"}
    user.say("We decided to use pnpm in this repository.", headers=where)
    real = trace_of(user, user.ask("How do I install the packages?", where))
    body = {"model": "scripted", "messages": [human("How do I install the packages?")]}

    def preview(*names):
        return user.admin("POST", "/preview", body, **{name: real["identified"][name] for name in names}).json["trace"]

    def shown(trace):
        return [one["text"] for one in trace["memories"] + trace["also_shown"] if one.get("shown", True)]

    assert shown(preview("project", "agent")) == shown(real) == ["We decided to use pnpm in this repository."]
    assert (preview("agent")["identified"]["agent"], shown(preview("agent"))) == ("Juno", [])
