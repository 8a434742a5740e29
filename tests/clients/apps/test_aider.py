"""aider 0.86, which sends examples, files and its own notes as user messages, and is known only by its prompts."""

import pytest

from tests.clients.apps.shared import FILLER, App, assert_kept
from tests.support import assistant, human, system

RULES = f"# *SEARCH/REPLACE block* Rules:\n{FILLER}"
OPENING = (
    "Change get_factorial() to use math.factorial",
    "Refactor hello() into its own file.",
    "I switched to a new code base. Please start afresh.",
    f"Here are some READ ONLY files. {FILLER}",
    f"Here are summaries of some files. {FILLER}",
)


def agreed(*texts):
    return [message for text in texts for message in (human(text), assistant("Ok."))]


class Aider(App):
    def __init__(self, user, rules_apart=False):
        super().__init__(user, f"Act as an expert software developer.\n{FILLER}", {"User-Agent": "OpenAI/Python 2.20"})
        self.rules_apart = rules_apart

    def say(self, text):
        """The files come just before the newest message, and only that one has the rules."""
        before = [*agreed(*OPENING), *self.history, *agreed(f"I have *added these files to the chat*. {FILLER}")]
        last = [human(text), system(RULES)] if self.rules_apart else [human(f"{text}\n\n{RULES}")]
        self.post(self.body([*before, *last], self.system), reply := f"Edit {len(self.log)}.")
        self.history += [human(text), assistant(reply)]


@pytest.mark.parametrize("rules_apart", [False, True])
def test_a_session_keeps_only_what_was_typed(customer, rules_apart):
    app = Aider(customer, rules_apart)
    app.say("Make total return 2.")
    app.housekeeping(human(FILLER), system="You are an expert software engineer that generates concise messages.")
    app.history += agreed(f"I committed the changes with git hash 01cb6ff. {FILLER}")
    for note in (
        "\n# Fix any errors below.",
        "I ran this command:\n\n",
        "# 1 SEARCH/REPLACE block failed",
        "x\n^^^ Expected ",
    ):
        app.say(note + FILLER)
    app.say(f"Follow docs.test/a\n\nHere is the content of docs.test/a:\n\n{FILLER}")
    app.housekeeping(human(f"# USER\n{FILLER}"), system="*Briefly* summarize this partial conversation.")
    app.history = agreed(f"I spoke to you previously about a number of things.\n{FILLER}")
    app.say("We deploy on Fridays.")
    app.post(app.body([human("What does total do?\n\nReply in English.\n")], "Act as an expert code analyst."))
    editor = "Act as an expert software developer who edits source code."
    app.post(app.body([*agreed(*OPENING), human(f"{FILLER}\n\n{RULES}")], editor), FILLER)
    assert_kept(customer, "Make total return 2.", "Follow docs.test/a", "We deploy on Fridays.", "What does total do?")


@pytest.mark.parametrize("said", ["Refactor hello() into a class", "Output from the build is wrong.\nFix it."])
def test_words_that_only_start_as_its_own_do_are_kept(customer, said):
    Aider(customer).say(said)
    assert_kept(customer, said)
