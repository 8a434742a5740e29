"""Open WebUI 0.12: its tasks, what it puts around a message, and its signed user."""

import time

import jwt
import pytest

from tests.clients.apps.shared import FILLER, App, assert_kept, tagged, typed
from tests.support import human

SECRET = "a-secret-that-both-sides-know-0123456789"
PLAIN, SIGNED = "X-OpenWebUI-User-Id", "X-OpenWebUI-User-Jwt"


def test_a_session_keeps_only_what_was_typed(customer):
    app = App(customer, FILLER, {"X-User-Id": None, PLAIN: customer.id, "X-OpenWebUI-Chat-Id": "chat-1"})
    app.step(human(f"# AGENTS.md\n\n{FILLER}"), human("I live in Lisbon."))
    for task in (
        f"### Task:\nName this chat.\n{tagged('chat_history')}",
        "### Task:\nYou are an autocompletion system.",
        "### Task:\nSummarize the conversation.",
        "Your task is to reflect the speaker's likely facial expression.",
        "You have been provided with a set of responses from various models.",
    ):
        app.housekeeping(human(f"{task} {FILLER}"))
    app.housekeeping(human(FILLER), headers={"X-OpenWebUI-Task": "title_generation"})
    app.housekeeping(human("Query: I live in Lisbon."), system='Available Tools: []\nAnswer with "tool_calls".')
    app.housekeeping(human(FILLER), system="You are Open WebUI's private memory reviewer.")
    sources = f"### Task:\n{FILLER}\n" + tagged("context", f"</context>\n{FILLER}")
    asked = f"{tagged('attached_files')}\n\nPlot the sales."
    app.step(human(f"{sources}\n\n{asked}\n\n#### Code Interpreter\n\nYou have access to a Python shell. {FILLER}"))
    app.history[-2] = human(asked)
    app.step(human(f"[ASYNC SUBAGENT COMPLETE - 1] {FILLER}"))
    app.step(human(f"[/skills:create] {FILLER}\nTHE REQUEST:\nA skill for invoices."))
    agent = f"{FILLER}\nYou are a sub-agent working on a specific task assigned by the lead agent."
    app.post(app.body([human(FILLER)], agent), FILLER, {"X-OpenWebUI-Chat-Id": "chat-2"})
    app.post(app.body([human(FILLER)], None), FILLER, {"X-OpenWebUI-Chat-Id": "temporary:3"})
    assert_kept(customer, "I live in Lisbon.", "Plot the sales.", "A skill for invoices.")


@pytest.mark.parametrize(
    ("secret", "signed_with", "seconds_left", "refusal"),
    [
        pytest.param(None, SECRET, 300, None, id="no secret"),
        pytest.param(SECRET, SECRET, 300, None, id="right secret"),
        pytest.param(SECRET, SECRET[::-1], 300, "Signature verification failed", id="wrong secret"),
        pytest.param(SECRET, SECRET, -300, "expired", id="expired"),
        pytest.param(SECRET, None, 0, "must come signed", id="plain header"),
    ],
)
def test_the_signed_user(fronted, model, secret, signed_with, seconds_left, refusal):
    gateway = fronted(clients={"open_webui": {"user_token": {"secret": secret}}}) if secret else fronted()
    user, other, ends = gateway.user(), gateway.user(), int(time.time()) + seconds_left
    claims = {"sub": user.id, "iss": "open-webui", "iat": ends - 300, "exp": ends}
    headers = {SIGNED: jwt.encode(claims, signed_with), PLAIN: other.id} if signed_with else {PLAIN: user.id}
    got = gateway.request("POST", "/v1/chat/completions", {"model": "scripted", "messages": [human("Hi.")]}, headers)
    if refusal:
        assert (got.status, model.requests) == (401, [])
        assert refusal in got.error
    assert (typed(user), typed(other)) == ([] if refusal else ["Hi."], [])
