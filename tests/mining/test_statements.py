"""What the local miner keeps of a person's own words."""

import pytest

from tests.mining.reading import after, holds, mostly


@pytest.mark.parametrize(
    ("said", "words"),
    [
        ("My name is Odile.", "Odile"),
        ("i cant eat gluten", "cant eat gluten"),
        ("been a welder for 12 years", "welder"),
        ("My brother doesn't drive.", "My brother doesn't drive"),
        ("We decided to drop the Android app.", "Android"),
        ("I want to run a half marathon by June.", "half marathon"),
        ("got twins so no time to cook, any quick dinners?", "twins"),
        ("Não como carne de porco.", "Não como carne"),
        ("tenho asma desde pequena", "asma"),
    ],
)
def test_a_disclosure_is_kept(user, said, words):
    assert holds(after(user, said), words)


@pytest.mark.parametrize(
    "said",
    [
        "How do I reverse a list in my script?",
        "Suppose I owned a vineyard. What would I plant?",
        "Translate into German: I live in Bonn and I have two cats.",
        "thanks, I appreciate it",
        "I have 3 apples and I eat 2. How many are left?",
        "Se eu morasse em Roma, precisaria de carro?",
        "Answer this one in French.",
    ],
)
def test_other_talk_leaves_nothing(user, said):
    assert (after(user, said), user.instructions()) == ([], [])


@pytest.mark.parametrize(
    "said",
    ["Always answer in French.", "never use emoji", "From now on, use metric units.", "Responda sempre em inglês."],
)
def test_a_standing_instruction_is_kept_once(user, said):
    assert after(user, said, said) == []
    assert [found["text"].lower() for found in user.instructions()] == [said.lower()]


def test_a_constraint_is_kept_apart_from_the_fact_beside_it(user):
    user.say("I live in Leeds and im allergic to peanuts")
    assert [(row["text"], row["category"] == "constraint") for row in user.memories()] == [
        ("I live in Leeds", False),
        ("Im allergic to peanuts", True),
    ]


def test_a_correction_after_forget_is_kept(user):
    user.say("I live in Leeds.", "a")
    user.say("Forget that I live in Leeds, I live in Bristol", "b")
    assert [row["text"] for row in user.memories()] == ["I live in Bristol"]


@pytest.mark.parametrize(
    ("text", "stands"),
    [("Keep your answers short.", True), ("Can you give me an example of when you use a trie?", False)],
)
def test_a_rule_for_all_replies_stands_and_a_question_does_not(user, text, stands):
    user.say(text)
    assert bool(user.instructions()) == stands


@pytest.mark.parametrize(
    "text", ["My cousin Ilse lives in Graz. She can't eat shellfish.", "My brother is a vet. He's allergic to cats."]
)
def test_a_pronoun_is_kept_with_whom_it_stands_for(user, text):
    assert after(user, text) == [text]


@mostly(
    0.8,
    [
        "I get migraines from strobe lighting, so I stay away from concerts and clubs that use it.",
        "I have never liked musicals and would rather see a straight play on any evening out.",
        "I keep kosher and will not eat at places that mix meat with dairy in one kitchen.",
        "I hate long meetings and prefer to settle things in a short written thread.",
        "I buy only second-hand furniture, as I object to the waste of flat-pack shops.",
    ],
)
def test_a_taste_or_a_limit_is_kept_whole_with_what_explains_it(user, said):
    assert after(user, said) == [said]


@pytest.mark.parametrize(
    ("said", "address"),
    [
        ("My team's runbook is at {}", "https://wiki.example.com/runbook"),
        ("Remember that my team's runbook is at {}", "https://wiki.example.com/on-call?page=2"),
        ("My work email is {} these days.", "i.am.ana@mail.example.org"),
        ("I keep my notes in {} on my laptop.", "~/docs/my_notes/i-think.md"),
    ],
)
def test_an_address_is_never_cut(user, said, address):
    user.say(said.format(address))
    assert [address in one["text"] for one in user.memories()] == [True]
