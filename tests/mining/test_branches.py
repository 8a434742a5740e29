"""Edits, regenerations, and several speakers."""

import pytest

from tests.mining.reading import texts
from tests.support import assistant, human


@pytest.mark.each_database
def test_an_edit_takes_its_first_wording_and_what_that_replaced_comes_back(user):
    user.say("I live in Leeds.")
    user.say("I moved to Bristol.")
    assert texts(user) == ["I moved to Bristol."]
    user.say("What is a quasar?", again=True)
    assert (texts(user), "Bristol" in user.ask("Did I ever say that I moved?").added) == (["I live in Leeds."], False)


def test_going_back_to_the_first_wording_makes_it_count_again(user):
    user.say("Hello.")
    user.say("I keep bees.", reply="Lovely.")
    first = list(user.chats["a"])
    user.say("I keep goats.", again=True)
    assert texts(user) == ["I keep goats."]
    user.chats["a"] = first
    user.say("Thanks.")
    assert texts(user) == ["I keep bees."]


def test_only_the_reply_that_the_user_went_on_from_is_quoted(user):
    ask, question = "Suggest a name for my boat.", "Which name did you suggest for my boat?"
    user.say("Hello.")
    user.say(ask, reply="Call your boat Sea Sparrow.")
    user.say(ask, reply="Call your boat Blue Petrel.", again=True)
    assert [name in user.ask(question).added for name in ("Sparrow", "Petrel")] == [False, True]
    user.chats["a"][-1] = assistant("Call your boat Sea Sparrow.")
    user.say("Thanks.")
    assert [name in user.ask(question).added for name in ("Sparrow", "Petrel")] == [True, False]


def test_in_a_group_each_name_changes_and_forgets_only_its_own(user):
    def say(name, text):
        user.send([human(text) | {"name": name}], headers={"X-Conversation-Id": "group"})
        return sorted((one["speaker"], one["text"]) for one in user.memories())

    say("Ana", "I live in Leeds.")
    assert say("Bo", "I live in Bristol now.") == [("Ana", "I live in Leeds."), ("Bo", "I live in Bristol now.")]
    assert "- Ana: I live in Leeds. (" in user.ask("Where does Ana live?").added
    assert say("Bo", "Forget where I live.") == [("Ana", "I live in Leeds.")]
