"""Real client libraries, with nothing changed but the base URL and, for many users, the one line that names them."""

import asyncio
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import PATIENCE, failure, human, memory
from tests.support.apis import Call, whole

QUESTION, LOOP = "Will it rain?", ["Will it rain?", "weather()", "Showers.", "Take a coat."]
each_way = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture(autouse=True)
def _no_telemetry_and_no_account(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "ANTHROPIC_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("LANGCHAIN_TRACING_V2", "false")


@pytest.fixture
def at(customer):
    """A client's arguments, for a user who has one memory."""
    customer.load([memory("I cannot eat sesame.", category="constraint")])
    return {"base_url": f"{customer.gateway.url}/u/{customer.id}/v1", "api_key": "theirs"}


def weather(place: str) -> str:
    """Today's weather."""
    return "Showers."


def remembered(model):
    return [request.body.count(b"sesame") for request in model.requests]


@each_way
def test_openai_chat(at, customer, model, stream):
    from openai import OpenAI

    with OpenAI(**at) as client:
        got = client.chat.completions.create(model="scripted", messages=[human("Hello")], stream=stream)
        text = "".join(one.choices[0].delta.content or "" for one in got) if stream else got.choices[0].message.content
    assert (text, remembered(model), customer.stored()) == ("Noted.", [1], ["Hello", "Noted."])


def test_openai_responses_follow_one_another(at, customer, model):
    from openai import OpenAI

    model.will("Hi.", "Take a coat.")
    with OpenAI(**at) as client:
        with client.responses.stream(model="scripted", input="Hello") as stream:
            first = stream.get_final_response()
        second = client.responses.create(model="scripted", input=QUESTION, previous_response_id=first.id)
    assert (first.output_text, second.output_text, remembered(model)) == ("Hi.", "Take a coat.", [1, 0])
    assert customer.branches() == [["Hello", "Hi.", QUESTION, "Take a coat."]]


@each_way
def test_anthropic_with_a_tool(at, customer, model, stream):
    from anthropic import Anthropic

    model.will(Call("weather", {"place": "Elva"}), "Take a coat.")
    asked = {"model": "scripted", "max_tokens": 64, "tools": [{"name": "weather", "input_schema": {"type": "object"}}]}

    def send(*messages):
        if not stream:
            return client.messages.create(**asked, messages=messages)
        with client.messages.stream(**asked, messages=messages) as events:
            return events.get_final_message()

    with Anthropic(**at) as client:
        [use] = send(human(QUESTION)).content
        result = {"type": "tool_result", "tool_use_id": use.id, "content": weather(**use.input)}
        got = send(human(QUESTION), {"role": "assistant", "content": [use]}, human([result]))
    assert (got.content[0].text, remembered(model), customer.branches()) == ("Take a coat.", [1, 1], [LOOP])
    assert model.last.headers["x-api-key"] == "theirs" or model.last.headers["Authorization"] == "Bearer theirs"


def test_the_sdks_raise_their_own_errors(at):
    import anthropic
    import openai

    asked = {"model": "scripted", "max_tokens": 9, "messages": [human("Hello")], "extra_headers": {"X-Memory": "no"}}
    with openai.OpenAI(**at) as client, pytest.raises(openai.BadRequestError, match="X-Memory"):
        client.chat.completions.create(**asked)
    with anthropic.Anthropic(**at) as client, pytest.raises(anthropic.BadRequestError, match="X-Memory"):
        client.messages.create(**asked)


def test_an_sdks_retry_is_stored_once(at, customer, model):
    from openai import OpenAI

    model.will(failure(429, headers=[("retry-after-ms", "1")]))
    with OpenAI(**at) as client:
        client.responses.create(model="scripted", input="Hello")
    assert (remembered(model), customer.stored()) == ([1, 1], ["Hello", "Noted."])


@pytest.mark.parametrize("use_responses_api", [False, True])
def test_langchain_with_a_tool(at, customer, model, use_responses_api):
    from langchain_core.messages import ToolMessage
    from langchain_openai import ChatOpenAI

    model.will(Call("weather", {"place": "Elva"}), "Take a coat.")
    llm = ChatOpenAI(model="scripted", use_responses_api=use_responses_api, **at).bind_tools([weather])

    call = llm.invoke(QUESTION)
    result = ToolMessage("Showers.", tool_call_id=call.tool_calls[0]["id"])
    text = "".join(chunk.text for chunk in llm.stream([human(QUESTION), call, result]))

    assert (text, remembered(model), customer.branches()) == ("Take a coat.", [1, 1], [LOOP])


@pytest.mark.parametrize(("stream", "chained"), [(False, False), (True, False), (False, True)])
def test_the_agents_sdk_with_a_tool(at, customer, model, stream, chained):
    from agents import Agent, OpenAIProvider, RunConfig, Runner, function_tool
    from openai import AsyncOpenAI

    model.will(Call("weather", {"place": "Elva"}), "Take a coat.")
    agent = Agent(name="Helper", instructions="Be brief.", model="scripted", tools=[function_tool(weather)])
    # Its default client is shared by the process, and would outlive this test's event loop.
    config = RunConfig(model_provider=OpenAIProvider(openai_client=AsyncOpenAI(**at)))
    options = {"run_config": config, "auto_previous_response_id": chained}

    async def run():
        if not stream:
            return await Runner.run(agent, QUESTION, **options)
        result = Runner.run_streamed(agent, QUESTION, **options)
        async for _ in result.stream_events():
            pass
        return result

    assert asyncio.run(run()).final_output == "Take a coat."
    assert (remembered(model), customer.branches()) == ([1, 0 if chained else 1], [LOOP])


@pytest.mark.parametrize("kind", ["OpenAIChatModel", "OpenAIResponsesModel"])
def test_pydantic_ai_with_a_tool_and_a_second_turn(at, customer, model, kind):
    from pydantic_ai import Agent
    from pydantic_ai.models import openai
    from pydantic_ai.providers.openai import OpenAIProvider

    model.will(Call("weather", {"place": "Elva"}), "Take a coat.")
    agent = Agent(getattr(openai, kind)("scripted", provider=OpenAIProvider(**at)), tools=[weather])

    async def run():
        first = await agent.run(QUESTION)
        async with agent.run_stream("Thanks.", message_history=first.all_messages()) as second:
            return first.output, await second.get_output()

    assert asyncio.run(run()) == ("Take a coat.", "Noted.")
    assert (remembered(model), customer.branches()) == ([1, 1, 1], [[*LOOP, "Thanks.", "Noted."]])


def by_openai(at):
    from openai import OpenAI

    client = OpenAI(**at)
    return lambda user, text: client.responses.create(model="scripted", input=text, user=user).output_text


def by_anthropic(at):
    from anthropic import Anthropic

    create, asked = Anthropic(**at).messages.create, {"model": "scripted", "max_tokens": 64}
    return lambda user, text: create(**asked, messages=[human(text)], metadata={"user_id": user}).content[0].text


def by_langchain(at):
    from langchain_openai import ChatOpenAI

    llm = ChatOpenAI(model="scripted", **at)
    return lambda user, text: llm.invoke(text, user=user).text


def by_agents(at):
    from agents import Agent, ModelSettings, OpenAIProvider, RunConfig, Runner
    from openai import AsyncOpenAI

    agent = Agent(name="Helper", model="scripted")

    async def ask(user, text):
        async with AsyncOpenAI(**at) as client:
            named = ModelSettings(extra_headers={"X-User-Id": user})
            config = RunConfig(model_provider=OpenAIProvider(openai_client=client), model_settings=named)
            return (await Runner.run(agent, text, run_config=config)).final_output

    return lambda user, text: asyncio.run(ask(user, text))


def by_pydantic_ai(at):
    from openai import AsyncOpenAI
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    async def ask(user, text):
        async with AsyncOpenAI(**at) as client:
            agent = Agent(OpenAIResponsesModel("scripted", provider=OpenAIProvider(openai_client=client)))
            return (await agent.run(text, model_settings={"extra_headers": {"X-User-Id": user}})).output

    return lambda user, text: asyncio.run(ask(user, text))


@pytest.mark.parametrize("application", [by_openai, by_anthropic, by_langchain, by_agents, by_pydantic_ai])
def test_two_customers_at_once_see_only_their_own_memory(fronted, model, application):
    gateway, foods, both = fronted(), ["hazelnuts", "shellfish"], threading.Barrier(2)
    ask = application({"base_url": f"{gateway.url}/v1", "api_key": "theirs"})

    def name_the_foods_seen(wire):
        # Neither is answered until both are under way.
        both.wait(PATIENCE)
        seen = " ".join(food for food in foods if food.encode() in wire.received.body)
        api = wire.path.removeprefix("/v1/").partition("/")[0]
        wire.respond(200, json.dumps(whole(api, f"Avoid {seen}.")).encode())

    def converse(food):
        user = gateway.user().id
        ask(user, f"I'm allergic to {food}.")
        gateway.settle()
        return ask(user, "What am I allergic to?")

    model.will(*[name_the_foods_seen] * 4)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(converse, foods)) == ["Avoid hazelnuts.", "Avoid shellfish."]
