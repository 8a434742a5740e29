"""The id of what a provider stores is for the user who was given it."""

import anthropic
import openai
import pytest

from gateway.domain.errors import StoreError
from tests.support import human, raw
from tests.support.apis import Talk, response_stream, sends, whole


def reference(response):
    return [{"type": "item_reference", "id": response["output"][-1]["id"]}]


def create(client, **fields):
    return client.responses.create(model="scripted", **{"input": "Repeat it all.", **fields})


IN_A_BODY = {
    "continue": lambda client, got: create(client, previous_response_id=got["id"]),
    "count": lambda client, got: client.responses.input_tokens.count(previous_response_id=got["id"]),
    "compact": lambda client, got: client.responses.compact(model="scripted", previous_response_id=got["id"]),
    "odd path": lambda client, got: client.post("/%72esponses/", body={"previous_response_id": got["id"]}, cast_to=str),
    "refer": lambda client, got: create(client, input=reference(got)),
    "reasoning": lambda client, got: create(client, input=[got["output"][0], human("Go on.")]),
    "copy": lambda client, got: client.conversations.create(items=reference(got)),
    "add": lambda client, got: client.conversations.items.create("conv_1", items=reference(got)),
}
IN_A_PATH = {
    "retrieve": lambda client, got: client.responses.retrieve(got["id"]),
    "list": lambda client, got: client.responses.input_items.list(got["id"]),
    "cancel": lambda client, got: client.responses.cancel(got["id"]),
    "delete": lambda client, got: client.responses.delete(got["id"]),
    "encoded": lambda client, got: client.get(f"/responses/%72{got['id'][1:]}/input_items", cast_to=str),
}
USES = IN_A_BODY | IN_A_PATH


def delivered(user, model):
    response = whole("responses", "Noted.")
    response["output"].insert(0, {"type": "reasoning", "id": f"rs_{response['id']}", "summary": []})
    model.will(sends(response))
    Talk(user, "responses").say("I'm allergic to hazelnuts.")
    return response


def refusal(gateway, model, use, response, headers):
    """None if it reached the provider."""
    model.will()
    with openai.OpenAI(base_url=f"{gateway.url}/v1", api_key="k", default_headers=headers) as client:
        try:
            USES[use](client, response)
        except openai.APIStatusError as error:
            assert not model.requests
            return error.status_code, error.code, error.param
    assert model.requests
    return None


def as_user(id):
    return {"X-User-Id": id}


@pytest.mark.each_database
@pytest.mark.parametrize("use", USES)
def test_only_its_own_user_can_name_it(customer, model, use):
    gateway, response = customer.gateway, delivered(customer, model)
    expected = (404, None, None if use in IN_A_PATH else "input")
    if use in ("continue", "count", "compact", "odd path"):
        expected = (400, "previous_response_not_found", "previous_response_id")

    for access in ("on", "off", "read-only"):
        assert refusal(gateway, model, use, response, {"X-Memory": access, **as_user("other")}) == expected
        assert refusal(gateway, model, use, response, {"X-Memory": access, **as_user(customer.id)}) is None
    assert refusal(gateway, model, use, response, {}) == (None if use in IN_A_PATH else expected)
    unseen = whole("responses", "Noted.")
    assert refusal(gateway, model, use, unseen, as_user("other")) is None


def test_a_thread_is_refused_so_that_the_sdk_knows_it(customer, model):
    first = Talk(customer, "messages").say("I'm allergic to hazelnuts.", thread={"type": "create"})
    thread = {"type": "continue", "previous_message_id": first.json["id"]}
    model.will()
    client = anthropic.Anthropic(base_url=f"{customer.gateway.url}/u/other", api_key="k")
    with client, pytest.raises(anthropic.NotFoundError) as refused:
        client.beta.messages.create(model="scripted", max_tokens=9, messages=[human("Go on.")], thread=thread)
    assert (type(refused.value).__name__, model.requests) == ("ThreadNotFoundError", [])


def test_it_holds_for_a_cut_stream_a_repeated_reply_and_an_erased_conversation(customer, model):
    talk, cut = Talk(customer, "responses"), whole("responses", "No")
    model.will(raw(response_stream(cut)[0]))
    talk.post(talk.body("Hello", stream=True))
    talk.say("Hello")
    repeated = [talk.post(talk.body("And then?")).json for _ in range(2)]
    for conversation in customer.export("conversation"):
        customer.admin("DELETE", f"/conversations/{conversation['id']}", erase="true")
    assert customer.stored() == []
    assert all(refusal(customer.gateway, model, "list", one, as_user("other")) for one in (cut, *repeated))


def test_an_imported_reply_is_its_users_and_can_be_followed(customer, model):
    response, records = delivered(customer, model), customer.export()
    customer.admin("DELETE", "/users")
    customer.load(records)
    assert refusal(customer.gateway, model, "continue", response, as_user("other"))
    assert refusal(customer.gateway, model, "continue", response, as_user(customer.id)) is None
    assert len(customer.branches()) == 1


def test_merged_users_are_one(customer, model):
    gateway, kept = customer.gateway, customer.gateway.user()
    response = delivered(customer, model)
    assert kept.admin("POST", "/users/merge", {"from": customer.id}).status == 200
    refused = [
        bool(refusal(gateway, model, "continue", response, as_user(id))) for id in (kept.id, customer.id, "other")
    ]
    assert (refused, [len(branch) for branch in kept.branches()]) == ([False, False, True], [4])


def test_aliases_are_one_user_and_a_default_user_is_no_stranger_to_a_retrieval(fronted, model):
    gateway = fronted(identity={"aliases": {"ana": ["ana@work"]}, "default_user": "me"})
    response = delivered(gateway.user("ana"), model)
    assert refusal(gateway, model, "continue", response, as_user("ana@work")) is None
    assert [bool(refusal(gateway, model, use, response, {})) for use in ("continue", "retrieve")] == [True, False]


def test_a_server_that_gives_everyone_the_same_id_serves_everyone(customer, model):
    response = whole("responses", "Noted.")
    for user in (customer, customer.gateway.user()):
        model.will(sends(response))
        Talk(user, "responses").say("Hello")
        assert refusal(customer.gateway, model, "continue", response, as_user(user.id)) is None


@pytest.mark.parametrize("use", ["continue", "retrieve"])
def test_with_the_database_down_the_call_goes_on(customer, model, monkeypatch, use):
    async def down(*args):
        raise StoreError("the database is down")

    response = delivered(customer, model)
    with monkeypatch.context() as patch:
        patch.setattr(customer.gateway.parts.database, "run", down)
        assert refusal(customer.gateway, model, use, response, as_user(customer.id)) is None
    customer.gateway.settle()
