"""A response that is queued, and retrieved later."""

from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from tests.support import human, raw
from tests.support.apis import Call, response_stream, sends, whole
from tests.support.gateways import Gateway


def sdk(user, named=True):
    base = f"{user.gateway.url}/u/{user.id}/v1" if named else f"{user.gateway.url}/v1"
    return openai.OpenAI(base_url=base, api_key="k", max_retries=0)


def unfinished(done, status="queued"):
    return sends({**done, "status": status, "output": []})


def queue(user, model, input, reply, **fields):
    """The response as it will be once it is done."""
    done = whole("responses", reply)
    model.will(unfinished(done))
    with sdk(user) as client:
        assert client.responses.create(model="scripted", input=input, background=True, **fields).status == "queued"
    return done


def retrieve(user, model, done, named=True, **options):
    model.will(sends(done))
    with sdk(user, named) as client:
        return client.responses.retrieve(done["id"], **options)


def follow(user, model, done, text):
    model.will()
    with sdk(user) as client:
        client.responses.create(model="scripted", input=text, previous_response_id=done["id"])


@pytest.fixture
def restartable(model, tmp_path):
    gateway = Gateway(model, tmp_path).start()
    yield gateway
    gateway.stop()


@pytest.mark.each_database
@pytest.mark.parametrize("named", [True, False])
def test_polling_stores_the_reply_once_and_the_next_turn_follows_it(customer, model, named):
    done = queue(customer, model, "Plan my week.", "Rest.")
    model.will(unfinished(done), unfinished(done, "in_progress"), *[sends(done)] * 6)

    with sdk(customer, named) as client, ThreadPoolExecutor(6) as pool:
        assert [client.responses.retrieve(done["id"]).status for _ in range(2)] == ["queued", "in_progress"]
        assert customer.stored() == ["Plan my week."]
        assert {got.output_text for got in pool.map(client.responses.retrieve, [done["id"]] * 6)} == {"Rest."}

    follow(customer, model, done, "And Sunday?")
    assert customer.branches() == [["Plan my week.", "Rest.", "And Sunday?", "Noted."]]


def test_a_stream_that_is_left_is_taken_up_after_a_restart(restartable, model):
    user, done = restartable.user(), whole("responses", "Rest.")
    created, *rest = response_stream(done)

    def begins(wire):
        wire.start()
        wire.send(created)
        wire.wait_for_hang_up()

    model.will(begins, raw(*rest))
    with sdk(user) as client, client.responses.create(model="m", input="Plan.", background=True, stream=True) as events:
        assert (next(events).response.id, user.stored()) == (done["id"], ["Plan."])
    restartable.restart()
    with sdk(user) as client:
        assert list(client.responses.retrieve(done["id"], stream=True, starting_after=0))[-1].type.endswith("completed")
        model.will()
        client.responses.create(model="m", input=[human("Plan."), *done["output"], human("And Sunday?")])
    assert user.branches() == [["Plan.", "Rest.", "And Sunday?", "Noted."]]


def test_a_stream_that_is_read_to_its_end_and_then_retrieved_is_one_reply(customer, model):
    done = whole("responses", "Rest.")
    model.will(raw(*response_stream(done)))
    with sdk(customer) as client:
        list(client.responses.create(model="scripted", input="Plan.", background=True, stream=True))
    assert customer.branches() == [["Plan.", "Rest."]]
    retrieve(customer, model, done)
    assert customer.branches() == [["Plan.", "Rest."]]


@pytest.mark.parametrize("is_retrieved_in_time", [True, False])
def test_a_tool_loop_in_the_background(customer, model, is_retrieved_in_time):
    asks = queue(customer, model, "Will it rain?", Call("weather", {}))
    call = retrieve(customer, model, asks).output[0]
    result = {"type": "function_call_output", "call_id": call.call_id, "output": "Showers."}
    done = queue(customer, model, [result], "Take a coat.", previous_response_id=asks["id"])
    if is_retrieved_in_time:
        retrieve(customer, model, done)
    follow(customer, model, done, "I live in Tartu.")
    retrieve(customer, model, done)

    loop, then = ["Will it rain?", "weather()", "Showers."], ["I live in Tartu.", "Noted."]
    in_line, apart = [[*loop, "Take a coat.", *then]], [[*loop, *then], [*loop, "Take a coat."]]
    assert customer.branches() == (in_line if is_retrieved_in_time else apart)
    [conversation], said = customer.export("conversation"), customer.export("message")
    assert conversation["head"] == next(one["id"] for one in said if one["content"] == "Noted.")


@pytest.mark.parametrize("status", ["failed", "cancelled"])
def test_one_that_does_not_finish_stores_no_reply(customer, model, status):
    done = queue(customer, model, "Plan.", "Re")
    retrieve(customer, model, {**done, "status": status})
    assert customer.stored() == ["Plan."]


def test_a_retrieval_with_memory_off_stores_nothing(customer, model):
    retrieve(customer, model, queue(customer, model, "Plan.", "Rest."), extra_headers={"X-Memory": "off"})
    assert customer.stored() == ["Plan."]


@pytest.mark.parametrize("erased", ["user", "conversation", "memory"])
def test_a_reply_does_not_bring_back_what_was_erased(customer, model, erased):
    done = queue(customer, model, "I live in Tartu.", "Tartu is lovely.")
    path = "/users" if erased == "user" else f"/{erased.replace('ry', 'rie')}s/{customer.export(erased)[0]['id']}"
    assert customer.admin("DELETE", path, **({} if erased == "user" else {"erase": "true"})).status < 300
    assert retrieve(customer, model, done).output_text == "Tartu is lovely."
    assert "Tartu" not in str(customer.export())


def test_a_secret_that_the_reply_repeats_is_never_stored(restartable, model):
    user, secret = restartable.user(), "plum-Kettle-41"
    first, second = (queue(user, model, f"{n}: my password is {secret}", f"I have {secret} now.") for n in "AB")
    retrieve(user, model, first)
    restartable.restart()
    retrieve(user, model, second)
    replies = [one["content"] for one in user.export("message") if one["role"] == "assistant"]
    assert ([text[:6] for text in replies], restartable.files_holding(secret)) == (["I have", ""], [])


def test_a_reply_that_comes_during_a_pause_is_not_stored(customer, model):
    done = queue(customer, model, "Plan my week.", "Rest.")
    link = {"Authorization": f"Bearer {customer.admin('POST', '/links').json['token']}"}
    customer.gateway.request("PATCH", "/me/v1", {"paused": True}, link)
    retrieve(customer, model, done)
    assert customer.stored() == ["Plan my week."]
