"""No route shows these yet, so they are read from the store."""

import pytest

from gateway.domain.caller import Owner
from gateway.storage import additions
from tests.support import memory

pytestmark = pytest.mark.each_database


def kept_for(user):
    gateway, owner = user.gateway, Owner("default", user.id)
    ids = [record["id"] for record in user.export("message") if record["role"] == "user"]
    return [gateway.run(additions.of_message(gateway.parts.database, owner, id)) for id in ids]


def test_what_was_added_is_kept_in_a_stable_and_a_per_turn_part(user):
    user.load([memory("I live in Tartu.", id="home")])
    got = user.say("Where do I live?")

    [kept] = kept_for(user)

    assert ("Tartu" in kept.stable, "Current turn" in kept.stable) == (True, False)
    assert ("Tartu" in kept.per_turn, "Current turn: 1" in kept.per_turn) == (False, True)
    assert sorted(f"{kept.stable}\n{kept.per_turn}".splitlines()) == sorted(got.added.splitlines()[1:-1])
    assert kept.shown == ("home",)


def test_erasing_a_memory_erases_the_additions_that_showed_it(user):
    user.load([memory("I live in Tartu.", id="home")])
    user.say("Where do I live?")
    user.admin("DELETE", "/memories/home", erase="true")
    assert kept_for(user) == [None]
