import json
import sqlite3
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support import PATIENCE, answer, eventually, instruction, memory, message
from tests.support.gateways import holding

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
    assert (user.export(), user.admin("GET", "/requests").json["data"]) == ([], [])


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


@pytest.mark.parametrize("path", ["/users", "/memories/pet"])
def test_its_words_hashes_leave_the_indexs_files_too(start_gateway, path):
    gateway = start_gateway()
    user, other = gateway.user(), gateway.user()
    user.load([memory("Quillwort", id="pet")])
    other.load([memory(f"Locker {number} is mine.") for number in range(150)] + [memory("My dog is called Biscuit.")])
    # As the engine packs a text's only word.
    word = (zlib.crc32(b"quillwort") >> 2).to_bytes(4, "little")

    def is_in_a_file():
        return any(file.match("*-words/store/page_*") for file in holding(gateway.data_dir / "index", word))

    assert is_in_a_file()
    user.admin("DELETE", path, erase="true")
    other.say("I drive a green Saab.")
    gateway.settle()
    assert not is_in_a_file()
    gateway.restart()
    assert "Biscuit" in other.ask("Any puppy names?").added and "Saab" in other.ask("Which car is mine?").added


def test_a_job_under_way_does_not_bring_back_an_erased_user(gateway, user, held_job):
    reading, erased = held_job
    user.say("I live in Tartu.")
    assert reading.wait(PATIENCE)
    user.admin("DELETE", "/users")
    erased.set()
    gateway.user().load([message("This is mined after it.")])
    assert (user.export(), gateway.files_holding(user.id)) == ([], [])


def test_an_import_under_way_is_stopped(gateway, user):
    lines = "".join(json.dumps(memory(f"Locker {number} is mine.")) + "\n" for number in range(5000))
    importing = ThreadPoolExecutor().submit(user.admin, "POST", "/import", lines.encode())
    eventually(lambda: user.admin("GET", "/memories").json["data"])
    user.admin("DELETE", "/users")
    assert (importing.result().status, user.export()) == (409, [])


def test_a_reader_only_delays_the_scrubbing(start_gateway, database):
    if database != "sqlite":
        pytest.skip("PostgreSQL scrubs its own files")
    gateway = start_gateway()
    user = gateway.user()
    user.load([memory("I live in Tartu.")])
    with closing(sqlite3.connect(gateway.data_dir / "memory.db", isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT 1 FROM memories").fetchall()
        assert user.admin("DELETE", "/users").status == 200
        assert gateway.admin("GET", "/status").json["pending_jobs"]
    gateway.settle()
    assert gateway.files_holding("Tartu") == []


def test_an_erasure_drops_its_users_cached_state_and_no_one_elses(start_gateway):
    gateway = start_gateway()
    user, other = gateway.user(), gateway.user()
    for each in (user, other):
        tell(each)
        assert is_recalled(each)
    user.admin("DELETE", "/users")
    assert [owner.user for owner in gateway.parts.cache._users] == [other.id]
