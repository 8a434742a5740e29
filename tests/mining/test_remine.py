"""Reading stored messages again, and marking what was stored before."""

import pytest

from tests.mining.reading import after, texts
from tests.support import days_ago, memory, message, run_cli


def unread(text, days):
    """As an older miner left it, having found nothing."""
    return message(text, conversation=text, created_at=days_ago(days), mined=True)


@pytest.mark.each_database
def test_it_finds_what_was_missed_in_the_order_in_which_it_was_said(user):
    user.load([unread("I moved to Bristol.", 2), unread("I live in Leeds.", 9), unread("Always reply in Italian.", 5)])
    assert texts(user) == []
    assert user.admin("POST", "/remine").json == {"messages": 3}
    assert (texts(user), len(user.instructions())) == (["I moved to Bristol."], 1)


def test_it_leaves_what_people_did(user):
    after(user, "I keep bees.", "I play the oboe.", "I have a parrot.", "I speak Welsh.", "I work at Halden.")
    after(user, "Always reply in Italian.", "Forget that I speak Welsh.", "Forget where I work.")
    user.admin("DELETE", f"/memories/{user.memories(q='bees')[0]['id']}")
    user.admin("PATCH", f"/memories/{user.memories(q='oboe')[0]['id']}", {"text": "I play the cor anglais."})
    user.admin("DELETE", f"/instructions/{user.instructions()[0]['id']}")
    user.admin("POST", f"/removals/{user.admin('GET', '/removals').json['data'][-1]['id']}/undo")
    before = user.export()
    user.admin("POST", "/remine")
    assert user.export() == before
    assert sorted(texts(user)) == ["I have a parrot.", "I play the cor anglais.", "I work at Halden."]


def test_the_command_works_with_no_gateway_running(start_gateway):
    gateway = start_gateway()
    user, other = gateway.user(), gateway.user()
    for one in (user, other):
        one.load([unread("I keep bees.", 3)])
    gateway.stop()
    assert "Read 1 messages" in run_cli("remine", "--user", user.id, "--data-dir", gateway.data_dir).stdout
    gateway.start()
    assert (texts(user), texts(other)) == (["I keep bees."], [])


@pytest.mark.each_database
def test_what_mining_never_read_is_marked_in_the_background(user):
    user.load(
        [memory("I was diagnosed with bipolar disorder."), memory("I keep bees."), unread("I owe the bank 40,000.", 1)]
    )
    assert [one["sensitive"] for one in (*user.memories(), *user.export("message"))] == ["health", "", "money"]
