import json

import pytest

from tests.support import answer, instruction, memory

pytestmark = pytest.mark.each_database


def tell(user):
    """The path of the memory."""
    user.say("I live in Tartu.", reply="Tartu is a fine place to live.")
    [told] = user.memories()
    return f"/memories/{told['id']}"


def is_recalled(user):
    return "Tartu" in user.ask("Where do I live?", {"X-Conversation-Id": "a"}).added


def test_a_deleted_memory_and_its_turn_stay_out_until_it_is_restored(user):
    path = tell(user)

    assert user.admin("DELETE", path).status == 200
    assert (is_recalled(user), user.memories()) == (False, [])
    assert user.admin("GET", path).json["status"] == "deleted"

    assert user.admin("PATCH", path, {"status": "active"}).json["status"] == "active"
    assert "Tartu" in user.ask("Where do I live?").section("USER CONTEXT")


def test_an_erased_memory_is_gone_though_the_client_resends_it(user):
    path = tell(user)

    assert user.admin("DELETE", path, erase="true").status == 200

    assert user.say("Thanks.").turn == 2
    assert (user.admin("GET", path).status, is_recalled(user)) == (404, False)
    assert "Tartu" not in json.dumps(user.export())


def test_erasing_a_user_takes_all_of_theirs_and_nothing_else(gateway, user):
    other = gateway.user()
    for each in (user, other):
        tell(each)
        each.load([instruction("Be brief.")])
    kept = other.export()

    assert user.admin("DELETE", "/users").status == 200

    assert (user.export(), is_recalled(user)) == ([], False)
    assert (other.export(), is_recalled(other)) == (kept, True)
    user.say("My dog is called Biscuit.")
    assert user.stored() == ["My dog is called Biscuit.", "Noted."]
    assert "Biscuit" in user.ask("What is my dog called?").added


def test_a_reply_under_way_does_not_bring_back_an_erased_user(user):
    tell(user)

    def erase_first(wire):
        user.admin("DELETE", "/users")
        answer("Fine.")(wire)

    user.say("How is the weather?", reply=erase_first, alone=True)
    assert "Tartu" not in json.dumps(user.export())
    assert user.branches() == [["How is the weather?", "Fine."]]


@pytest.mark.parametrize("path", ["/users", "/memories/pet"])
def test_what_is_erased_is_in_no_file(gateway, user, path, database):
    name = f"Rex{user.id}"
    user.load([memory(f"My dog is called {name}.", id="pet")])
    assert name in user.say("What is my dog called?").added
    gateway.settle()
    assert bool(gateway.files_holding(name)) == (database == "sqlite")

    user.admin("DELETE", path, erase="true")

    gateway.settle()
    assert gateway.files_holding(user.id if path == "/users" else name) == []
