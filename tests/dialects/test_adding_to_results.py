"""A person's words can be inside a tool's result, and then the addition goes there."""

import json

import pytest
from openai.types.responses import ResponseInputItem
from pydantic import TypeAdapter

from gateway.dialects.chat import Chat
from gateway.dialects.document import Document
from gateway.dialects.responses import Responses
from gateway.domain.additions import Insertions
from tests.support import human
from tests.support.apis import Call, Talk

PART, ADDED = {"type": "input_text", "text": "Yes."}, {"type": "input_text", "text": "ours"}
RUN = {"stdout": "Yes.", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}


def inserted(dialect, key, items):
    document = Document(json.dumps({key: items}).encode())
    dialect.insert(document, Insertions(after={len(items) - 1: "ours"}))
    return json.loads(document.edited())[key][-1]


@pytest.mark.parametrize(
    ("kind", "own", "changed"),
    [
        ("function_call_output", {"output": "Yes."}, {"output": "Yes.\n\nours"}),
        ("function_call_output", {"output": [PART]}, {"output": [PART, ADDED]}),
        ("custom_tool_call_output", {"output": [PART]}, {"output": [PART, ADDED]}),
        ("apply_patch_call_output", {"status": "failed", "output": "Yes."}, {"output": "Yes.\n\nours"}),
        ("shell_call_output", {"output": [RUN]}, {"output": [RUN | {"stdout": "Yes.\n\nours"}]}),
        ("shell_call_output", {"output": []}, {}),
        ("computer_call_output", {"output": {"type": "computer_screenshot", "file_id": "f"}}, {}),
        ("tool_search_output", {"tools": []}, {}),
        (
            "mcp_approval_response",
            {"approval_request_id": "a", "approve": False, "reason": "No."},
            {"reason": "No.\n\nours"},
        ),
    ],
)
def test_a_responses_result_stays_valid(kind, own, changed):
    item = {"type": kind, "call_id": "c", **own}
    got = inserted(Responses(), "input", [human("Go."), item])
    assert got == item | changed
    TypeAdapter(ResponseInputItem).validate_python(got)


@pytest.mark.parametrize(
    ("role", "is_marked", "expected"),
    [
        ("tool", False, "Yes.\n\nours"),
        ("tool", True, [{"type": "text", "text": "Yes."}, {"type": "text", "text": "ours"}]),
        ("function", True, "Yes.\n\nours"),
    ],
)
def test_a_chat_result_stays_valid(role, is_marked, expected):
    asked = human([{"type": "text", "text": "Go.", "cache_control": {"type": "ephemeral"}}] if is_marked else "Go.")
    assert inserted(Chat(), "messages", [asked, {"role": role, "content": "Yes."}]) == {
        "role": role,
        "content": expected,
    }


def test_codex_gets_its_addition_after_a_typed_answer(customer, model):
    talk = Talk(customer, "responses", "Be brief. " * 450)
    codex = {"originator": "codex_cli_rs", "User-Agent": "codex_cli_rs/0.177.4"}
    model.will(Call("request_user_input", {}))
    [call] = talk.post(talk.body("Plan it."), codex).json["output"]
    typed = json.dumps({"answers": {"where": {"answers": ["user_note: I live in Tartu."]}}})
    result = {"type": "function_call_output", "call_id": call["call_id"], "output": typed}

    talk.post(talk.body(input=[human("Plan it."), call, result]), codex)

    sent = model.last.json["input"][-1]
    assert (sent.keys(), sent["output"].startswith(typed)) == (result.keys(), True)
    assert "Current turn: 2" in sent["output"]
