"""What holds for all three APIs, and for the histories that a Responses provider keeps."""

import gzip
import json
import zlib

import pytest
import zstandard

from gateway.dialects.bodies import MAX_BODY
from tests.support import assistant, human, memory, raw
from tests.support.apis import APIS, PATHS, Call, Talk, events, named_event

each_api = pytest.mark.parametrize("api", APIS)
PACKERS = {"gzip": gzip.compress, "zstd": zstandard.compress, "deflate": zlib.compress}


def error_of(got, api):
    if api != "messages":
        return got.error
    assert (got.json["type"], got.json["error"].keys()) == ("error", {"type", "message"})
    return got.json["error"]["message"]


def test_one_memory_serves_all_three(customer, model):
    Talk(customer, "messages").say("I'm allergic to hazelnuts.")
    customer.gateway.settle()
    for api in APIS:
        Talk(customer, api).say(f"Suggest a cake for the {api} team.")
        assert b"hazelnuts" in model.last.body


@each_api
@pytest.mark.parametrize("encoding", PACKERS)
def test_a_compressed_body_goes_on_plain_once_it_is_added_to(customer, model, api, encoding):
    talk = Talk(customer, api)
    packed = PACKERS[encoding](json.dumps(talk.body("Hello")).encode())

    assert talk.post(packed, {"Content-Encoding": encoding}).status == 200
    assert (model.last.headers["Content-Encoding"], b"<memory>" in model.last.body) == (None, True)
    assert customer.stored() == ["Hello", "Noted."]

    model.will(raw(b"{}"))
    talk.post(packed, {"Content-Encoding": encoding, "X-Memory": "off"})
    assert (model.last.headers["Content-Encoding"], model.last.body) == (encoding, packed)


@pytest.mark.parametrize(("encoding", "api"), list(zip(PACKERS, APIS, strict=True)))
def test_a_bad_compressed_body_is_refused(customer, model, encoding, api):
    talk, pack = Talk(customer, api), PACKERS[encoding]
    good = pack(json.dumps(talk.body("Hello")).encode())
    tried = [(pack(bytes(MAX_BODY + 1)), encoding), (good[:20], encoding), (b"{}", encoding), (good, "br")]

    refusals = [talk.post(body, {"Content-Encoding": name}) for body, name in tried]

    assert [got.status for got in refusals] == [413, 400, 400, 415]
    assert all(error_of(got, api) for got in refusals)
    assert model.requests == []


@each_api
def test_a_websocket_is_told_to_use_http(customer, api):
    got = customer.gateway.request("GET", PATHS[api], headers={"Upgrade": "websocket", "Connection": "Upgrade"})
    assert (got.status, "POST" in error_of(got, api)) == (426, True)


@each_api
def test_a_stream_split_at_every_byte_among_comments_is_read(customer, model, api):
    stream = b": keep-alive\n\n".join(events(api, "Tere õhtust 🌙")).replace(b"\n", b"\r\n")
    model.will(raw(*(stream[at : at + 1] for at in range(len(stream)))))
    talk = Talk(customer, api)
    assert talk.post(talk.body("Hello", stream=True)).body == stream
    assert customer.stored() == ["Hello", "Tere õhtust 🌙"]


@each_api
def test_an_event_of_two_megabytes_passes(customer, model, api):
    stream = [named_event("picture", data="A" * 2**21), *events(api, "Drawn.")]
    model.will(raw(*stream))
    talk = Talk(customer, api)
    assert talk.post(talk.body("Draw", stream=True)).body == b"".join(stream)
    assert customer.stored() == ["Draw", "Drawn."]


@each_api
@pytest.mark.parametrize("last", [[], [named_event("error", error={"message": "Overloaded"})]])
def test_half_an_answer_is_not_stored(customer, model, api, last):
    model.will(raw(*events(api, "Half of an")[:-2], *last))
    talk = Talk(customer, api)
    talk.post(talk.body("Hello", stream=True))
    assert customer.stored() == ["Hello"]


def test_string_input_gains_a_developer_item(customer, model):
    talk = Talk(customer, "responses")
    talk.post(talk.body(input="Hello"))
    developer, said = model.last.json["input"]
    assert (developer["role"], said, "instructions" in model.last.json) == ("developer", human("Hello"), False)
    assert customer.stored() == ["Hello", "Noted."]


@pytest.mark.parametrize(
    ("api", "fields"),
    [
        ("responses", {"prompt_cache_options": {"prewarm": True}}),
        ("responses", {"generate": False}),
        ("messages", {"max_tokens": 0}),
    ],
)
def test_a_prewarm_is_no_turn(customer, model, api, fields):
    customer.load([memory("I cannot eat sesame.", category="constraint")])
    talk, before = Talk(customer, api, "Be brief. " * 450), customer.export()
    model.will([])

    assert talk.post(talk.body("I live in Tartu.", **fields)).status == 200
    assert (b"sesame" in model.last.body, customer.export()) == (True, before)

    talk.say("I live in Tartu.")
    assert (b"Current turn: 1" in model.last.body, customer.branches()) == (True, [["I live in Tartu.", "Noted."]])


@pytest.mark.parametrize(("api", "suffix"), [("messages", "/count_tokens"), ("responses", "/input_tokens")])
def test_counting_sees_the_additions_and_stores_nothing(customer, model, api, suffix):
    talk = Talk(customer, api, "Be brief. " * 450)
    customer.load([memory("I cannot eat sesame.", category="constraint")])
    talk.say("Hello")
    key = "messages" if api == "messages" else "input"
    before = model.last.json[key]

    assert talk.post(talk.body("And then?"), suffix=suffix).status == 200

    assert (model.last.path, model.last.json[key][: len(before)]) == (PATHS[api] + suffix, before)
    assert (b"sesame" in model.last.body, b"Current turn: 2" in model.last.body) == (True, True)
    assert customer.stored() == ["Hello", "Noted."]


def test_signed_thinking_and_all_before_it_go_back_unchanged(customer, model):
    talk = Talk(customer, "messages", "Be brief.", thinking={"type": "enabled", "budget_tokens": 1024})
    talk.say("Hello")
    first = model.last.json
    talk.transcript[-1]["content"].insert(0, {"type": "thinking", "thinking": "A greeting.", "signature": "c2ln"})
    talk.say("And then?")
    assert model.last.json["system"] == first["system"]
    assert model.last.json["messages"][:2] == [*first["messages"], talk.transcript[1]]


@pytest.mark.parametrize("api", ["chat", "messages"])
def test_a_cache_marker_that_moves_leaves_the_same_parts_behind(customer, model, api):
    def marked(text):
        return human([{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}])

    def parts_of_the_first():
        first = next(said for said in model.last.json["messages"] if said["role"] == "user")
        return [part["text"] for part in first["content"]]

    talk = Talk(customer, api)
    talk.post(talk.body(messages=[marked("Hello")]))
    before = parts_of_the_first()
    talk.post(talk.body(messages=[human("Hello"), assistant("Noted."), marked("And then?")]))
    assert (parts_of_the_first(), len(before)) == (before, 2)


class Kept:
    """A client that leaves the history to the provider."""

    def __init__(self, user, by):
        self.talk, self.by = Talk(user, "responses"), by
        self.link = {} if by == "previous_response_id" else {"conversation": {"id": "conv_1"}}

    def send(self, input):
        got = self.talk.post(self.talk.body(input=input, **self.link))
        assert (got.status, got.headers["X-Memory-Status"]) == (200, "injected")
        if self.by == "previous_response_id":
            self.link = {self.by: got.json["id"]}
        return got


each_link = pytest.mark.parametrize("by", ["previous_response_id", "conversation"])
RESULT = [{"type": "function_call_output", "call_id": "call_1", "output": "Showers."}]


@each_link
@pytest.mark.each_database
def test_a_kept_history_is_one_conversation_and_is_told_nothing_twice(customer, model, by):
    customer.load([memory("I cannot eat sesame.", category="constraint"), memory("My dog Pontu is a beagle.")])
    kept = Kept(customer, by)
    model.will("Hi.", Call("weather", {}), Call("clock", {}), "Take a coat.", "Pontu.")

    for input in ("Hello", "Will it rain?", RESULT, RESULT, "What is my dog called?"):
        kept.send(input)

    assert [got.json["input"] for got in model.requests[2:4]] == [RESULT, RESULT]
    assert [got.body.count(b"sesame") for got in model.requests] == [1, 0, 0, 0, 0]
    last = model.last.json["input"]
    assert (last.startswith("What is my dog called?"), "beagle" in last, "Current turn: 3" in last) == (True,) * 3
    assert "Will it rain?" not in last
    loop = ["Will it rain?", "weather()", "Showers.", "clock()", "Showers.", "Take a coat."]
    assert customer.branches() == [["Hello", "Hi.", *loop, "What is my dog called?", "Pontu."]]


@each_link
def test_nothing_comes_before_a_tool_result_whose_call_is_unknown_or_lost_its_additions(customer, model, by):
    customer.load([memory("I cannot eat sesame.", category="constraint", id="sesame")])
    kept = Kept(customer, by)
    kept.talk.post(kept.talk.body(input=RESULT, **{by: "never_seen"}))
    assert model.last.json["input"] == RESULT

    model.will(Call("weather", {}))
    kept.send("Will it rain?")
    customer.admin("DELETE", "/memories/sesame")
    kept.send(RESULT)
    assert model.last.json["input"] == RESULT


def test_a_retry_late_in_a_long_chain_is_the_same_request(customer, model):
    kept = Kept(customer, "previous_response_id")
    for number in range(33):
        link = kept.link
        kept.send(f"Step {number}?")
    first, kept.link = model.last.body, link
    kept.send("Step 32?")
    assert (model.last.body, b"Current turn: 33" in first) == (first, True)


def test_another_users_response_id_brings_none_of_their_memory(customer, model):
    first = Kept(customer, "previous_response_id")
    first.send("I'm allergic to hazelnuts.")
    second = Kept(customer.gateway.user(), "previous_response_id")
    model.will()
    got = second.talk.post(second.talk.body("What am I allergic to?", **first.link))
    assert (got.status, model.requests) == (400, [])
