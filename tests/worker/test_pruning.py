"""The retention settings, which apply at start."""

import pytest

from tests.mining.reading import texts
from tests.support import days_ago, eventually, instruction, memory, message


def said(text, days):
    return message(text, conversation=f"{days} {text}", created_at=days_ago(days))


@pytest.mark.each_database
def test_age_drops_what_was_mined_and_nothing_else(start_gateway):
    gateway = start_gateway()
    user = gateway.user()
    old = {"created_at": days_ago(400)}
    user.load(
        [
            *(said(text, 400) for text in ("I keep bees.", "I speak Welsh.", "Always answer in French.")),
            said("I speak Welsh.", 2),
            memory("Gold member.", **old),
            memory("Has a boat.", source="extracted_from_chat", **old),
            instruction("Cite sources.", **old),
        ]
    )
    gateway.restart(retention={"message_days": 30, "memory_days": 90})
    eventually(lambda: "I keep bees." not in texts(user, status="all"))
    assert sorted(texts(user)) == ["Gold member.", "Has a boat.", "I speak Welsh."]
    assert (len(user.instructions()), user.stored(), len(user.export("conversation"))) == (2, ["I speak Welsh."], 1)
    assert "bees" not in user.ask("What about my bees?").added


def test_a_memory_outlives_its_message(start_gateway):
    gateway = start_gateway()
    user = gateway.user()
    user.load([said("I keep bees.", 50)])
    gateway.restart(retention={"message_days": 30})
    eventually(lambda: not user.stored())
    assert "bees" in user.ask("What about my bees?").section("USER CONTEXT")


def test_low_use_spares_what_was_used_and_what_is_vital(start_gateway):
    gateway = start_gateway()
    user = gateway.user()
    user.load([said(text, 100) for text in ("I keep bees.", "I speak Welsh.", "I'm allergic to peanuts.")])
    user.say("Which language do I speak?", reply="You speak Welsh.")
    gateway.settle()
    gateway.restart(retention={"unused_memory_days": 30})
    eventually(lambda: "I keep bees." not in texts(user))
    assert sorted(texts(user)) == ["I speak Welsh.", "I'm allergic to peanuts."]


@pytest.mark.each_database
def test_the_count_is_each_users_and_drops_history_then_the_oldest(start_gateway):
    gateway = start_gateway()
    user, other = gateway.user(), gateway.user()
    ages = {"I'm allergic to peanuts.": 9, "I keep bees.": 8, "I speak Welsh.": 7, "I live in Leeds.": 6}
    user.load([*(said(*one) for one in ages.items()), said("I moved to York.", 5), memory("Gold member.")])
    other.load([said("I keep bees.", 90)])
    gateway.restart(retention={"max_memories": 3})
    eventually(lambda: len(texts(user, status="all")) == 4)
    assert sorted(texts(user)) == ["Gold member.", "I moved to York.", "I speak Welsh.", "I'm allergic to peanuts."]
    assert texts(other) == ["I keep bees."]
