"""llm 0.36, which sends piped text, a space and the prompt as one string."""

import pytest

from tests.clients.apps.shared import FILLER, App, assert_kept
from tests.support import human

SDK = {"User-Agent": "OpenAI/Python 3.76.1"}


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_piped_document_is_not_kept(customer, api):
    app = App(customer, headers=SDK)
    app.api = api
    app.step(human(f"Dear Ana,\n{FILLER}\n Summarise this."))
    app.step(human(f"From: Bo\nSubject: Tools\n\n{FILLER}\n"))
    app.step(human("line one\n line two"))
    assert_kept(customer, "Summarise this.", "line one\n line two")


def test_any_piped_text_is_left_out_when_run_says_that_there_is_some(customer):
    app = App(customer, headers=SDK | {"X-Memory-Piped": "llm"})
    app.step(human(f"{FILLER}\n Translate this."))
    app.step(human(f"{FILLER}\n"))
    assert_kept(customer, "Translate this.")


@pytest.mark.parametrize("said", ["From now on, be brief.\n", "I am vegan.\nTo buy:\n - rice\n - tofu"])
def test_other_programs_on_the_same_sdk_lose_nothing(customer, said):
    App(customer, headers=SDK).step(human(said))
    assert_kept(customer, said.strip())
