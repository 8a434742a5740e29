"""Requests that name what the provider stores, in the place of sending it: references and threads."""

from itertools import pairwise

import anthropic
import openai
import pytest

from tests.support import human, memory
from tests.support.apis import Call, Talk

REASONING = {"type": "reasoning", "id": "rs_1", "summary": []}
SESAME = memory("I cannot eat sesame.", category="constraint")


class Referring:
    """Sends a reply's items of these kinds back as references, as the Vercel AI SDK does."""

    def __init__(self, user, kinds=("message", "reasoning"), system="Be brief.", stream=False):
        self.user, self.kinds, self.stream = user, kinds, stream
        self.items = [{"role": "system", "content": system}]

    def send(self, item):
        self.items.append(item)
        with openai.OpenAI(base_url=f"{self.user.gateway.url}/u/{self.user.id}/v1", api_key="k") as client:
            got = client.responses.create(model="scripted", input=self.items, stream=self.stream)
            output = (list(got)[-1].response if self.stream else got).output
        for one in output:
            self.items.append({"type": "item_reference", "id": one.id} if one.type in self.kinds else one.to_dict())
        return output

    def answer(self, output, text):
        return self.send({"type": "function_call_output", "call_id": output[-1].call_id, "output": text})


@pytest.mark.each_database
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("kinds", [("message", "reasoning"), ("message", "reasoning", "function_call")])
def test_a_reference_is_the_reply_that_it_names(customer, model, kinds, stream):
    customer.load([SESAME])
    client = Referring(customer, kinds, "Be brief. " * 450, stream)
    model.will("Hi.", [REASONING, "Let me look.", Call("weather", {})], Call("clock", {}), "Take a coat.", "Good.")

    client.send(human("Hello"))
    client.answer(client.answer(client.send(human("Will it rain?")), "Showers."), "Noon.")
    client.send(human("I live in Tartu."))

    loop = ["Will it rain?", "Let me look.", "Showers.", "clock()", "Noon.", "Take a coat."]
    assert customer.branches() == [["Hello", "Hi.", *loop, "I live in Tartu.", "Good."]]
    sent = [got.json["input"] for got in model.requests]
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(sent))
    assert (model.last.body.count(b"sesame"), "Current turn: 3" in sent[-1][-1]["content"]) == (1, True)


def test_a_reference_tells_equal_conversations_apart_and_needs_no_type_or_earlier_message(customer):
    talk = Talk(customer, "responses")
    first, _ = (talk.post(talk.body("Hello"), {"X-Conversation-Id": id}) for id in "ab")
    reference = {"id": first.json["output"][0]["id"]}
    for before in ([human("Hello")], []):
        got = talk.post(talk.body(input=[*before, reference, human("And then?")]))
        assert got.headers["X-Conversation-Id"] == "a"
    assert customer.branches() == [["Hello", "Noted."], ["Hello", "Noted.", "And then?", "Noted."]]


def test_an_unknown_reference_still_ends_a_tool_loop(customer):
    call = {"type": "function_call", "call_id": "c", "name": "weather", "arguments": "{}"}
    result = {"type": "function_call_output", "call_id": "c", "output": "Showers."}
    talk, reference = Talk(customer, "responses"), {"type": "item_reference", "id": "msg_never_seen"}
    talk.post(talk.body(input=[human("Will it rain?"), call, result, reference, human("I live in Tartu.")]))
    assert customer.stored() == ["I live in Tartu.", "Noted."]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("rounds", [0, 2])
def test_a_messages_thread_is_one_conversation_and_keeps_its_system_text(fronted, model, stream, rounds):
    user = (fronted(second_pass={"rounds": rounds}) if rounds else fronted()).user()
    user.load([SESAME])
    model.will("Hi.", Call("weather", {}), "Take a coat.", "Good.")

    with anthropic.Anthropic(base_url=f"{user.gateway.url}/u/{user.id}", api_key="k") as client:
        thread = client.beta.messages.thread(model="scripted", max_tokens=64, system="Be brief.")

        def send(content):
            if not stream:
                return thread.send(human(content))
            with thread.stream(human(content)) as events:
                return events.get_final_message()

        send("Hello")
        call = send("Will it rain?").content[-1]
        send([{"type": "tool_result", "tool_use_id": call.id, "content": "Showers."}])
        send("I live in Tartu.")

    loop = ["Will it rain?", "weather()", "Showers.", "Take a coat."]
    assert user.branches() == [["Hello", "Hi.", *loop, "I live in Tartu.", "Good."]]
    first, *later = (got.json for got in model.requests)
    assert ("sesame" in first["system"], "Current turn" in first["system"], "tools" in first) == (True, False, False)
    assert [body.keys() & {"system", "tools"} for body in later] == [set()] * 3
    assert [got.body.count(b"sesame") for got in model.requests] == [1, 0, 0, 0]
    assert "Current turn: 3" in later[-1]["messages"][0]["content"]


def test_a_thread_that_began_elsewhere_gets_no_system_text(customer, model):
    customer.load([SESAME])
    Talk(customer, "messages").say("Hello", thread={"type": "continue", "previous_message_id": "msg_never_seen"})
    assert ("system" in model.last.json, "sesame" in model.last.json["messages"][0]["content"]) == (False, True)
