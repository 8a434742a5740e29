"""Codex 0.177, which says what each call is for in one header."""

import json

from tests.clients.apps.shared import FILLER, App, assert_kept, blocks, tagged
from tests.support.apis import Call

EXEC = Call("exec_command", {"cmd": "ls"})


def item(*parts, role="user"):
    return {"type": "message", "role": role, "content": blocks(*parts, kind="input_text")}


class Codex(App):
    api = "responses"

    def __init__(self, user, folder="/home/ana/shop", root=None, remote=None):
        super().__init__(user)
        self.workspaces = {root or folder: {"associated_remote_urls": {"origin": remote}} if remote else {}}
        self.headers = {"originator": "codex-tui", "thread-id": self.id, "session-id": self.id, **self.call()}
        place = tagged("environment_context", f"  <cwd>{folder}</cwd>\n{FILLER}")
        self.opening = [item(FILLER, role="developer"), item(f"# AGENTS.md instructions for {folder}\n{FILLER}", place)]
        self.history += self.opening

    def call(self, kind="turn", source="user"):
        about = {"request_kind": kind, "thread_source": source, "workspaces": self.workspaces}
        return {"x-codex-turn-metadata": json.dumps(about, separators=(",", ":"))}

    def body(self, messages, system):
        return {"input": messages, "store": False}

    def say(self, *parts, reply=None):
        self.step(item(*parts), reply=reply)

    def output(self, text):
        return {"type": "function_call_output", "call_id": self.history[-1]["call_id"], "output": text}


def test_a_session_keeps_only_what_was_typed(customer):
    app = Codex(customer)
    for kind, source in ("turn", "thread_title"), ("turn", "system"), ("turn", "guardian_review"), ("memory", "user"):
        app.housekeeping(*app.opening, item(FILLER), headers=app.call(kind, source))
    app.say(f"We use pnpm.\n\n{tagged('stdin')}", reply=EXEC)
    app.step(app.output("Process exited with code 0"), item("Be brief."), reply=EXEC)
    aborted = app.output("aborted by user after 1.3s"), item(tagged("turn_aborted"), role="developer")
    app.step(*aborted, item("Stop, ask first."), reply=Call("request_user_input", {"question": "Which?"}))
    app.step(app.output('{"answers":{"db":{"answers":["pg","user_note: Only SQLite."]}}}'))
    app.step(item(tagged("user_shell_command")), item("$deploy to staging"), item(tagged("skill")))
    app.say(f"Generate a file named AGENTS.md that serves as a contributor aid. {FILLER}")
    app.say(tagged("subagent_notification"))
    app.say("Implement the plan.")
    picture = {"type": "input_image", "image_url": "data:image/png;base64,AAAA"}
    app.say('<image name=[Image #1] path="p.png">', picture, "</image>", "What is this?")
    goal = f'User set the goal: "Pass the tests"\nUser set goal status: "active". {FILLER}'
    app.say(f'<codex_internal_context source="user_goal">\n{goal}\n</codex_internal_context>')
    child = {"thread-id": "child", "x-codex-parent-thread-id": app.id, "x-openai-subagent": "collab_spawn"}
    app.post(app.body([*app.history, item(FILLER)], None), FILLER, child | app.call(source="subagent"))
    compact = item(f"You are performing a CONTEXT CHECKPOINT COMPACTION. {FILLER}")
    app.housekeeping(*app.history, compact, headers=app.call("compaction"))
    words = "We use pnpm.", "Be brief.", "Stop, ask first.", "$deploy to staging", "What is this?"
    app.history = [*map(item, words), item(f"Another language model started to solve this problem. {FILLER}")]
    app.step(*app.opening, item("Now add a discount."))
    assert_kept(customer, *words[:3], "Only SQLite.", *words[3:], "Pass the tests", "Now add a discount.")


def test_an_automatic_compaction_does_not_repeat_the_message(customer):
    app = Codex(customer)
    app.say("Run it and go on.", reply=EXEC)
    app.housekeeping(*app.history, app.output("Fine."), item(FILLER), headers=app.call("compaction"))
    app.history.pop()
    app.say(f"Another language model started to solve this problem. {FILLER}")
    app.say("Thanks.")
    assert_kept(customer, "Run it and go on.", "Thanks.")
