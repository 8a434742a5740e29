import json

import pytest

from tests.support import assistant, human, instruction, memory, system, tool_call, tool_result
from tests.support.apis import APIS, Call, Talk, whole

# Over the 1,024 tokens at which `auto` starts to append.
LONG = "Be brief. " * 450
SESAME = memory("I cannot eat sesame.", category="constraint", id="sesame")
HOLDING = "SELECT message FROM additions WHERE in_system || in_message LIKE ? AND user_id = ?"


def test_with_no_system_message_one_is_put_first(user):
    got = user.send([human("Hi")])
    assert got.messages == [system(got.added), human("Hi")]


@pytest.mark.parametrize("role", ["system", "developer"])
def test_the_block_follows_the_clients_own_text_in_its_role(user, role):
    got = user.send([{"role": role, "content": " Be brief. "}, human("Hi")])
    assert got.messages == [{"role": role, "content": f" Be brief. \n\n{got.added}"}, human("Hi")]


def test_a_list_of_parts_gains_one_after_the_cache_marker(user):
    part = {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}
    first, *rest = user.send([system([part]), human("Hi")]).messages[0]["content"]
    assert (first, [added["type"] for added in rest]) == (part, ["text"])


@pytest.mark.parametrize("first", [system(""), system(None), system([]), {"role": "system"}])
def test_an_empty_system_message_is_filled(user, first):
    got = user.send([first, human("Hi")])
    assert (len(got.messages), got.turn) == (2, 1)


@pytest.mark.parametrize(
    ("messages", "at"),
    [
        ([system("One."), system("Two."), human("Hi"), system("Three.")], 1),
        ([human("Hi"), assistant("Hello."), system("Late."), human("Well?")], 2),
    ],
)
def test_only_one_system_message_changes(user, messages, at):
    seen = user.send(messages).messages
    assert [number for number, pair in enumerate(zip(messages, seen, strict=True)) if pair[0] != pair[1]] == [at]


def test_user_placement_puts_the_block_in_the_newest_human_message(start_gateway):
    user = start_gateway(prompt={"placement": "user"}).user()
    before, after = [human("Hi"), assistant("Hello.")], [tool_call("weather"), tool_result("Dry.")]

    got = user.send([*before, human("Rain?"), *after])

    assert got.messages == [*before, human(f"Rain?\n\n{got.added}"), *after]
    assert (got.turn, user.stored()[0]) == (2, "Rain?")


def grew(before, after):
    """Whether the later request is the earlier one with more at the end of its list, byte for byte."""
    return after.body.startswith(before.body.removesuffix(b"]}"))


def newest(request):
    return (request.json.get("messages") or request.json["input"])[-1]["content"]


@pytest.mark.each_database
def test_a_long_conversation_only_grows_across_tools_and_a_restart(start_gateway, model):
    gateway = start_gateway(upstream={"url": model.url})
    talks = [Talk(gateway.user(), api, LONG) for api in APIS]
    seen = {}
    for talk in talks:
        talk.user.load([SESAME, memory("My dog Pontu is a beagle.")])
        model.will("Hi.", Call("weather", {}))
        talk.say("Hello")
        talk.say("Will it rain?")
        talk.give_result("Showers.")
        talk.say("What is my dog called?")
        seen[talk] = list(model.requests)
    gateway.restart()
    for talk, requests in seen.items():
        talk.say("Is my dog a big one?")
        assert all(map(grew, requests, [*requests[1:], model.last]))
        assert [model.last.body.count(text) for text in (b"sesame", b"beagle", b"Current turn")] == [1, 1, 4]


def test_a_regeneration_is_the_same_request_and_an_edit_keeps_what_came_before(customer, model):
    talk = Talk(customer, "chat", LONG)
    talk.say("Hello")
    for text in ("Will it rain?", "Will it rain?", "Will it snow?"):
        talk.post(talk.body(text))
    first, asked, again, edited = model.requests
    assert (again.body, grew(first, edited)) == (asked.body, True)


@pytest.mark.each_database
@pytest.mark.parametrize("erase", ["false", "true"])
@pytest.mark.parametrize("api", APIS)
def test_a_deleted_memory_is_not_sent_again(customer, model, api, erase):
    customer.load([SESAME, memory("I cannot eat celery.", category="constraint")])
    talk = Talk(customer, api, LONG)
    talk.say("Hello")
    model.will(Call("weather", {}))
    talk.say("Will it rain?")
    assert b"sesame" in model.last.body

    customer.admin("DELETE", "/memories/sesame", erase=erase)
    talk.give_result("Showers.")
    talk.say("Thanks.")

    assert [(b"sesame" in got.body, b"celery" in got.body) for got in model.requests[1:]] == [(False, True)] * 2
    assert grew(*model.requests[1:])


@pytest.mark.parametrize("erase", ["false", "true"])
def test_nor_is_one_that_was_deleted_while_the_model_was_answering(customer, model, erase):
    def delete_then_answer(wire):
        customer.admin("DELETE", "/memories/sesame", erase=erase)
        wire.respond(200, json.dumps(whole("chat", "Hi.")).encode())

    customer.load([SESAME])
    model.will(delete_then_answer)
    talk = Talk(customer, "chat", LONG)
    talk.say("Hello")
    talk.say("Will it rain?")
    assert [b"sesame" in got.body for got in model.requests] == [True, False]


def test_nothing_is_replayed_for_an_erased_user(customer, model):
    customer.load([SESAME])
    talk = Talk(customer, "chat", LONG)
    talk.say("Hello")
    customer.admin("DELETE", "/users")
    talk.say("Will it rain?")
    assert [b"sesame" in got.body for got in model.requests] == [True, False]


def tell_elsewhere(customer, text):
    Talk(customer, "chat").say(text)
    customer.gateway.settle()


@pytest.mark.each_database
def test_what_was_superseded_is_taken_back_once_and_can_be_erased(customer, model):
    tell_elsewhere(customer, "I live in Kuressaare.")
    [old] = customer.memories()
    talk = Talk(customer, "chat", LONG)
    talk.say("Where do I live?")
    first = model.last
    tell_elsewhere(customer, "I live in Rakvere now.")

    talk.say("Which town do I live in?")
    assert grew(first, model.last)
    assert ("No longer true: I live in Kuressaare." in newest(model.last), b"Rakvere" in model.last.body) == (
        True,
        True,
    )
    talk.say("Thanks.")
    assert model.last.body.count(b"No longer true") == 1

    customer.admin("DELETE", f"/memories/{old['id']}", erase="true")
    talk.say("Goodbye.")
    assert b"Kuressaare" not in model.last.body
    assert customer.gateway.run(customer.gateway.parts.database.run(HOLDING, "%Kuressaare%", customer.id)) == []


def test_what_becomes_true_again_is_said_again(customer, model):
    talk = Talk(customer, "chat", LONG)
    for number, town in enumerate(["Haapsalu", "Rakvere", "Haapsalu"]):
        tell_elsewhere(customer, f"I live in {town}.")
        talk.say(f"Where do I live? ({number})")
    assert "- I live in Haapsalu." in newest(model.last)


def test_a_withdrawn_instruction_is_taken_back(customer, model):
    customer.load([instruction("Sign off with a proverb.")])
    tell_elsewhere(customer, "From now on, always answer in French.")
    talk = Talk(customer, "chat", LONG)
    talk.say("Hello")
    first = model.last
    tell_elsewhere(customer, "Stop answering in French.")
    talk.say("Will it rain?")
    assert grew(first, model.last)
    assert "No longer in force: From now on, always answer in French." in newest(model.last)
    assert model.last.body.count(b"proverb") == 1


def test_a_compacted_history_gets_a_new_block(customer, model):
    customer.load([SESAME])
    talk = Talk(customer, "chat", LONG)
    talk.say("Hello")
    talk.say("Will it rain?")
    del talk.transcript[1:3]
    talk.say("Thanks.")
    assert (model.last.body.count(b"sesame"), b"Current turn: 2" in model.last.body) == (1, False)


def test_at_the_cap_the_block_is_built_anew(fronted, model):
    talk = Talk(fronted(prompt={"max_added": 400}).user(), "chat", LONG)
    talk.user.load([SESAME])
    for number in range(12):
        talk.say(f"Step {number}?")
    kept = list(map(grew, model.requests, model.requests[1:]))
    assert 0 < kept.count(False) <= 3
    assert all(got.body.count(b"sesame") == 1 for got in model.requests)


@pytest.mark.parametrize(
    ("name", "window", "size", "reply"),
    [
        ("small", 2048, 100, 0),
        ("small", 2048, 1700, 0),
        ("small", 2048, 2000, 0),
        ("small", 2048, 300, 1600),
        ("gpt-4", 8192, 7200, 0),
        ("gpt-4", 8192, 4000, 4000),
        ("gpt-4", 8192, 1000, 7000),
    ],
)
def test_additions_never_push_a_request_past_the_window(fronted, model, name, window, size, reply):
    user = fronted(upstream={"routes": [{"model": "small", "context_window": 2048}]}).user()
    user.load([instruction(f"Rule {number}: " + "keep it plain, " * 8) for number in range(40)])
    talk = Talk(user, "chat", "word" * size, model=name, max_tokens=reply or None)
    for text in ("Hello", "Go on."):
        talk.say(text)
        seen = sum(len(said["content"]) for said in model.last.json["messages"]) / 4
        assert seen + reply <= window
        assert seen - size <= window / 4 + 10
    assert size > 100 or b"Rule" in model.last.body


@pytest.mark.each_database
def test_a_deleted_memory_is_not_sent_again_as_history_data(customer, model):
    tell_elsewhere(customer, "I'm allergic to hazelnuts. I ran 5 km around Ropka today. What is a good stretch?")
    talk = Talk(customer, "chat", LONG)
    talk.say("How many times did I run in the last 7 days?")
    assert "Ropka" in newest(model.last)
    for row in customer.memories():
        customer.admin("DELETE", f"/memories/{row['id']}")
    talk.say("Thanks.")
    assert b"Ropka" not in model.last.body


def test_messages_that_overflow_a_small_window_count_as_not_sent(start_gateway):
    user = start_gateway(prompt={"context_window": 2048}).user()
    user.say("My dog is called Biscuit.")
    assert "Biscuit" not in user.say("What is my dog called?").added
    user.say("Tell me about tides. " + "word " * 2000)

    assert "Biscuit" in user.say("What is my dog called?").added
