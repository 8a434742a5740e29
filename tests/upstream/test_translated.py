"""Routes through litellm, to a provider that speaks another API than the client.

respx plays the provider. Where the connection itself is tested, a server on loopback does.
"""

import json
import sys

import pytest
import respx

from tests.support import PATIENCE, failure, memory, raw
from tests.support.apis import APIS, PATHS, USAGE, Call, Talk, data_of, events, named_event, whole

# litellm's own types set these off.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pydantic")

KEY = "held-for-the-route-4471"
# The client's API, and the provider's.
PAIRS = [*((api, "messages") for api in APIS), *((api, "chat") for api in APIS)]
each_pair = pytest.mark.parametrize(("api", "theirs"), PAIRS)
# For this pair litellm uses a client written in Rust, which respx cannot see.
NATIVE = ("messages", "messages")
each_httpx_pair = pytest.mark.parametrize(("api", "theirs"), [pair for pair in PAIRS if pair != NATIVE])


@pytest.fixture
def talk(fronted, model, monkeypatch, api, theirs):
    monkeypatch.setenv("ROUTE_KEY", KEY)
    routes = [
        {"model": "messages", "litellm": "anthropic/claude-sonnet-4-5", "url": model.url.removesuffix("/v1")},
        {"model": "chat", "litellm": "mistral/small-{model}", "url": model.url},
        {"model": "gemini", "litellm": "gemini/gemini-2.5-flash", "url": model.url},
        {"model": "openai", "litellm": "openai/gpt-4o", "url": model.url},
        {"model": "vertex", "litellm": "vertex_ai/gemini-2.5-flash", "url": model.url},
    ]
    gateway = fronted(upstream={"routes": [{**route, "key_from": "ROUTE_KEY"} for route in routes]})
    return Talk(gateway.user(), api, "Be brief.", model=theirs)


@pytest.fixture
def route(model):
    # Above the transport, since litellm brings one of its own.
    with respx.mock(using="httpx", assert_all_called=False) as router:
        yield router.post(url__startswith=model.url.removesuffix("/v1"))


def usage_of(*bodies):
    """The last counts of tokens in and out that they report."""
    usages = [(body.get("response") or body.get("message") or body).get("usage") or {} for body in bodies]
    names = (("prompt_tokens", "input_tokens"), ("completion_tokens", "output_tokens"))
    return tuple([0, *(usage[name] for usage in usages for name in pair if usage.get(name))][-1] for pair in names)


@each_httpx_pair
def test_a_tool_loop_is_translated_with_memory_and_usage(talk, route, theirs):
    talk.user.load([memory("I cannot eat sesame.", category="constraint")])
    talk.fields["tools"] = [talk.tool("weather")]
    replies = (Call("weather", {"place": "Elva"}), "Take a coat.")
    route.side_effect = [respx.MockResponse(json=whole(theirs, reply)) for reply in replies]

    talk.say("Will it rain?")
    got = talk.give_result("Showers.")

    sent = route.calls.last.request
    assert all(text in sent.content for text in (b"sesame", b"Be brief.", b"Showers.", b"Elva", b'"tools"'))
    assert KEY in str(sent.headers.raw)
    assert usage_of(got.json) == USAGE
    assert talk.user.branches() == [["Will it rain?", "weather()", "Showers.", "Take a coat."]]


@each_httpx_pair
def test_a_stream_is_translated_and_recorded(talk, route, api, theirs):
    stream = events(theirs, ["Let me look.", Call("weather", {"place": "Elva"})])
    route.respond(content=b"".join(stream), content_type="text/event-stream")
    options = {"stream_options": {"include_usage": True}} if api == "chat" else {}

    got = talk.post(talk.body("Will it rain?", stream=True, tools=[talk.tool("weather")], **options))

    assert (got.status, got.cut, got.headers["Content-Type"]) == (200, False, "text/event-stream")
    assert {"chat": b"[DONE]", "responses": b"response.completed", "messages": b"message_stop"}[api] in got.body
    assert usage_of(*data_of(got.body)) == USAGE
    _, reply = talk.user.export("message")
    assert reply["content"] == "Let me look."
    assert [(call["name"], json.loads(call["arguments"])) for call in reply["tool_calls"]] == [
        ("weather", {"place": "Elva"})
    ]


@each_httpx_pair
@pytest.mark.parametrize(("status", "stream"), [(429, False), (401, True)])
def test_an_error_keeps_its_status_and_is_not_retried(talk, route, api, status, stream):
    route.respond(status, json={"error": {"message": f"No luck with {KEY}."}}, headers={"Retry-After": "7"})

    got = talk.post(talk.body("Hello", stream=stream))

    assert (got.status, got.headers["Retry-After"], route.call_count) == (status, "7", 1)
    assert "No luck" in got.json["error"]["message"]
    assert (got.json.get("type") == "error") == (api == "messages")
    assert KEY.encode() not in got.body
    assert talk.user.stored() == []


@pytest.mark.parametrize(("api", "theirs"), [NATIVE])
def test_litellms_native_client_does_the_same(talk, model, dead_url):
    refusal = failure(429, f"No luck with {KEY}.", [("Retry-After", "7")])
    model.will(refusal, failure(401), raw(b"<html>"), Call("weather", {"place": "Elva"}), "Take a coat.", "Bye.")
    talk.fields["tools"] = [talk.tool("weather")]

    got = talk.post(talk.body("Hello"))
    assert (got.status, got.headers["Retry-After"], KEY.encode() in got.body) == (429, "7", False)
    assert talk.post(talk.body("Hello", stream=True)).status == 401
    assert talk.post(talk.body("Hello")).status >= 500
    talk.say("Will it rain?", api_base=dead_url, mock_response="Faked.", extra_headers={"X-A": "1"})
    assert (KEY in str(model.last.headers), b"<memory>" in model.last.body) == (True, True)
    assert model.last.headers["X-A"] is None
    assert usage_of(talk.give_result("Showers.").json) == USAGE
    assert usage_of(*data_of(talk.post(talk.body("Thanks", stream=True)).body)) == USAGE
    assert talk.user.stored()[-3:] == ["Take a coat.", "Thanks", "Bye."]


@each_pair
@pytest.mark.parametrize("end", ["cut", "early", "error"])
def test_half_a_stream_is_not_passed_off_as_whole(talk, model, theirs, end):
    def script(wire):
        wire.start()
        for chunk in events(theirs, "Half of an")[:-2]:
            wire.send(chunk)
        if end == "error":
            wire.send(named_event("error", error={"type": "overloaded_error", "message": "Overloaded"}))
        wire.cut() if end == "cut" else wire.end()

    model.will(script)

    got = talk.post(talk.body("Hello", stream=True))

    assert not any(closing in got.body for closing in (b"[DONE]", b"response.completed", b"message_stop"))
    assert data_of(got.body)[-1].get("error") or b"response.failed" in got.body
    assert "Half of an" not in talk.user.stored()


@each_httpx_pair
def test_a_client_cannot_set_litellms_own_arguments(talk, route, theirs, dead_url):
    route.respond(json=whole(theirs, "Noted."))
    got = talk.say("Hello", api_base=dead_url, mock_response="Faked.", api_key="theirs", extra_headers={"X-A": "1"})
    assert (b"Noted." in got.body, route.calls.last.request.headers.get("X-A")) == (True, None)


@each_httpx_pair
def test_an_unreadable_reply_is_the_providers_fault(talk, route):
    route.respond(html="<html>")
    assert talk.post(talk.body("Hello")).status >= 500
    assert route.called


@pytest.mark.parametrize(("api", "theirs"), [("responses", "messages")])
def test_what_cannot_be_translated_is_refused(talk, model):
    assert talk.post(talk.body("Hello", previous_response_id="resp_1")).status == 400
    assert talk.post(talk.body("Hello"), suffix="/input_tokens").status == 404
    assert talk.user.gateway.request("POST", "/v1/embeddings", {"model": "messages", "input": "a"}).status == 404
    assert model.requests == []


SCHEMA = {"type": "object", "properties": {"town": {"type": "string"}}, "additionalProperties": False}
OPENAIS = {
    "store": False,
    "metadata": {"team": "a"},
    "safety_identifier": "s",
    "service_tier": "flex",
    "top_logprobs": 2,
    "prompt_cache_key": "k",
    "prompt_cache_retention": "24h",
    "prompt_cache_options": {"mode": "explicit"},
    "moderation": {"model": "omni-moderation-latest"},
}
STANDARD = {
    "chat": {
        **OPENAIS,
        "functions": [{"name": "f", "parameters": SCHEMA}],
        "function_call": "auto",
        "n": 2,
        "logprobs": True,
        "modalities": ["text", "audio"],
        "audio": {"voice": "alloy", "format": "wav"},
        "web_search_options": {},
        "prediction": {"type": "content", "content": "Hi"},
    },
    "responses": {
        **OPENAIS,
        "truncation": "auto",
        "max_tool_calls": 2,
        "prompt": {"id": "pmpt_1"},
        "access_programs": {"a": "b"},
        "context_management": [{"type": "compaction", "compact_threshold": 100_000}],
    },
    "messages": {
        "cache_control": {"type": "ephemeral"},
        "metadata": {"user_id": "u"},
        "service_tier": "standard_only",
        "container": "c",
        "inference_geo": "us",
        "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
        "context_management": {"edits": [{"type": "clear_tool_uses_20250919"}]},
    },
}


@pytest.mark.parametrize(("api", "theirs"), [("chat", "openai"), ("responses", "openai"), NATIVE])
def test_standard_fields_reach_a_provider_that_has_them(talk, model, api):
    assert talk.post(talk.body("Hello", **STANDARD[api])).status == 200
    assert {name: model.last.json.get(name) for name in STANDARD[api]} == STANDARD[api]


@pytest.mark.parametrize(("api", "theirs"), [("messages", "chat")])
def test_a_reply_format_is_translated(talk, model):
    talk.say("Hello", output_config=STANDARD["messages"]["output_config"])
    assert "town" in model.last.json["response_format"]["json_schema"]["schema"]["properties"]


@pytest.mark.parametrize(
    ("api", "theirs", "names"),
    [
        ("chat", "messages", "functions function_call n logprobs audio modalities moderation"),
        ("chat", "chat", "web_search_options"),
        ("responses", "messages", "max_tool_calls prompt top_logprobs access_programs"),
        ("responses", "openai", "background"),
        ("messages", "chat", "container inference_geo"),
        ("messages", "messages", "fallbacks billing_policy"),
    ],
)
def test_a_demand_that_would_be_lost_is_refused_by_name(talk, model, api, names):
    for name in names.split():
        got = talk.post(talk.body("Hello", **{name: STANDARD[api].get(name, True)}))
        assert (got.status, repr(name) in got.json["error"]["message"]) == (400, True)
    assert model.requests == []


@pytest.mark.parametrize(
    ("api", "theirs", "hint", "defaults"),
    [
        ("chat", "messages", "prompt_cache_key", {"n": 1, "logprobs": False, "modalities": ["text"], "store": False}),
        ("responses", "chat", "truncation", {"background": False, "store": False, "top_logprobs": 0}),
        ("messages", "chat", "cache_control", {"mcp_servers": []}),
    ],
)
def test_a_hint_that_the_provider_lacks_is_logged_once_and_a_default_is_no_demand(
    talk, model, caplog, api, hint, defaults
):
    for _ in range(2):
        talk.say("Hello", **{hint: STANDARD[api][hint]}, **defaults)
    assert not model.last.json.keys() & {hint, *defaults}
    assert caplog.text.count(f"field {hint!r}") == 1


@pytest.mark.parametrize(("api", "theirs"), [(api, "vertex") for api in APIS])
def test_vertex_names_the_extra_that_it_needs(talk, monkeypatch):
    monkeypatch.setitem(sys.modules, "google.auth", None)
    got = talk.post(talk.body("Hello"))
    assert (got.status, ".[vertex]" in got.json["error"]["message"]) == (503, True)


@each_pair
def test_hanging_up_cancels_the_providers_call(talk, model, api, theirs):
    def script(wire):
        wire.start()
        for chunk in events(theirs, "Half of an")[:-2]:
            wire.send(chunk)
        wire.wait_for_hang_up()

    model.will(script)
    with talk.user.gateway.connected(talk.body("Hello", stream=True), {}, PATHS[api]) as connection:
        assert connection.getresponse().read(1)
    assert model.last.hung_up.wait(PATIENCE / 4)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("api", "theirs"), [(api, "gemini") for api in APIS])
def test_gemini(talk, route, stream):
    candidate = {"content": {"role": "model", "parts": [{"text": "Tere."}]}, "finishReason": "STOP"}
    body = json.dumps({"candidates": [candidate], "usageMetadata": {"promptTokenCount": 1}}).encode()
    route.respond(content=b"data: %s\n\n" % body if stream else body)

    assert b"Tere." in talk.post(talk.body("Hello", stream=stream)).body

    sent = route.calls.last.request.content
    assert ("contents" in json.loads(sent), b"<memory>" in sent) == (True, True)
    assert talk.user.stored() == ["Hello", "Tere."]
