import openai
import pytest

from gateway.domain.errors import RequestError
from gateway.upstream.azure import on_azure
from gateway.upstream.routes import OPENAI_URL, Provider
from tests.support import eventually, human, memory
from tests.support.apis import Talk

VERSION = "api-version=2025-04-01-preview"


def azure(gateway, base="", **options):
    return openai.AzureOpenAI(
        azure_endpoint=gateway.url + base, api_key="theirs", api_version=VERSION[12:], max_retries=0, **options
    )


def at(model, path):
    return {"url": model.url.removesuffix("/v1") + path}


@pytest.mark.parametrize("base", ["", "/u/{}", "/u/{}/p/shop"])
@pytest.mark.parametrize("upstream", ["", "/openai/v1"])
def test_azures_clients_get_memory(fronted, model, base, upstream):
    user = fronted(upstream=at(model, upstream)).user()
    user.load([memory("I cannot eat sesame.", category="constraint")])
    headers, base = {} if base else {"X-User-Id": user.id}, base.format(user.id)

    with azure(user.gateway, base, default_headers=headers) as client:
        client.chat.completions.create(model="gpt 5", messages=[human("One")])
        list(client.responses.create(model="gpt 5", input="Two", stream=True))
    with openai.OpenAI(base_url=f"{user.gateway.url}{base}/openai/v1/", api_key="k", default_headers=headers) as client:
        client.chat.completions.create(model="gpt 5", messages=[human("Three")])
        client.responses.create(model="gpt 5", input="Four")

    assert [got.path for got in model.requests] == [
        f"/openai/deployments/gpt%205/chat/completions?{VERSION}",
        f"/openai/responses?{VERSION}",
        "/openai/v1/chat/completions",
        "/openai/v1/responses",
    ]
    assert all(b"sesame" in got.body for got in model.requests)
    assert (model.requests[0].headers["api-key"], user.stored()[::2]) == ("theirs", ["One", "Two", "Three", "Four"])


@pytest.mark.parametrize(
    ("upstream", "base", "reached"),
    [
        ("/team/openai/deployments/old?api-version=1", "", f"/team/openai/deployments/d/chat/completions?{VERSION}"),
        ("", "/v1", f"/openai/deployments/d/chat/completions?{VERSION}"),
        ("/v1", "", "/v1/chat/completions"),
    ],
)
def test_other_forms_of_url(fronted, model, upstream, base, reached):
    user = fronted(upstream=at(model, upstream)).user()
    with azure(user.gateway, f"/u/{user.id}{base}") as client:
        client.chat.completions.create(model="d", messages=[human("Hello")])
    assert (model.last.path, user.stored()) == (reached, ["Hello", "Noted."])


def test_a_held_key_goes_as_azure_reads_it_and_only_to_open_paths(fronted, model):
    gateway = fronted(
        upstream=at(model, "") | {"api_key": "held"}, mining={"model": "upstream/mini", "quiet_seconds": 0}
    )
    paths = (
        "/openai/deployments/e/embeddings",
        "/openai/files",
        "/openai/deployments/e",
        "/openai/deployments/%2e%2e/models",
    )
    assert [gateway.request("POST", path, {}).status for path in paths] == [200, 403, 403, 404]

    with azure(gateway, "/u/ana") as client:
        client.chat.completions.create(model="d", messages=[human("I live in Tartu and I keep bees.")])

    eventually(lambda: len(model.requests) > 2)
    assert [got.path.split("/")[3] for got in model.requests[:3]] == ["e", "d", "mini"]
    assert {(got.headers["api-key"], got.headers["Authorization"]) for got in model.requests} == {("held", None)}
    gateway.settle()


def test_a_deployment_chooses_the_route_of_a_body_with_no_model(fronted, model):
    user = fronted(upstream={"routes": [{"model": "east", **at(model, "/east/openai")}]}).user()
    body = {"messages": Talk(user, "chat").body("Hello")["messages"]}
    user.gateway.request("POST", f"/u/{user.id}/openai/deployments/east/chat/completions", body)
    assert model.last.path == "/east/openai/deployments/east/chat/completions"


def test_an_azure_key_is_not_sent_to_the_default_provider():
    with pytest.raises(RequestError, match=r"upstream\.url"):
        on_azure(Provider(OPENAI_URL), "/openai/v1")
