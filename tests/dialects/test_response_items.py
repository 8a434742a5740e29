"""The items of the Responses API that are not messages, and where the block goes among them."""

import json

import openai
import pytest

from gateway.dialects.document import Document
from gateway.dialects.responses import Responses
from gateway.domain.additions import Insertions
from gateway.upstream.routes import OPENAI_URL, Provider
from tests.support import human, memory
from tests.support.apis import Call, Talk


def ran(stdout="", stderr="", **outcome):
    return {"type": "shell_call_output", "output": [{"stdout": stdout, "stderr": stderr, "outcome": outcome}]}


SHELL = {"type": "shell_call", "action": {"commands": ["cd app", "make"], "timeout_ms": None}}
LOCAL = {"type": "local_shell_call", "action": {"type": "exec", "command": ["ls", "my files"], "env": {}}}
PATCH = {"type": "apply_patch_call", "operation": {"type": "delete_file", "path": "a.py"}}
CLICK = {"type": "click", "button": "left", "x": 1, "y": 2}
MAKE, LS, EXIT_2 = {"command": "cd app\nmake"}, {"command": "ls 'my files'"}, '{"metadata": {"exit_code": 2}}'
STEPS = {
    "shell": (SHELL, ran("Built.", type="exit", exit_code=0), "shell", MAKE, "Built."),
    "shell fails": (SHELL, ran("", "No rule.", type="exit", exit_code=2), "shell", MAKE, "Error:\nNo rule."),
    "shell times out": (SHELL, ran(type="timeout"), "shell", MAKE, "Error:"),
    "local shell": (LOCAL, {"type": "local_shell_call_output", "output": "a.py"}, "shell", LS, "a.py"),
    "local shell fails": (LOCAL, {"type": "function_call_output", "output": EXIT_2}, "shell", LS, f"Error:\n{EXIT_2}"),
    "patch fails": (
        PATCH,
        {"type": "apply_patch_call_output", "status": "failed", "output": "No file."},
        "apply_patch",
        PATCH["operation"],
        "Error:\nNo file.",
    ),
    "computer": (
        {"type": "computer_call", "action": CLICK | {"keys": None}, "pending_safety_checks": []},
        {"type": "computer_call_output", "output": {"type": "computer_screenshot", "image_url": "data:,PIXELS"}},
        "computer",
        {"action": CLICK},
        "",
    ),
    "tool search": (
        {"type": "tool_search_call", "execution": "client", "arguments": {"query": "rain"}},
        {"type": "tool_search_output", "execution": "client", "tools": [{"type": "function", "name": "weather"}]},
        "tool_search",
        {"query": "rain"},
        "weather",
    ),
    "video": (
        {"type": "video_read_call", "execution": "client", "video_id": "v"},
        {"type": "video_read_call_output", "execution": "client", "output": "Unreadable."},
        "video_read",
        {"video_id": "v"},
        "Unreadable.",
    ),
    "approval": (
        {"type": "mcp_approval_request", "name": "send", "arguments": "{}", "server_label": "mail"},
        {"type": "mcp_approval_response", "approve": False, "approval_request_id": "item_1"},
        "send",
        {},
        "Error:\nRefused.",
    ),
}
IDS = {"id": "item_1", "call_id": "call_1"}


@pytest.mark.parametrize("kept", [False, True], ids=["resent", "kept by the provider"])
@pytest.mark.parametrize(("call", "result", "name", "arguments", "text"), STEPS.values(), ids=STEPS)
def test_what_the_client_runs_is_a_tool_step(customer, model, kept, call, result, name, arguments, text):
    model.will([call | IDS], "Done.")
    result = result | {"call_id": "call_1"}
    with openai.OpenAI(base_url=f"{customer.gateway.url}/u/{customer.id}/v1", api_key="k") as client:
        first = client.responses.create(model="scripted", input="Go on.")
        rest = {"previous_response_id": first.id} if kept else {}
        client.responses.create(
            model="scripted", input=[*([] if kept else [human("Go on."), *first.output]), result], **rest
        )

    assert model.last.json["input"][-1] == result
    _, called, answered, _ = customer.export("message")
    assert [(one["name"], json.loads(one["arguments"])) for one in called["tool_calls"]] == [(name, arguments)]
    # With the call out of sight, a function's output is not known to be a shell's.
    is_unknown = kept and result["type"] == "function_call_output"
    assert (answered["role"], answered["content"]) == ("tool", EXIT_2 if is_unknown else text)
    assert len(customer.branches()) == 1


@pytest.mark.parametrize(
    "pair",
    [
        [SHELL | {"environment": {"type": "container_reference", "container_id": "c"}}, ran(type="exit", exit_code=0)],
        [{"type": "tool_search_call", "execution": "server"}, {"type": "tool_search_output", "execution": "server"}],
        [{"type": "clock_call"}, {"type": "clock_call_output", "output": "2026-01-01T00:00:00Z"}],
    ],
)
def test_what_the_provider_runs_is_no_step(customer, model, pair):
    talk = Talk(customer, "responses")
    model.will([*(item | IDS for item in pair), "Done."])
    talk.say("Go on.")
    talk.say("Thanks.")
    assert customer.branches() == [["Go on.", "Done.", "Thanks.", "Noted."]]
    assert not any(record["tool_calls"] for record in customer.export("message"))


@pytest.mark.parametrize("lead", [[], [{"role": "developer", "content": "Be brief."}]])
def test_additional_tools_take_no_text(customer, model, lead):
    talk = Talk(customer, "responses")
    tools = {"type": "additional_tools", "role": "developer", "tools": [talk.tool("weather")]}
    talk.transcript += [tools, *lead]
    model.will(Call("weather", {}))

    talk.say("Will it rain?")
    talk.give_result("Showers.")

    [developer] = [item for item in model.last.json["input"] if item.get("role") == "developer" and item != tools]
    assert (tools in model.last.json["input"], "<memory>" in developer["content"]) == (True, True)
    assert customer.branches() == [["Will it rain?", "weather()", "Showers.", "Noted."]]
    assert Responses().read_prompt(talk.body()).tools == ("weather",)


@pytest.mark.parametrize("input", ["Hello", [human("Hello")], [human([{"type": "input_text", "text": "Hello"}])]])
@pytest.mark.parametrize("fields", [{"instructions": "Be brief."}, {"conversation": "conv_1"}])
def test_no_second_system_message_is_added(customer, model, input, fields):
    customer.load([memory("I cannot eat sesame.", category="constraint")])
    talk = Talk(customer, "responses", **fields)
    talk.post(talk.body(input=input))
    sent = model.last.json
    assert (sent | {"input": input}, "sesame" in json.dumps(sent["input"])) == (talk.body(input=input), True)
    assert isinstance(input, str) or [item["role"] for item in sent["input"]] == ["user"]
    assert (type(sent["input"]), customer.stored()) == (type(input), ["Hello", "Noted."])


def test_beside_instructions_a_long_prompt_still_only_grows(customer, model):
    customer.load([memory("I cannot eat sesame.", category="constraint")])
    talk = Talk(customer, "responses", "Be brief. " * 450)
    talk.say("Hello")
    [first] = model.last.json["input"]
    talk.say("And then?")
    assert (model.last.json["input"][0], model.last.body.count(b"sesame")) == (first, 1)


@pytest.mark.parametrize(
    ("url", "roles"),
    [
        (OPENAI_URL, ["developer", "user"]),
        ("https://shop.openai.azure.com/openai/v1", ["developer", "user"]),
        ("https://api.groq.com/openai/v1", ["user"]),
    ],
)
def test_openai_itself_gets_a_developer_item_beside_instructions(url, roles):
    document = Document(json.dumps({"instructions": "Be brief.", "input": [human("Hello")]}).encode())
    Responses(Provider(url).is_openai).insert(document, Insertions("Notes."))
    assert [item["role"] for item in json.loads(document.edited())["input"]] == roles
