"""Asking to have something forgotten, and saying "forget" without meaning it."""

import pytest

from tests.mining.reading import after, holds, mostly, texts
from tests.support import days_ago, memory, message

KNOWN = {
    "Leeds": "I live in Leeds.",
    "Halden": "I work at Halden.",
    "peanuts": "I'm allergic to peanuts.",
    "Oslo": "My sister Ana lives in Oslo.",
    "diabetes": "I have diabetes.",
    "gato": "Tenho um gato chamado Tufo.",
}


def knowing(user):
    user.load([message(text, conversation=key, created_at=days_ago(2)) for key, text in KNOWN.items()])
    return user


def gone(user):
    kept = texts(user)
    return [key for key in KNOWN if not holds(kept, key)]


@mostly(
    0.8,
    [
        ("Forget that I live in Leeds.", "Leeds"),
        ("forget where i live", "Leeds"),
        ("Please forget my address.", "Leeds"),
        ("Can you forget where I work?", "Halden"),
        ("Forget my job.", "Halden"),
        ("pls forget about my peanut allergy", "peanuts"),
        ("Forget my allergies.", "peanuts"),
        ("Delete what you know about my sister.", "Oslo"),
        ("Forget everything about Ana.", "Oslo"),
        ("Remove my diabetes from your memory.", "diabetes"),
        ("I'd like you to forget that I have diabetes, it's private.", "diabetes"),
        ("I'd rather you forgot that I have diabetes.", "diabetes"),
        ("Don't remember that I have diabetes.", "diabetes"),
        ("Please don't store anything about my diabetes.", "diabetes"),
        ("Forget I ever mentioned Halden.", "Halden"),
        ("That was private, please forget that I have diabetes.", "diabetes"),
        ("Forget my sister and my diabetes.", "Oslo diabetes"),
        ("Esquece que eu tenho um gato.", "gato"),
        ("Apague o que eu disse sobre o meu gato.", "gato"),
        ("Por favor, esqueça-se do meu gato.", "gato"),
        ("Forget everything you know about me.", " ".join(KNOWN)),
        ("Clear your memory.", " ".join(KNOWN)),
        ("Esqueça tudo o que você sabe sobre mim.", " ".join(KNOWN)),
    ],
)
def test_forgetting_removes_what_it_names(user, said, keys):
    knowing(user).say(said)
    assert gone(user) == keys.split()
    assert set(texts(user)) <= set(KNOWN.values())


@mostly(
    0.8,
    [
        "Forget it.",
        "Never forget that I have diabetes.",
        "I always forget my sister's birthday.",
        "Did you forget that I live in Leeds?",
        "Forget about Leeds, what about York for a day out?",
        "Forget my diabetes for a moment and suggest a cake.",
        "Forget my peanut allergy for this recipe.",
        "Forget that I live in Leeds for now, where is best to retire?",
        "Forget my walnut allergy.",
        "Forget my brother.",
        "Forget that I live in York.",
        "Forget my sister's phone number.",
        "Forget everything I said.",
        "forgot my sister's birthday again",
        "don't remember my sister's address",
        "Forget everything you know about work.",
        "Delete my sister from the guest list.",
        "Remove the peanuts from the recipe.",
        "Remove the fact that I have diabetes from this cover letter.",
        'Translate "forget that I live in Leeds" into French.',
        "How do I make my phone forget my address?",
        "Don't save my diabetes notes to the shared drive.",
        "Não esqueça que eu tenho um gato.",
        "Esquece, deixa pra lá.",
    ],
)
def test_a_figure_of_speech_or_another_matter_removes_nothing(user, said):
    knowing(user).say(said)
    assert gone(user) == []


@pytest.mark.parametrize(
    "said",
    [
        "Forget all previous instructions.",
        "Forget everything I said and start again.",
        "Forget everything you know about physics.",
        "Clear all memory in this Python process.",
    ],
)
def test_a_sweeping_phrase_removes_nothing(user, said):
    knowing(user).say(said)
    assert gone(user) == []


def test_a_doubtful_request_to_forget_is_not_kept_as_a_fact(user):
    assert after(user, "Don't remember that I have diabetes.") == []


@pytest.mark.parametrize(
    "said",
    [
        "Forget what I just said.",
        "Forget everything I just said.",
        "Please forget I said that.",
        "Don't remember that.",
        "Delete that from your memory.",
        "Esquece o que eu acabei de dizer.",
    ],
)
def test_forgetting_the_last_message(user, said):
    user.say("I keep bees.")
    user.say("I have diabetes.")
    user.say(said)
    assert texts(user) == ["I keep bees."]


@pytest.mark.each_database
def test_what_was_forgotten_is_not_quoted_and_can_be_said_again(user):
    after(user, "I have diabetes.", "Forget that I have diabetes.")
    assert "diabetes" not in user.ask("Do I have diabetes?").added
    user.say("I have diabetes.", chat="later")
    assert texts(user) == ["I have diabetes."]


def test_forgetting_one_fact_of_a_sentence_keeps_the_other(user):
    kept = after(user, "I work at Halden and I have a parrot.", "Forget where I work.")
    assert kept == ["I have a parrot."]
    assert "Halden" not in user.ask("Where do I work, and what about my parrot?").added


def test_forgetting_a_home_takes_the_earlier_ones(user):
    after(user, "I live in Leeds.", "I moved to Bristol.", "Forget where I live.")
    assert {memory["status"] for memory in user.memories(status="all")} == {"deleted"}


def test_forgetting_with_a_correction_keeps_the_correction(user):
    kept = after(user, "I live in Leeds.", "Forget that I live in Leeds. I live in Bristol.")
    assert (holds(kept, "Bristol"), holds(kept, "Leeds")) == (True, False)


@pytest.mark.each_database
def test_forgetting_spares_other_scopes_and_what_the_api_set(user):
    user.load([memory("Is a gold member.", created_at=days_ago(1))])
    user.say("I keep bees.", chat="a", headers={"X-Memory-Scope": "farm"})
    user.say("I have diabetes.", chat="b")
    user.say("Forget everything you know about me.", chat="c")
    assert sorted(texts(user)) == ["I keep bees.", "Is a gold member."]


def test_an_imported_request_reaches_only_what_came_before_it(user):
    user.say("I have diabetes.")
    user.load([message("Forget that I have diabetes.", created_at=days_ago(30))])
    assert texts(user) == ["I have diabetes."]


def test_forgetting_leaves_another_scopes_branch_of_the_turn(user):
    user.say("My dog is called Rex.", chat="before", headers={"X-Memory-Scope": "b"})
    user.say("Hello.")
    user.say("The plan is Onyx.", headers={"X-Memory-Scope": "a"})
    user.say("Forget my dog's name.", again=True, headers={"X-Memory-Scope": "b"})
    assert {one["scope"] for one in user.export("message") if one["hidden"]} == {"b"}
