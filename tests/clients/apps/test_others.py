"""The smaller coding agents, in the shapes that they sent. docs/clients.md has their versions."""

from typing import NamedTuple

import pytest

from tests.clients.apps.shared import FILLER, App, assert_kept, blocks, tagged
from tests.clients.apps.test_claude_code import ClaudeCode
from tests.support import human, tool_result
from tests.support.apis import Call

ROOT, NAMESAKE = "/home/ana/shop", "/home/ana/forks/shop"


class Shape(NamedTuple):
    headers: dict
    system: str
    # The user messages of one turn. A tuple is a message in parts.
    turn: tuple = ("{words}",)
    # The system and user text of a call of its own.
    side_call: tuple = ()
    knows_repository: bool = False


SHAPES = {
    "qwen": Shape(
        {"User-Agent": "QwenCode/0.24.4 (linux; x64)"},
        "# Git Repository",
        (
            (
                tagged("system-reminder", "This is the Qwen Code.\nI'm currently working in the directory: {folder}"),
                "{words}",
            ),
        ),
        ("You are now acting as the managed memory", FILLER),
        knows_repository=True,
    ),
    "pi": Shape(
        {"User-Agent": "pi/1.11.0"},
        tagged("cwd", "{folder}"),
        side_call=("You are a context summarization assistant.", FILLER),
    ),
    "kilo": Shape(
        {"User-Agent": "kilo/latest/7.7.9/cli"},
        "You are Kilo,",
        (('"{words}"', tagged("environment_details", "Working directory: {folder}\nWorkspace root folder: {root}")),),
        ("You are a title generator.", FILLER),
        knows_repository=True,
    ),
    "cline": Shape(
        {},
        "You are Cline,\n4. Working Directory: {folder}",
        ("{words}", f"[SYSTEM] This run is not complete {FILLER}"),
        ("Summarize the provided coding session into", FILLER),
    ),
    "continue": Shape(
        {},
        "You are an agent in the Continue CLI.\n<env>\nWorking directory: {folder}\nIs directory a git repo: true",
        knows_repository=True,
    ),
    "goose": Shape(
        {},
        "You are a general-purpose AI agent called goose",
        ("{words}\n" + tagged("turn-context", FILLER + "\n<working-directory>{folder}</working-directory>"),),
        (FILLER, f"---BEGIN HINTS ({FILLER})"),
    ),
    "crush": Shape(
        {"User-Agent": "OpenAI/Go 2.7.1"},
        "You are Crush,\n<env>\nWorking directory: {folder}\nIs directory a git repo: no",
        (tagged("system_reminder"), "{words}"),
        ("you will generate a short title based on the first message a user", FILLER),
    ),
    "copilot": Shape(
        {},
        "You are the GitHub Copilot CLI,\n* Current working directory: {folder}\n* Git repository root: {root}",
        (tagged("current_datetime") + "\n\n{words}",),
        knows_repository=True,
    ),
    "vibe": Shape(
        {},
        FILLER + "\nYou are Mistral Vibe,\nAbsolute path: {folder}\nCurrent branch: main",
        ("{words}\n\nResource: file://{folder}/a.txt\n````\n" + FILLER + "\n````",),
        ("You write short, descriptive titles for coding-agent", FILLER),
        knows_repository=True,
    ),
    "kimi": Shape(
        {"User-Agent": "kimi-code-cli/2.1.0"},
        "The current working directory is `{folder}`.",
        ("{words}", tagged("system-reminder")),
        (FILLER, f"You are about to run out of context. Create a handoff {FILLER}"),
    ),
}
SHAPES["kilo, other providers"] = SHAPES["kilo"]._replace(headers={"User-Agent": "Kilo-Code/7.7.9 runtime/bun/1.3.14"})
each_agent = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


class Agent(App):
    def __init__(self, user, shape, root=ROOT, below=""):
        self.shape, self.place = shape, {"root": root, "folder": root + below}
        super().__init__(user, f"{shape.system.format(**self.place)}\n{FILLER}", shape.headers)

    def say(self, words, reply=None):
        def filled(text):
            return blocks(*map(filled, text)) if isinstance(text, tuple) else text.format(words=words, **self.place)

        self.step(*(human(filled(message)) for message in self.shape.turn), reply=reply)


@each_agent
def test_a_session_keeps_only_what_was_typed(customer, shape):
    app = Agent(customer, shape)
    app.say("We use pnpm.", reply=Call("bash", {"command": "ls"}))
    app.step(tool_result("src") | {"tool_call_id": app.history[-1]["tool_calls"][0]["id"]})
    if shape.side_call:
        app.housekeeping(human(shape.side_call[1]), system=shape.side_call[0])
    app.say("Ran `make` and it failed.")
    assert_kept(customer, "We use pnpm.", "Ran `make` and it failed.")


@each_agent
def test_the_project_is_the_repository(customer, shape):
    project = Agent(customer, shape).project()
    assert project == ClaudeCode(customer, ROOT).project() != Agent(customer, shape, NAMESAKE).project()
    assert (Agent(customer, shape, below="/src").project() == project) == shape.knows_repository
