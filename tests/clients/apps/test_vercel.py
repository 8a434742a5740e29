"""The Vercel AI SDK 6, which names no conversation."""

import pytest

from tests.clients.apps.shared import FILLER, App, assert_kept, blocks
from tests.support import human, tool_result
from tests.support.apis import Call

SDK = {"User-Agent": "ai/6.0.347 ai-sdk/provider-utils/4.0.66"}
WEATHER = Call("weather", {"city": "Lisbon"})


def assert_one_conversation(user):
    assert_kept(user, "Will it rain?", "I am vegetarian.")
    assert user.branches() == [["Will it rain?", "weather()", "Showers.", "Take a coat.", "I am vegetarian.", "Noted."]]


def test_a_tool_loop_on_chat(customer):
    app = App(customer, FILLER, SDK)
    app.step(human("Will it rain?"), reply=WEATHER)
    app.step(tool_result("Showers.") | {"tool_call_id": app.history[-1]["tool_calls"][0]["id"]}, reply="Take a coat.")
    app.step(human("I am vegetarian."), reply="Noted.")
    assert_one_conversation(customer)


@pytest.mark.parametrize("by_reference", [False, True])
def test_a_tool_loop_on_responses(customer, by_reference):
    app = App(customer, FILLER, SDK)
    app.api = "responses"
    app.step(human(blocks("Will it rain?", kind="input_text")), reply=WEATHER)
    call = {key: value for key, value in app.history.pop().items() if key not in ("id", "status")}
    result = {"type": "function_call_output", "call_id": call["call_id"], "output": "Showers."}
    app.step(call, result, reply="Take a coat.")
    said = app.history.pop()
    resent = {"type": "item_reference"} if by_reference else {"role": "assistant", "content": said["content"]}
    app.step(resent | {"id": said["id"]}, human(blocks("I am vegetarian.", kind="input_text")), reply="Noted.")
    assert_one_conversation(customer)
