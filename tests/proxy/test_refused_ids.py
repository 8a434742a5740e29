import json
import uuid

import openai
import pytest

from tests.support import failure, human
from tests.support.apis import Talk


def mistral(*fields):
    detail = [
        {"type": "extra_forbidden", "loc": ["body", name], "msg": "Extra inputs are not permitted"} for name in fields
    ]
    return lambda wire: wire.respond(422, json.dumps({"object": "error", "message": {"detail": detail}}).encode())


@pytest.fixture
def talk(customer):
    """What is learnt is kept by model."""
    return Talk(customer, "chat", model=uuid.uuid4().hex)


def test_mistral_is_asked_again_without_the_user_and_then_never_sent_it(talk, model):
    user, name = talk.user, talk.fields["model"]
    model.will(mistral("user", "safety_identifier"))
    with openai.OpenAI(base_url=f"{user.gateway.url}/v1", api_key="k", max_retries=0) as client:
        for text, asked in (("One", name), ("Two", name), ("Three", "other")):
            client.chat.completions.create(model=asked, messages=[human(text)], user=user.id, safety_identifier=user.id)

    refused, again, *_ = (got.json for got in model.requests)
    assert again | {"user": user.id, "safety_identifier": user.id} == refused
    assert [got.json.get("user") for got in model.requests] == [user.id, None, None, user.id]
    assert user.stored() == ["One", "Noted.", "Two", "Noted.", "Three", "Noted."]


@pytest.mark.parametrize(
    "words",
    [
        'Invalid JSON payload received. Unknown name "user": Cannot find field.',
        "property 'user' is unsupported",
        "user: Extra inputs are not permitted",
        "Unknown parameter: 'user'.",
        "Unrecognized request arguments supplied: store, user",
    ],
)
def test_other_refusals_of_the_field_leave_every_other_value_as_it_was(talk, model, words):
    model.will(failure(400, words))
    kept = b'{"model":"%s","messages":[],"x":[1e400, 1.10]' % talk.fields["model"].encode()
    got = talk.post(kept + b', "user": "ana"}', {"X-Memory": "off"})
    assert (got.status, model.last.body) == (200, kept + b"}")


@pytest.mark.parametrize(
    "refusal",
    [
        mistral("seed"),
        failure(400, "Invalid 'user': string too long."),
        failure(400, "Unknown parameter: 'user.name'."),
    ],
)
def test_any_other_error_is_the_clients(talk, model, refusal):
    model.will(refusal)
    got = talk.post(talk.body("Hello", user="ana", seed=1))
    assert (got.status in (400, 422), bool(got.json), len(model.requests)) == (True, True, 1)


def test_a_second_refusal_is_the_clients_and_teaches_nothing(talk, model):
    model.will(mistral("user"), mistral("user"))
    assert [talk.post(talk.body("Hello", user="ana")).status for _ in range(2)] == [422, 200]
    assert ["user" in got.json for got in model.requests] == [True, False, True]


def test_a_responses_conversation_is_never_dropped(customer, model):
    model.will(mistral("conversation"))
    talk = Talk(customer, "responses")
    assert talk.post(talk.body("Hello", conversation="conv_1", user="ana")).status == 422
