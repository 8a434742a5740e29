import json

import pytest

from tests.support import days_ago, failure, memory, message, raw
from tests.support.apis import USAGE, Call, Talk, data_of

SEARCH = Call("memory_search", {"query": "my dog"})


@pytest.fixture
def talk(fronted):
    return Talk(
        fronted(second_pass={"rounds": 2}, upstream={"routes": [{"model": "small", "context_window": 2048}]}).user(),
        "chat",
    )


def offered(request):
    return [tool["function"]["name"] for tool in request.json.get("tools", ())]


def results(request):
    return [json.loads(said["content"]) for said in request.json["messages"] if said["role"] == "tool"]


@pytest.mark.each_database
def test_the_gateway_answers_its_own_tools_from_this_users_memory(talk, model):
    talk.user.gateway.user().load([memory("My dog Muki is a husky.")])
    talk.user.load([memory("My dog Pontu is a beagle."), message("I ran 5 km today.", created_at=days_ago(1))])
    model.will([SEARCH, Call("activity_statistics", {"days": 7, "activity": "run"})], "Pontu.")

    got = talk.say("Tell me something.").json

    found, counted = results(model.last)
    assert (found["memories"][0]["text"], "Muki" in json.dumps(found)) == ("My dog Pontu is a beagle.", False)
    assert "run" in json.dumps(counted)
    assert got["choices"][0]["message"] == {"role": "assistant", "content": "Pontu."}
    assert (got["usage"]["prompt_tokens"], got["usage"]["completion_tokens"]) == (2 * USAGE[0], 2 * USAGE[1])
    assert talk.user.stored()[-2:] == ["Tell me something.", "Pontu."]


def test_a_stream_holds_all_that_the_model_says_and_the_whole_usage(talk, model):
    model.will(["Looking.", SEARCH], "Pontu.")
    got = talk.post(talk.body("Hello", stream=True, stream_options={"include_usage": True}))
    chunks = data_of(got.body)
    assert "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks) == "Looking.\n\nPontu."
    assert [chunk["usage"]["total_tokens"] for chunk in chunks if chunk.get("usage")] == [2 * sum(USAGE)]
    assert (got.body.count(b"[DONE]"), got.body.endswith(b"data: [DONE]\n\n")) == (1, True)
    assert talk.user.stored() == ["Hello", "Looking.\n\nPontu."]


def test_the_rounds_are_limited(talk, model):
    model.will(*[SEARCH] * 5)
    [choice] = talk.say("Hello").json["choices"]
    assert [request.json.get("tool_choice") for request in model.requests] == [None, None, "none"]
    assert (choice["finish_reason"], "tool_calls" in choice["message"]) == ("stop", False)


def test_the_clients_own_calls_go_to_the_client(talk, model):
    talk.fields["tools"] = [talk.tool("weather")]
    model.will(SEARCH, [SEARCH, Call("weather", {"place": "Elva"})], "Take a coat.")

    talk.say("Will it rain?")
    talk.give_result("{}")

    assert model.requests[0].json["tools"][0] == talk.tool("weather")
    assert [call["function"]["name"] for call in talk.transcript[1]["tool_calls"]] == ["weather"]
    assert talk.user.branches() == [["Will it rain?", "weather()", "{}", "Take a coat."]]


@pytest.mark.parametrize(
    ("fields", "headers"),
    [
        ({"n": 2}, {}),
        ({"tool_choice": "none"}, {}),
        ({"tools": [{"type": "function", "function": {"name": "memory_search"}}]}, {}),
        ({}, {"X-Memory": "write-only"}),
        ({}, {"X-User-Id": None}),
    ],
)
def test_no_tools_are_offered_where_they_would_be_in_the_way(talk, model, fields, headers):
    assert talk.post(talk.body("Hello", **fields), headers).status == 200
    assert "activity_statistics" not in offered(model.last)


@pytest.mark.parametrize(
    "call",
    [
        Call("memory_search", {"query": 3}),
        Call("memory_search", []),
        Call("activity_statistics", {"days": -1}),
        Call("activity_statistics", {"days": True}),
    ],
)
def test_bad_arguments_are_the_models_to_put_right(talk, model, call):
    model.will(call)
    talk.say("Hello")
    assert [list(result) for result in results(model.last)] == [["error"]]


def test_an_error_in_a_later_round_is_the_reply(talk, model):
    model.will(SEARCH, failure(429))
    assert (talk.post(talk.body("Hello", stream=True)).status, talk.user.stored()) == (429, [])


def test_an_unreadable_reply_passes_through(talk, model):
    model.will(raw(b"not gzip", headers=[("Content-Encoding", "gzip")]))
    got = talk.post(talk.body("Hello"))
    assert (got.status, got.body) == (200, b"not gzip")


def test_tools_and_their_results_stay_inside_the_window(talk, model):
    talk.user.load([memory(f"My dog has learnt trick {number}: " + "sit and stay, " * 30) for number in range(8)])
    model.will(SEARCH)

    talk.say("Hello", model="small")
    assert [list(result) for result in results(model.last)] == [["error"]]

    talk.say("word " * 1400, model="small")
    assert offered(model.last) == []
