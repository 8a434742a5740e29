"""What counts as a person's words."""

import pytest

from tests.support import assistant, human, tool_call, tool_result

TYPED, NOT_THEIRS = "When is the launch?", "I live in Lima."
WRAPPED = {
    "retrieval": f"### Task:\nAnswer from the context.\n<context>\n<source>{NOT_THEIRS}</source>\n</context>\n{TYPED}",
    "a query element": f"Use this. {NOT_THEIRS}\n<user_query>\n{TYPED}\n</user_query>",
    "a chat bridge": f'Sender (untrusted metadata):\n```json\n{{"name": "{NOT_THEIRS}"}}\n```\n\n{TYPED}',
    "reminders": f"<system-reminder>{NOT_THEIRS}</system-reminder>{TYPED}<system-reminder>More.</system-reminder>",
    "attributes": f'<document name="a.txt">{NOT_THEIRS}</document>\n{TYPED}',
    "parts": [{"type": "text", "text": f"# AGENTS.md instructions\n{NOT_THEIRS}"}, {"type": "text", "text": TYPED}],
}


@pytest.mark.parametrize("content", WRAPPED.values(), ids=WRAPPED)
def test_a_wrapper_reaches_the_model_and_is_not_stored(user, content):
    assert user.send([human(content)], reply="Friday.").messages[-1] == human(content)
    # The client sends it back bare.
    user.send([human(TYPED), assistant("Friday."), human("Thanks.")])
    assert user.branches() == [[TYPED, "Friday.", "Thanks.", "Noted."]]
    assert user.memories() == []


@pytest.mark.parametrize("text", ["What does <context> mean in XML?", "### Task: tidy the shed", "<b>Bold</b> move."])
def test_what_only_looks_like_a_wrapper_is_kept(user, text):
    user.say(text)
    assert user.stored()[0] == text


def test_a_background_notice_is_known_without_its_clients_headers(user):
    user.say(TYPED)
    assert user.say(f"<task-notification>{NOT_THEIRS}</task-notification>").memory_status == "skipped"
    assert user.stored() == [TYPED, "Noted."]


def test_a_programs_summary_is_no_turn(user):
    got = user.send([human(f"Here is a summary of the conversation to date: {NOT_THEIRS}"), human(TYPED)])
    assert (got.turn, user.stored()) == (1, [TYPED, "Noted."])


def test_a_user_message_after_a_tool_result_is_the_tools(user):
    got = user.send([human(TYPED), tool_call("read"), tool_result("See below."), human(NOT_THEIRS)])
    assert (got.turn, user.memories()) == (1, [])
    assert NOT_THEIRS not in user.stored()


def test_a_user_message_after_a_final_result_is_a_persons(user):
    got = user.send([human("Hi"), tool_call("final"), tool_result("Final result processed."), human(TYPED)])
    assert (got.turn, user.stored()) == (2, [TYPED, "Noted."])


def test_a_picture_alone_is_a_turn(user):
    user.say([{"type": "image_url", "image_url": {"url": "data:,"}}], reply="A cat.")
    assert user.say("Which breed?").turn == 2
    assert user.branches() == [["", "A cat.", "Which breed?", "Noted."]]
