"""What was asked of another product is offered for review, and changes nothing that is in force."""

import time

import pytest

from tests.mining.review.scripted import Model, numbers, reviewed
from tests.transfer.exports import MAY_8, chatgpt, claude, customized, gemini, librechat, load, node, open_webui

FRENCH, GERMAN = "From now on, answer in French.", "From now on, answer in German."


def told(user, *texts, chat="told", lately=False):
    """`lately` is after all that was said here."""
    user.gateway.settle()
    at = time.time() + 1 if lately else MAY_8
    said = [(node("user", text, at + n), node("assistant", "Fine.", at + n)) for n, text in enumerate(texts)]
    load(user, [chatgpt(chat, *(one for turn in said for one in turn), at=at)])


def rules(user):
    return [(one["text"], one["enabled"], one["offered"]) for one in user.instructions()]


def shown(user):
    return user.ask("Hello.").section("STANDING INSTRUCTIONS")


@pytest.mark.parametrize(
    "item",
    [
        chatgpt("a", node("user", FRENCH)),
        claude("a", FRENCH),
        open_webui("a", FRENCH),
        librechat("a", FRENCH),
        gemini(f"Prompted {FRENCH}", "10:00"),
    ],
    ids=["ChatGPT", "Claude", "Open WebUI", "LibreChat", "Gemini"],
)
def test_an_instruction_from_a_chat_is_offered(user, item):
    load(user, [item])
    assert (rules(user), shown(user)) == ([(FRENCH, False, True)], "")


def test_custom_instructions_and_the_profile_are_the_users_own_and_on(user):
    load(user, [chatgpt("a", customized("Be brief.", "Role: nurse"), node("user", "Hi"))])
    assert [one["author"] for one in (*user.instructions(), *user.memories())] == ["user", "user"]
    assert "Be brief." in shown(user)


def test_an_offer_stays_one_through_a_remine_and_an_export(user, gateway):
    told(user, FRENCH)
    gateway.settle()
    user.admin("POST", "/remine")
    copy = gateway.user()
    copy.load(user.export())
    copy.admin("POST", "/remine")
    assert rules(user) == rules(copy) == [(FRENCH, False, True)]


def test_a_record_that_is_offered_is_off(user):
    user.load([{"type": "instruction", "text": FRENCH, "offered": True}])
    assert rules(user) == [(FRENCH, False, True)]


@pytest.mark.parametrize("lately", [False, True])
@pytest.mark.parametrize("said", [GERMAN, FRENCH, "Stop answering in French.", "Forget all my instructions."])
def test_it_leaves_what_is_in_force(user, said, lately):
    user.say(FRENCH)
    told(user, said, lately=lately)
    assert [rule for rule in rules(user) if not rule[2]] == [(FRENCH, True, False)]
    assert (FRENCH, False, True) not in rules(user)
    assert FRENCH in shown(user)


@pytest.mark.each_database
def test_saying_it_here_switches_it_on_in_place_of_its_rival(user):
    user.say(GERMAN)
    told(user, FRENCH)
    user.gateway.settle()
    user.say(FRENCH, chat="b")
    assert rules(user) == [(FRENCH, True, False)]
    assert FRENCH in shown(user)


def test_refusing_here_what_was_only_offered_is_a_rule_of_its_own(user):
    told(user, "From now on, always use emoji.")
    assert len(rules(user)) == 1
    user.say("Stop using emoji.")
    assert [text for text, enabled, _ in rules(user) if enabled] == ["Stop using emoji."]


def test_going_back_to_normal_ends_the_rule_in_force_and_not_a_newer_offer(user):
    user.load([{"type": "message", "conversation": "c", "role": "user", "content": FRENCH, "created_at": MAY_8}])
    told(user, "From now on, always use emoji.", lately=True)
    user.say("Back to normal, please.")
    assert [text for text, _, _ in rules(user)] == ["From now on, always use emoji."]


def test_a_newer_offer_does_not_outdate_what_is_said_here(user):
    told(user, FRENCH, lately=True)
    user.load([{"type": "message", "conversation": "c", "role": "user", "content": GERMAN, "created_at": MAY_8}])
    assert GERMAN in shown(user)


def test_many_offers_do_not_shield_a_rule_from_its_successor(user):
    user.say(FRENCH)
    user.gateway.settle()
    user.load({"type": "instruction", "text": f"Use font {n}.", "offered": True, "author": "miner"} for n in range(40))
    user.say(GERMAN, chat="b")
    assert [text for text, enabled, _ in rules(user) if enabled] == [GERMAN]


def test_an_offer_is_replaced_or_taken_back_in_its_own_product(user):
    told(user, FRENCH, GERMAN)
    assert rules(user) == [(GERMAN, False, True)]
    told(user, "Stop answering in German.", chat="b", lately=True)
    assert rules(user) == []


def test_no_order_is_set_and_a_lasting_condition_is_offered(user):
    condition = 'Whenever I say "status", list my open tasks.'
    told(user, 'In 2 turns, say "Bingo".', "In 3 hours, remind me to stretch.", condition, lately=True)
    assert (user.export("order"), rules(user)) == ([], [(condition, False, True)])


def test_a_request_to_forget_reaches_only_that_products_chats(user):
    user.say("I speak Welsh.")
    told(user, "I keep bees.", "I play the oboe.")
    told(user, "Forget that I speak Welsh.", "Forget that I keep bees.", chat="b", lately=True)
    assert {one["text"] for one in user.memories()} == {"I speak Welsh.", "I play the oboe."}


def test_forgetting_everything_reaches_only_its_own_chat(user):
    user.say("I speak Welsh.")
    told(user, "I keep bees.")
    told(user, "I play the oboe.", "Forget everything you know about me.", chat="b", lately=True)
    assert {one["text"] for one in user.memories()} == {"I speak Welsh.", "I keep bees."}


@pytest.fixture
def model():
    model = Model()
    yield model
    model.close()


def test_what_the_mining_model_proposes_is_offered_too(start_gateway, model):
    user = start_gateway(mining={"model": "openai/scripted", "api_base": model.url, "imports": True}).user()
    user.load([{"type": "instruction", "text": "Keep the answers long.", "author": "user", "created_at": MAY_8 - 9}])
    model.play(
        lambda given: reviewed(
            rules=[
                {"quote": "keep the answers short", "replaces": numbers(given, "long")},
                {"quote": "In 3 turns, answer in French"},
            ],
            forget=[{"quote": "You can stop being so wordy.", "known": numbers(given, "long")}],
        )
    )
    brief = "Explain DNS. And keep the answers short from here on."
    told(user, "You can stop being so wordy.", brief, "In 3 turns, answer in French.")
    found = rules(user)
    assert model.calls
    assert [rule for rule in found if rule[1]] == [("Keep the answers long.", True, False)]
    assert (any("answers short" in rule[0] for rule in found), any("French" in rule[0] for rule in found)) == (
        True,
        False,
    )
