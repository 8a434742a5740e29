"""opencode 1.19, whose side calls have no header to mark them."""

import pytest

from tests.clients.apps.shared import FILLER, App, assert_kept, blocks, tagged
from tests.support import assistant, human, tool_call, tool_result
from tests.support.apis import Call

BASH = Call("bash", {"command": "ls"})


class Opencode(App):
    def __init__(self, user, folder="/home/ana/shop", root=None):
        place = f"  Working directory: {folder}\n  Workspace root folder: {root or folder}"
        super().__init__(user, f"{FILLER}\n" + tagged("env", f"{place}\n  Is directory a git repo: yes"))
        self.headers = {"User-Agent": "opencode/1.19.5", "x-opencode-session-id": self.id, "x-session-id": self.id}

    def say(self, *parts, reply=None):
        self.step(human(blocks(*parts) if parts[1:] else parts[0]), reply=reply)

    def result(self, text):
        return tool_result(text) | {"tool_call_id": self.history[-1]["tool_calls"][0]["id"]}


def test_a_session_keeps_only_what_was_typed(customer):
    app = Opencode(customer)
    app.housekeeping(human(FILLER), human("We use pnpm."), system="You are a title generator.")
    app.say("We use pnpm.", reply=BASH)
    app.step(app.result("src"), human("Be brief."), reply=BASH)
    app.step(app.result("The user rejected permission."), human("Ask first."), reply=Call("question", {}))
    app.step(app.result('User has answered your questions: "Which db?"="Only SQLite.". Go on.'))
    read = "Called the Read tool with the following input: {}", f"<path>a.txt</path>\n<type>file</type>\n{FILLER}"
    app.say("Explain @a.txt", *read, tagged("system-reminder"))
    app.history[-2] = human(blocks("Explain @a.txt", *read))
    app.history += [human("The following tool was executed by the user"), tool_call("bash"), tool_result("src")]
    app.say(f"{FILLER}\n\n\nBase directory for this skill: /skills/deploy\n{FILLER}\n\nto staging")
    init = f"Create or update `AGENTS.md` for this repository. {FILLER}\nFocus (honor these):\n%s\n\n## Steps\n{FILLER}"
    app.say(init % "")
    app.say(init % "Mention the linter.")
    child = {"x-opencode-session-id": "child", "x-session-id": "child", "x-opencode-parent-session-id": app.id}
    app.post(app.body([human(FILLER)], app.system), FILLER, child)
    app.housekeeping(human(tagged("conversation")), system="You are a context summarization agent.")
    app.history = [human("What did we do so far?"), assistant(FILLER)]
    app.say("Continue if you have next steps, or stop and ask for clarification.")
    app.say("Now add a discount.")
    words = "We use pnpm.", "Be brief.", "Ask first.", "Only SQLite.", "Explain @a.txt", "to staging"
    assert_kept(customer, *words, "Mention the linter.", "Now add a discount.")


@pytest.mark.parametrize("piped", ["", f"\n{FILLER}\n"], ids=["alone", "piped"])
def test_the_quotes_that_run_adds_are_taken_off(customer, piped):
    Opencode(customer).say(r'"Add \"zod\" to it."' + piped)
    assert_kept(customer, 'Add "zod" to it.')
