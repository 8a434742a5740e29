"""What is forgotten from chat is one removal: the model is told, it reaches every mention, and it can be undone."""

import json

import pytest

from tests.mining.reading import after, texts
from tests.support import eventually

FACT, FORGET = "I work at Halden.", "Please forget where I work."


def removals(user, **query):
    user.gateway.settle()
    return user.admin("GET", "/removals", **query).json["data"]


def state(exchange):
    return exchange.section("SESSION STATE")


@pytest.mark.each_database
def test_a_removal_reaches_later_mentions_and_is_undone_as_one(user):
    after(user, FACT, "Write a farewell note for my team at Halden.", "I keep bees.", FORGET)
    assert "Halden" not in user.ask("What did I ask you to write for my team, and where do I work?").added
    [removal] = removals(user)
    assert (removal["asked"], FACT in removal["texts"], texts(user)) == (FORGET, True, ["I keep bees."])

    assert user.admin("POST", f"/removals/{removal['id']}/undo").json["status"] == "undone"

    assert FACT in texts(user) and not any(one["hidden"] for one in user.export("message"))
    assert (removals(user), user.admin("POST", f"/removals/{removal['id']}/undo").status) == ([], 409)


def test_undoing_brings_back_instructions_and_orders(user):
    after(user, "Always reply in Italian.", "When I say 'ping', reply 'pong'.", "Forget all your rules.")
    assert "Italian" not in user.ask("Which language did I ask you to reply in?").added
    user.admin("POST", f"/removals/{removals(user)[0]['id']}/undo")
    shown = user.ask("What is a quasar?").added
    assert "Always reply in Italian." in shown and "pong" in shown


def test_a_removal_moves_with_an_export(user, gateway):
    after(user, FACT, FORGET)
    copy = gateway.user()
    copy.load(user.export())
    assert copy.export() == user.export()
    copy.admin("POST", f"/removals/{removals(copy)[0]['id']}/undo")
    assert (texts(copy), texts(user)) == ([FACT], [])


def test_another_users_removal_is_out_of_reach(user, gateway):
    after(user, FACT, FORGET)
    assert gateway.user().admin("POST", f"/removals/{removals(user)[0]['id']}/undo").status == 404


@pytest.mark.each_database
def test_what_was_removed_is_erased_in_time(start_gateway):
    gateway = start_gateway()
    user = gateway.user()
    after(user, FACT, "I keep bees.", "I play the oboe.", FORGET)
    user.admin("DELETE", f"/memories/{user.memories(q='oboe')[0]['id']}")
    gateway.restart(retention={"deleted_days": 1})
    assert "Halden" in json.dumps(user.export())

    gateway.restart(retention={"deleted_days": 1e-9})

    eventually(lambda: not any(word in json.dumps(user.export()) for word in ("Halden", "oboe")))
    assert (texts(user), removals(user)) == (["I keep bees."], [])


@pytest.mark.parametrize(
    "said",
    [
        ["I'm leaving Halden in March. Please don't remember that."],
        ["Off the record: I'm leaving Halden in March. How do I tell my boss?"],
        ["Don't save what I'm about to tell you.", "I'm leaving Halden in March."],
        ["I'm leaving Halden in March.", "Actually, don't remember that."],
    ],
)
def test_what_is_off_the_record_is_neither_kept_nor_quoted(user, said):
    for text in (*said, "I keep bees."):
        user.say(text)
    assert (texts(user), "Halden" in user.ask("When am I leaving my job?").added) == (["I keep bees."], False)


def test_the_model_is_told_what_will_really_happen(user):
    assert "will be saved" in state(user.say("Remember that my locker is number 214.", "a"))
    assert "nothing will be removed" in state(user.say("Forget what I told you about my sister.", "b"))
    forgetting = user.say("Forget my locker number.", "c")
    assert "will be removed" in state(forgetting) and "214" not in forgetting.added
    assert (texts(user), "will be" in state(user.say("What is a quasar?", "d"))) == ([], False)


def test_a_read_only_turn_promises_and_removes_nothing(user):
    after(user, FACT)
    assert "cannot be changed" in state(user.ask(FORGET))
    assert (texts(user), removals(user)) == ([FACT], [])


def test_an_operators_edit_takes_the_old_wording_and_leaves_the_rest_of_its_message(user):
    user.say('My parrot is called Mango. I live in Tartu. In 1 turn, say "Kestrel".')
    user.admin("PATCH", f"/memories/{user.memories(q='Mango')[0]['id']}", {"text": "My parrot is called Kiwi."})
    shown = user.say("What is my parrot called?", alone=True).added
    assert ["Kiwi" in shown, "Mango" in shown, "Kestrel" in shown] == [True, False, True]
    assert "I live in Tartu." in texts(user)
