"""The second pass on each API, as the official SDKs see it."""

import gzip
import json
import threading

import anthropic
import openai
import pytest

from tests.support import PATIENCE, cut_stream, event, failure, human, memory, raw
from tests.support.apis import APIS, PATHS, USAGE, Call, Talk, data_of, events, named_event, whole
from tests.support.provider import DONE, EVENTS

SEARCH, WEATHER = Call("memory_search", {"query": "my dog"}), Call("weather", {"place": "Elva"})
each_api, each_way = pytest.mark.parametrize("api", APIS), pytest.mark.parametrize("stream", [False, True])


@pytest.fixture
def user(fronted):
    return fronted(second_pass={"rounds": 2}, upstream={"routes": [{"model": "small", "context_window": 2048}]}).user()


def through_sdk(talk, stream, text="Hello", **fields):
    """The reply as the SDK puts it together."""
    body, base = talk.body(text, **fields), f"{talk.user.gateway.url}/u/{talk.user.id}/v1"
    with (anthropic.Anthropic if talk.api == "messages" else openai.OpenAI)(
        base_url=base, api_key="k", max_retries=0
    ) as client:
        calls = client.chat.completions if talk.api == "chat" else getattr(client, talk.api)
        if not stream:
            return calls.create(**body).to_dict()
        with calls.stream(**body) as running:
            list(running)
            kind = {"chat": "completion", "responses": "response", "messages": "message"}[talk.api]
            return getattr(running, f"get_final_{kind}")().to_dict(warnings=False)


def gist(reply):
    """Its words, and its calls with their arguments."""
    if "choices" in reply:
        said = reply["choices"][0]["message"]
        calls = [call["function"] for call in said.get("tool_calls") or ()]
        assert said["role"] == "assistant"
        return (said["content"] or "").split(), [Call(call["name"], json.loads(call["arguments"])) for call in calls]
    items = reply.get("output") or reply.get("content", [])
    words = [part["text"] for item in items for part in item.get("content") or [item] if "text" in part]
    return words, [
        Call(one["name"], one.get("input") or json.loads(one["arguments"])) for one in items if "name" in one
    ]


def with_weather(user, api, **fields):
    talk = Talk(user, api, **fields)
    tool = talk.tool("weather")
    talk.fields["tools"] = [tool | {"function": tool["function"] | {"strict": True}} if api == "chat" else tool]
    return talk


@each_api
@each_way
def test_the_client_gets_one_reply(user, model, api, stream):
    user.load([memory("My dog Pontu is a beagle.")])
    model.will(["Looking.", SEARCH], SEARCH, "Pontu.")

    reply = through_sdk(Talk(user, api), stream)

    assert gist(reply) == (["Looking.", "Pontu."] if stream else ["Pontu."], [])
    assert reply["usage"]["completion_tokens" if api == "chat" else "output_tokens"] == 3 * USAGE[1]
    assert reply["usage"]["prompt_tokens" if api == "chat" else "input_tokens"] == 3 * USAGE[0]
    assert [got.body.count(b'{\\"memories\\": [{\\"text\\": \\"My dog Pontu') for got in model.requests] == [0, 1, 2]
    assert model.last.json["tool_choice"] in ("none", {"type": "none"})
    assert [text.split() for text in user.stored()] == [["Hello"], gist(reply)[0]]


@each_api
@each_way
def test_only_the_clients_calls_reach_it(user, model, api, stream):
    model.will(SEARCH, [SEARCH, WEATHER])
    assert gist(through_sdk(with_weather(user, api), stream)) == ([], [WEATHER])
    assert user.branches() == [["Hello", "weather()"]]


@each_api
@each_way
def test_a_model_that_will_not_stop_calling_ends_in_no_call(user, model, api, stream):
    model.will(*[SEARCH] * 5)
    reply = through_sdk(Talk(user, api), stream)
    assert (gist(reply), len(model.requests)) == (([], []), 3)
    assert reply.get("stop_reason") != "tool_use"
    assert [choice["finish_reason"] for choice in reply.get("choices", ())] in ([], ["stop"])


@each_api
def test_the_answer_arrives_before_the_provider_ends_it(user, model, api):
    arrived, chunks = threading.Event(), events(api, "Pontu.")

    def in_step(wire):
        wire.start()
        wire.send(b"".join(chunks[:-2]))
        if arrived.wait(PATIENCE):
            wire.send(b"".join(chunks[-2:]))
        wire.end()

    model.will(["Looking.", SEARCH], in_step)
    body, seen = Talk(user, api).body("Hello", stream=True), b""
    with user.gateway.connected(body, {"X-User-Id": user.id}, PATHS[api]) as connection:
        response = connection.getresponse()
        while b"Pontu." not in seen:
            seen += response.readline() or pytest.fail("the stream ended")
        arrived.set()
        seen += response.read()

    assert (b"memory_search" in seen, b"my dog" in seen) == (False, False)
    got = data_of(seen)
    kinds = [one.get("type") for one in got]
    if api == "chat":
        assert [one["choices"][0]["finish_reason"] for one in got] == [None, None, "stop"]
    elif api == "messages":
        assert [kinds.count(f"message_{part}") for part in ("start", "delta", "stop")] == [1, 1, 1]
        assert [one["index"] for one in got if "index" in one] == [0, 0, 0, 1, 1, 1]
    else:
        assert [kind for kind, one in zip(kinds, got, strict=True) if "response" in one] == [
            kinds[0],
            "response.completed",
        ]
        assert [one["sequence_number"] for one in got] == list(range(len(got)))
        assert [one["output_index"] for one in got if "item" in one] == [0, 0, 1, 1]


@each_api
def test_an_error_keeps_its_status_until_the_stream_has_begun(user, model, api):
    talk = Talk(user, api)
    model.will(SEARCH, failure(429))
    assert (talk.post(talk.body("Hello", stream=True)).status, user.stored()) == (429, [])

    for ending in (failure(429, "Slow down."), raw(named_event("error", error={"message": "Slow down."}))):
        model.will(["Looking.", SEARCH], ending)
        with pytest.raises((openai.APIError, anthropic.APIError), match="Slow down"):
            through_sdk(talk, stream=True)
    assert set(user.stored()) == {"Hello"}


def test_a_cut_in_a_later_round_is_a_cut(user, model):
    talk = Talk(user, "chat")
    model.will(SEARCH, cut_stream("Half a"))
    got = talk.post(talk.body("Hello", stream=True))
    assert (got.cut, b"Half a" in got.body, user.stored()) == (True, True, ["Hello"])


@each_api
def test_a_compressed_stream_is_read(user, model, api):
    model.will(raw(gzip.compress(b"".join(events(api, SEARCH))), headers=[*EVENTS, ("Content-Encoding", "gzip")]))
    assert gist(through_sdk(Talk(user, api), stream=True)) == (["Noted."], [])


def test_geminis_calls_stay_apart_and_keep_their_signature(user, model):
    def at_index_0(*calls):
        pieces = ({"name": call.name, "arguments": json.dumps(call.arguments)} for call in calls)
        deltas = ({"tool_calls": [{"index": 0, "id": "", "function": piece, **signed}]} for piece in pieces)
        return raw(
            *map(event, ({"reasoning_content": "H"}, {"reasoning_content": "m."}, *deltas)), event(finish="stop"), DONE
        )

    signed = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    model.will(at_index_0(SEARCH, SEARCH), at_index_0(WEATHER, SEARCH, WEATHER))

    assert gist(through_sdk(with_weather(user, "chat"), stream=True)) == ([], [WEATHER, WEATHER])

    said, *results = model.last.json["messages"][-3:]
    assert [call["extra_content"] for call in said["tool_calls"]] == [signed["extra_content"]] * 2
    assert (said["reasoning_content"], [result["role"] for result in results]) == ("Hm.", ["tool", "tool"])


def thought(signature):
    return {"type": "thinking", "thinking": "Hm.", "signature": signature}


@each_way
def test_signed_thinking_goes_only_where_all_before_it_is_the_same(user, model, stream):
    model.will(*([thought(mark), SEARCH] for mark in "abc"), [thought("d"), "Pontu."])

    reply = through_sdk(with_weather(user, "messages"), stream)

    assert [block.get("signature") or block["text"] for block in reply["content"]] == ["a", "Pontu."]
    assert [said["content"][0] for said in model.last.json["messages"][1::2]] == [thought(mark) for mark in "abc"]
    assert all(got.json["tools"] == model.last.json["tools"] for got in model.requests)
    assert [got.json.get("tool_choice") for got in model.requests] == [None, None, None, {"type": "none"}]


def reasoning(id):
    return {"type": "reasoning", "id": id, "summary": []}


@each_way
@pytest.mark.parametrize("store", [True, False])
def test_reasoning_goes_with_the_item_that_follows_it(user, model, stream, store):
    aside = whole("responses", "Looking.")["output"][0] | {"phase": "commentary"}
    model.will([reasoning("rs_1"), aside, SEARCH], [reasoning("rs_2"), "Pontu."])
    reply = through_sdk(Talk(user, "responses"), stream, store=store)
    assert ([item["id"] for item in reply["output"][:-1]], gist(reply)) == (["rs_2"], (["Pontu."], []))
    assert (reasoning("rs_1") in model.last.json["input"], "id" in model.last.json["input"][-2]) == (store, store)


@each_way
@pytest.mark.parametrize("first", [SEARCH, ["Looking.", SEARCH]])
def test_a_stored_response_is_continued_from_the_last_round_with_no_call_left_open(user, model, stream, first):
    def last_round(wire):
        sent.update(whole("responses", [SEARCH, WEATHER]), tools=wire.received.json["tools"])
        opened = named_event("response.created", response=sent | {"output": []})
        if stream:
            raw(opened, named_event("response.completed", response=sent))(wire)
        else:
            wire.respond(200, json.dumps(sent).encode())

    talk, sent = with_weather(user, "responses"), {}
    model.will(first, last_round)
    reply = through_sdk(talk, stream)
    assert "memory_search" not in json.dumps(reply)

    result = {"type": "function_call_output", "call_id": reply["output"][-1]["call_id"], "output": "Showers."}
    through_sdk(talk, stream, input=[result], previous_response_id=reply["id"])

    assert model.last.json["previous_response_id"] == sent["id"]
    assert [item["call_id"] for item in model.last.json["input"]] == [item["call_id"] for item in sent["output"]]
    assert [branch[-2:] for branch in user.branches()] == [["Showers.", "Noted."]]


@pytest.mark.parametrize(
    ("api", "fields", "suffix"),
    [
        ("messages", {"tool_choice": {"type": "any"}}, ""),
        ("messages", {"tools": [{"name": "memory_search"}]}, ""),
        ("messages", {}, "/count_tokens"),
        ("responses", {"tool_choice": "required"}, ""),
        ("responses", {"conversation": "conv_1"}, ""),
        ("responses", {"background": True}, ""),
        ("responses", {"input": [{"type": "additional_tools", "tools": [{"name": "memory_search"}]}, human("Hi")]}, ""),
    ],
)
def test_no_tools_are_offered_where_they_would_be_in_the_way(user, model, api, fields, suffix):
    talk = Talk(user, api)
    assert talk.post(talk.body("Hello", **fields), suffix=suffix).status == 200
    assert b"activity_statistics" not in model.last.body
