"""When the model is called, by which route, with whose key, and at what cost."""

import json

import pytest

from tests.mining.reading import after, texts
from tests.mining.review.conftest import AT_ONCE
from tests.mining.review.scripted import Raw, given, note, replying, reviewed
from tests.support import eventually, failure
from tests.support.gateways import run_cli

ASKED = "How often should I descale my Gaggia Classic?"
GAGGIA = reviewed(note("my Gaggia Classic", "I have a Gaggia Classic."))
SAID = [{"role": "user", "content": ASKED}]
RECORD = {"type": "message", "conversation": "c", "role": "user", "content": ASKED}
KEY = "caller-key-0f3a9c77e1d24b"


def said_in(call):
    return [turn["user"] for turn in given(call.json)["chat"]]


@pytest.mark.parametrize(
    ("path", "body", "header", "form"),
    [
        ("/v1/chat/completions", {"messages": SAID}, "Authorization", ("response_format", "json_schema")),
        ("/v1/responses", {"input": SAID}, "Authorization", ("text", "format")),
        ("/v1/messages", {"messages": SAID, "max_tokens": 9}, "X-Api-Key", ("output_config", "format")),
    ],
    ids=["chat", "responses", "messages"],
)
def test_the_turns_own_route_model_and_key_review_it(user, model, path, body, header, form):
    model.play(GAGGIA)
    headers = {"X-User-Id": user.id, header: KEY, "Idempotency-Key": "once"}
    assert user.gateway.request("POST", path, {"model": "theirs", **body}, headers).status == 200
    assert texts(user) == ["I have a Gaggia Classic."]
    [call] = model.calls
    assert (call.path, call.json["model"], call.headers[header]) == (path, "theirs", KEY)
    assert (call.headers["Idempotency-Key"], call.headers["X-User-Id"]) == (None, None)
    schema = call.json[form[0]][form[1]]["schema"]
    assert (schema["required"], schema["additionalProperties"]) == (list(schema["properties"]), False)
    assert user.admin("GET", "/analytics").json["mining"]["tokens"] == 750


def test_a_callers_key_is_in_no_file_and_no_log(start_process, model):
    gateway = start_process("--mine-with", "cheap", mining={"quiet_seconds": 0}, log={"level": "debug"})
    model.play(Raw(failure(503, f"Bad key {KEY}")), GAGGIA, Raw(failure(401, f"Bad key {KEY}")))
    user = gateway.user()
    for chat, text in enumerate((ASKED, "I keep bees.")):
        user.say(text, chat=str(chat), headers={"Authorization": f"Bearer {KEY}"})
        gateway.settle()
    assert [(call.json["model"], call.headers["Authorization"]) for call in model.calls] == [
        ("cheap", f"Bearer {KEY}")
    ] * 3
    assert KEY not in json.dumps([gateway.health(), user.export()])
    assert gateway.files_holding(KEY) == []
    gateway.stop()
    assert gateway.files_holding(KEY) == []


def test_a_key_is_let_go_once_its_turn_is_reviewed(user, model):
    after(user, ASKED)
    eventually(lambda: not user.gateway.parts.worker._lines._held)


@pytest.mark.each_database
def test_a_stretch_is_one_call_and_a_key_serves_only_its_own_turns(start_gateway, model):
    user = start_gateway(mining={"model": "upstream", "quiet_seconds": 3600}).user()
    facts = [f"I own {count} goats." for count in range(2, 14)]
    for number, fact in enumerate(facts):
        eventually(lambda: user.admin("GET", "/status").json["pending_jobs"] == number)  # noqa: B023
        assert model.calls == []
        user.say(fact, headers={"Authorization": f"Bearer key-{number // 8}"})
    user.gateway.settle()
    assert [(call.headers["Authorization"], said_in(call)) for call in model.calls] == [
        ("Bearer key-0", facts[:8]),
        ("Bearer key-1", facts[8:]),
    ]


def test_the_local_result_is_there_at_once_and_stands_once_the_key_is_gone(start_gateway, model):
    gateway = start_gateway(mining={"model": "upstream", "quiet_seconds": 3})
    user = gateway.user()
    user.say(ASKED)
    assert eventually(lambda: user.admin("GET", "/memories").json["data"])[0]["text"] == ASKED
    gateway.restart()
    assert (texts(user), model.calls) == ([ASKED], [])


def test_plain_tasks_cost_no_call(user, model):
    after(user, "What is the capital of Peru?", "Write a haiku about rain.", "Explain how a B-tree works.")
    assert model.calls == []


def test_a_reasoning_models_refusals_are_learnt(start_gateway, model):
    def reasoning(wire):
        refused = wire.received.json.keys() & {"temperature", "max_tokens"}
        (failure(400, "Use 'max_completion_tokens' instead.") if refused else replying(GAGGIA))(wire)

    user = start_gateway(mining=AT_ONCE).user()
    model.play(Raw(reasoning))
    assert after(user, ASKED) == ["I have a Gaggia Classic."]
    after(user.gateway.user(), ASKED)
    assert ["max_completion_tokens" in call.json for call in model.calls] == [False, True, True]


def test_a_server_with_no_schemas_is_asked_without_and_a_thinker_gets_room(start_gateway, model):
    def thinker(wire):
        body = wire.received.json
        text = GAGGIA if body.get("max_tokens", 0) > 4000 else "<think>Let me see"
        (failure(400) if "response_format" in body else replying(text))(wire)

    model.play(Raw(thinker))
    assert after(start_gateway(mining=AT_ONCE).user(), ASKED) == ["I have a Gaggia Classic."]


def test_an_answer_that_thinking_left_no_room_for_is_asked_again(start_gateway, model):
    cut = {"message": {"role": "assistant", "content": '{"notes": [{"quo'}, "finish_reason": "length"}
    model.play(Raw(lambda wire: wire.respond(200, json.dumps({"choices": [cut]}).encode())), GAGGIA)
    assert after(start_gateway(mining=AT_ONCE).user(), ASKED) == ["I have a Gaggia Classic."]
    assert [("temperature" in call.json, call.json["max_tokens"]) for call in model.calls] == [
        (True, 1500),
        (False, 8000),
    ]


def test_what_is_never_to_be_stored_is_not_sent(start_gateway, model):
    after(start_gateway(mining=AT_ONCE, privacy={"sensitive": "never"}).user(), "I keep bees. I have type 2 diabetes.")
    assert [said_in(call) for call in model.calls] == [["I keep bees."]]


def test_health_says_when_an_import_has_no_model_to_go_to(start_gateway, model):
    user = start_gateway(mining=AT_ONCE | {"imports": True}).user()
    user.load([RECORD])
    assert "an import has no caller" in user.gateway.health()["faults"]["mining model"]
    assert (texts(user), model.calls) == ([ASKED], [])


def test_a_429_pauses_every_call_on_that_key(start_gateway, model):
    gateway = start_gateway(mining=AT_ONCE)
    model.play(Raw(failure(429, headers=[("Retry-After", "600")])), GAGGIA)
    first, second, third = gateway.user(), gateway.user(), gateway.user()
    first.say(ASKED)
    eventually(lambda: "429" in str(gateway.health()))
    second.say(ASKED)
    third.say(ASKED, headers={"Authorization": "Bearer another"})
    eventually(lambda: third.admin("GET", "/edits").json["data"])
    assert [call.headers["Authorization"] for call in model.calls] == [None, "Bearer another"]


@pytest.mark.each_database
@pytest.mark.parametrize(("cap", "others"), [("daily_tokens", 0), ("daily_tokens_per_user", 1)])
def test_the_days_tokens_are_counted_and_capped(start_gateway, model, cap, others):
    gateway = start_gateway(mining=AT_ONCE | {cap: 1600})
    user = gateway.user()
    for chat, text in enumerate(("I keep bees.", "I play the oboe.")):
        user.say(text, chat=str(chat))
        gateway.settle()
    assert f"mining.{cap} is used up" in gateway.health()["faults"]["mining model"]
    after(gateway.user(), ASKED)
    assert (len(model.calls), len(texts(user))) == (1 + others, 2)
    [day] = user.admin("GET", "/analytics").json["mining"]["daily"]
    assert (day["user"], day["calls"], day["tokens"]) == (user.id, 1, 750)
    metrics = gateway.request("GET", "/metrics", headers={"Authorization": f"Bearer {gateway.admin_key}"}).body
    assert f"memory_gateway_mining_tokens_total {750.0 * (1 + others)}".encode() in metrics


@pytest.mark.parametrize("imports", [False, True])
def test_a_model_of_its_own_reviews_imports_only_if_told_to(start_gateway, model, imports):
    user = start_gateway(mining={"model": "openai/scripted", "api_base": model.url, "imports": imports}).user()
    model.play(GAGGIA)
    user.load([RECORD])
    assert texts(user) == ["I have a Gaggia Classic." if imports else ASKED]


def test_import_and_remine_say_first_what_they_would_cost(model, tmp_path):
    file, config = tmp_path / "chats.jsonl", tmp_path / "config.yaml"
    file.write_text(json.dumps(RECORD))
    mining = {"model": "upstream/cheap", "imports": True}
    config.write_text(json.dumps({"mining": mining, "upstream": {"url": model.url}}))
    flags = ("--user", "ana", "--data-dir", tmp_path / "data", "--config", config)
    for command in (("import", file), ("remine",)):
        assert run_cli(*command, *flags).stdout.startswith("Having cheap review this takes up to about 1,341 tokens")
    assert len(model.calls) == 2


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (
            reviewed(note("I moved to Bergen", "I live in Bergen.")),
            "ok    mining model: scripted took 750 tokens, and noted 'I live in Bergen.'",
        ),
        ("Hello!", "FAIL  mining model: scripted did not answer with the JSON that was asked for, but with 'Hello!'"),
        (Raw(failure(404, "No such model.")), "No such model."),
    ],
    ids=["good", "chatty", "refused"],
)
def test_check_makes_one_call_and_says_what_came_back(model, tmp_path, answer, told):
    model.play(answer)
    assert told in run_cli("check", "--upstream", model.url, "--data-dir", tmp_path, "--mine-with", "upstream").stdout
    assert len(model.calls) == 1
