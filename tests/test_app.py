"""The main job, through the official SDK."""

import openai
import pytest
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient

from gateway import Settings, create_app
from tests.support import failure, human, tool_call


@pytest.fixture
def client(gateway, user):
    with openai.OpenAI(base_url=f"{gateway.url}/u/{user.id}/v1", api_key="provider-key", max_retries=0) as client:
        yield client


@pytest.mark.each_database
@pytest.mark.parametrize("stream", [False, True])
def test_a_fact_is_carried_to_the_next_conversation(client, provider, stream):
    told = client.chat.completions.create(model="m", messages=[human("I live in Tartu.")], stream=stream)
    if stream:
        assert "".join(chunk.choices[0].delta.content or "" for chunk in told) == "Noted."
    ticket = provider.expect("In Tartu.")

    reply = client.chat.completions.create(
        model="m", messages=[human("Where do I live?")], extra_headers=ticket.headers
    )

    assert reply.choices[0].message.content == "In Tartu."
    assert "- I live in Tartu. (" in ticket.received.json["messages"][0]["content"]
    assert ticket.received.headers["Authorization"] == "Bearer provider-key"


def test_models_are_listed(client):
    assert [model.id for model in client.models.list()] == ["scripted"]


def test_a_streamed_tool_call_reaches_the_sdk(client, provider):
    ticket = provider.expect(tool_call("weather", city="Tartu"))
    with client.chat.completions.stream(model="m", messages=[human("Rain?")], extra_headers=ticket.headers) as stream:
        [call] = stream.get_final_completion().choices[0].message.tool_calls
    assert (call.function.name, call.function.arguments) == ("weather", '{"city": "Tartu"}')


def test_the_providers_error_is_the_sdks_error(client, provider):
    ticket = provider.expect(failure(429, "Slow down."))
    with pytest.raises(openai.RateLimitError, match="Slow down"):
        client.chat.completions.create(model="m", messages=[human("Hi")], extra_headers=ticket.headers)


def test_the_gateways_error_is_the_sdks_error(client):
    with pytest.raises(openai.BadRequestError, match="X-Memory must be"):
        client.chat.completions.create(model="m", messages=[human("Hi")], extra_headers={"X-Memory": "maybe"})


@pytest.mark.each_database
def test_a_memory_links_to_the_message_it_came_from(user):
    user.say("I live in Tartu.", reply="I live in a data centre.")
    [remembered] = user.memories()
    assert (remembered["text"], remembered["source"]) == ("I live in Tartu.", "extracted_from_chat")
    assert remembered["messages"] == [user.export("message")[0]["id"]]


@pytest.mark.each_database
def test_users_share_nothing(gateway, user):
    user.say("I live in Tartu.")
    for stranger in (gateway.user(), gateway.user(user.id.upper())):
        assert "Tartu" not in stranger.say("Where do I live?", alone=True).added
    assert "Tartu" in user.ask("Where do I live?").section("USER CONTEXT")


@pytest.mark.each_database
def test_all_is_still_there_after_a_restart(start_gateway):
    gateway = start_gateway()
    user, key = gateway.user(), gateway.admin_key
    user.say("I live in Tartu.")
    before = user.export()

    gateway.restart()

    assert (user.export(), gateway.admin_key) == (before, key)
    assert "Tartu" in user.ask("Where do I live?").section("USER CONTEXT")
    assert user.say("And now?").turn == 2


@pytest.mark.parametrize("runs_lifespan", [True, False])
def test_mounted_it_works_or_says_how_to_make_it(provider, tmp_path, runs_lifespan):
    inner = create_app(Settings(upstream={"url": provider.url}, storage={"data_dir": tmp_path}))
    outer = Starlette(
        routes=[Mount("/memory", inner)], lifespan=inner.router.lifespan_context if runs_lifespan else None
    )
    with TestClient(outer, "http://localhost") as client:
        got = client.post("/memory/u/ana/v1/chat/completions", json={"model": "m", "messages": [human("Hello.")]})
    if runs_lifespan:
        assert (got.status_code, got.headers["X-Memory-Status"]) == (200, "injected")
    else:
        assert got.status_code == 503 and "lifespan=gateway.router.lifespan_context" in got.json()["error"]["message"]
