import pytest

from gateway import Settings
from gateway.upstream.routes import ANTHROPIC_URL, OPENAI_URL, provider_for
from tests.support.apis import APIS, Model, Talk

THEIRS = {"Authorization": "Bearer theirs", "x-api-key": "theirs", "OpenAI-Project": "theirs"}


@pytest.fixture(scope="module")
def other():
    other = Model()
    yield other
    other.close()


@pytest.fixture
def routed(fronted, other, monkeypatch):
    monkeypatch.setenv("ROUTE_KEY", "for-the-route\n")
    monkeypatch.delenv("UNSET_KEY", raising=False)
    other.will()
    routes = [
        {"model": "keyed-.*", "url": other.url, "key_from": "ROUTE_KEY"},
        {"model": "keyed-2|open", "url": other.url},
        {"model": "broken", "url": other.url, "key_from": "UNSET_KEY"},
    ]
    return fronted(upstream={"api_key": "for-the-default", "routes": routes})


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    ("name", "elsewhere", "key"),
    [("keyed-2", True, "for-the-route"), ("open", True, "theirs"), ("opened", False, "for-the-default")],
)
def test_the_first_route_that_matches_the_whole_name_gets_its_own_key(routed, model, other, api, name, elsewhere, key):
    talk = Talk(routed.user(), api, model=name)

    assert talk.post(talk.body("Hello"), THEIRS).status == 200

    [got], unused = (other.requests, model.requests) if elsewhere else (model.requests, other.requests)
    assert (got.headers["Authorization"], got.json["model"], unused) == (f"Bearer {key}", name, [])
    assert ("theirs" in str(got.headers)) == (key == "theirs")
    assert api != "messages" or got.headers["x-api-key"] == key
    assert b"<memory>" in got.body


def test_a_missing_key_is_named(routed, other):
    talk = Talk(routed.user(), "chat", model="broken")
    got = talk.post(talk.body("Hello"))
    assert (got.status, "UNSET_KEY" in got.error, other.requests) == (503, True, [])


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/models", 200),
        ("GET", "/models/one", 200),
        ("POST", "/embeddings", 200),
        ("DELETE", "/models/one", 403),
        ("GET", "/modelsx", 403),
        ("GET", "/files", 403),
        ("GET", "/chat/completions", 403),
        ("GET", "/responses/resp_1", 403),
        ("GET", "/models/%2e%2e/files", 404),
    ],
)
def test_a_held_key_serves_only_the_open_paths(routed, model, method, path, status):
    assert routed.request(method, f"/v1{path}").status == status
    assert [got.headers["Authorization"] for got in model.requests] == ["Bearer for-the-default"] * (status == 200)


def test_other_paths_follow_the_routes(routed, other):
    assert routed.request("POST", "/v1/embeddings", b'\n {"model": "keyed-1", "input": "a"}').status == 200
    assert routed.request("POST", "/v1/audio/speech", {"model": "keyed-1"}).status == 403
    assert routed.request("POST", "/v1/audio/speech", {"model": "open"}, THEIRS).status == 200
    assert [got.headers["Authorization"] for got in other.requests] == ["Bearer for-the-route", "Bearer theirs"]


@pytest.mark.parametrize(("key", "maker"), [("sk-ant-1", ANTHROPIC_URL), ("sk-1", OPENAI_URL)])
def test_with_no_url_a_key_goes_only_to_its_maker(monkeypatch, key, maker):
    monkeypatch.setenv("ROUTE_KEY", key)
    upstream = Settings(upstream={"api_key": key, "routes": [{"model": "routed", "key_from": "ROUTE_KEY"}]}).upstream
    chosen = [
        provider_for(name, is_anthropic, upstream) for name in ("any", "routed") for is_anthropic in (True, False)
    ]
    assert [provider.url for provider in chosen if provider.key] == [maker] * 3
