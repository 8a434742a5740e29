import json
from datetime import date

import pytest

from gateway.domain.caller import Owner
from gateway.domain.projects import Reach
from gateway.storage import changes, merging, migrations, spending
from tests.support import PATIENCE, answer, days_ago, instruction, memory, message

pytestmark = pytest.mark.each_database


@pytest.fixture
def other(gateway):
    return gateway.user()


def merge(user, other):
    response = user.admin("POST", "/users/merge", {"from": other.id})
    assert response.status == 200, response.body
    return response.json


def sql(gateway, statement, *args):
    async def run():
        async with gateway.parts.database.transaction() as tx:
            return [tuple(row) for row in await tx.run(statement, *args)]

    return gateway.run(run())


def tables_holding(user):
    held = "SELECT 1 FROM {} WHERE user_id = ?"
    return {table for table in migrations.tables() if sql(user.gateway, held.format(table), user.id)}


def texts(rows):
    return sorted(row["text"] for row in rows)


def test_all_moves_and_is_recalled_and_goes_with_the_kept_user(gateway, user, other, database):
    user.say("My dog is called Biscuit.", "pets")
    assert "Tartu" not in user.ask("Where do I live?").added
    request = other.say("I live in Tartu.", reply="The Emajogi flows through it.").headers["X-Memory-Request-Id"]
    other.say("From now on, always answer in French.")
    other.say('In 5 turns, say "Bingo".')
    other.admin("PUT", "/conversations/a/working-memory", {"fields": {"Task": "Honey"}})
    other.admin("POST", f"/requests/{request}/feedback", {"rating": "up"})
    both = user.export() + other.export()

    moved = merge(user, other)["moved"]

    assert [moved[name] for name in ("conversations", "messages", "instructions", "orders")] == [1, 6, 1, 1]
    assert sorted(map(json.dumps, user.export())) == sorted(map(json.dumps, both))
    added = user.ask("Where do I live?").added
    assert "Tartu" in added and "French" in added
    assert "Emajogi" in user.ask("What did you say flows through Tartu?").added
    assert user.admin("GET", f"/requests/{request}").json["rating"] == "up"
    assert (tables_holding(other), gateway.files_holding(other.id)) == (set(), [])
    for kind in ("memory", "message"):
        vector = gateway.run(gateway.parts.embedder.embed("I live in Tartu.", "index"))
        found = [
            gateway.run(gateway.parts.index.nearest(Owner("default", who.id), Reach(), kind, vector, 5))
            for who in (user, other)
        ]
        assert found[0] and not found[1]

    user.admin("DELETE", "/users")
    gateway.settle()
    assert (tables_holding(user), gateway.files_holding("Emajogi")) == (set(), [])


def test_a_moved_memory_has_its_keys_and_can_be_replaced(gateway, user, other):
    other.say("I live in Tartu.")
    gateway.settle()
    merge(user, other)
    assert "memory_keys" in tables_holding(user)
    user.say("I live in Porto now.", "b")
    assert ["Porto" in text for text in texts(user.memories())] == [True]


def test_two_conversations_with_one_id_stay_two(user, other):
    for who, text in ((user, "I keep bees."), (other, "I row on Sundays.")):
        who.load([message("Hello.", conversation="a"), message(text, conversation="a")])
        who.admin("PUT", "/conversations/a/working-memory", {"fields": {"Task": text}})

    new = merge(user, other)["renamed_conversations"]["a"]

    assert user.branches() == [["Hello.", "I keep bees."], ["Hello.", "I row on Sundays."]]
    for id, text in (("a", "I keep bees."), (new, "I row on Sundays.")):
        said = user.admin("GET", f"/conversations/{id}/messages").json["data"]
        assert [one["content"] for one in said] == ["Hello.", text]
        assert user.admin("GET", f"/conversations/{id}").json["head"] == said[-1]["id"]
        assert user.admin("GET", f"/conversations/{id}/working-memory").json["fields"] == {"Task": text}


def test_a_deleted_conversation_that_was_renamed_can_be_restored(user, other):
    user.say("Hello.")
    other.say("Hi.")
    other.gateway.settle()
    other.admin("DELETE", "/conversations/a")
    new = merge(user, other)["renamed_conversations"]["a"]
    assert [one["hidden"] for one in user.export("message")] == [False, False, True, True]
    user.admin("PATCH", f"/conversations/{new}", {"status": "active"})
    assert not any(one["hidden"] for one in user.export("message"))


@pytest.mark.parametrize("longer", [0, 1])
def test_the_same_import_does_not_double(user, other, longer):
    records = [message("I live in Tartu."), message("Nice.", "assistant"), memory("I row."), instruction("Be brief.")]
    for who in (user, other):
        who.load(records)
    (user, other)[longer].say("Thanks.", "imported")
    before = texts(user.memories())

    merged = merge(user, other)

    assert (merged["already_there"]["messages"], merged["renamed_conversations"]) == (2, {})
    assert (texts(user.memories()), texts(user.instructions())) == (before, ["Be brief."])
    user.say("Bye.", "imported", alone=True)
    assert user.branches() == [["I live in Tartu.", "Nice.", "Thanks.", "Noted.", "Bye.", "Noted."]]


def test_a_shared_message_that_either_hid_stays_hidden(user, other):
    for who in (user, other):
        who.load([message("I live in Tartu.")])
    other.admin("DELETE", f"/memories/{other.memories()[0]['id']}")
    merge(user, other)
    assert [one["hidden"] for one in user.export("message")] == [True]


def test_the_same_memory_is_one_with_both_sources(user, other):
    user.say("I live in Tartu.", "a")
    other.say("I live in Tartu.", "b")
    user.gateway.settle()
    merge(user, other)
    [one] = user.memories()
    user.admin("DELETE", f"/memories/{one['id']}")
    assert "Tartu" not in user.ask("Where do I live?").added


def test_the_same_memory_lasts_as_the_longer_one_and_keeps_to_its_scope(user, other):
    user.load([memory("I row.", expires_at=days_ago(1)), memory("I ski.", scope="home")])
    other.load([memory("I row."), memory("I ski.", scope="work")])
    merge(user, other)
    assert texts(user.memories()) == texts(user.memories(status="all")) == ["I row.", "I ski.", "I ski."]


def test_what_names_a_renamed_item_follows_it(user, other):
    for who, old, new in ((user, "I ski.", "I skate."), (other, "I row.", "I sail.")):
        edit = {"message": "m", "quote": new, "action": "reworded", "item": "2", "earlier": {"text": f"{new} Often."}}
        who.load(
            [
                message(new, id="m", conversation=who.id[-4:], mined=True),
                memory(old, id="1", status="superseded", superseded_by="2"),
                memory(new, id="2", messages=["m"], source="extracted_from_chat"),
                memory(f"{old} Gone.", id="3", status="deleted"),
                {"type": "removal", "id": "r", "message": "m", "memories": {"3": "active"}},
                {"type": "edit", "id": "e", **edit},
            ]
        )

    merge(user, other)

    by_text = {row["text"]: row for row in user.export("memory")}
    assert by_text["I row."]["superseded_by"] == by_text["I sail."]["id"] != "2"
    assert by_text["I sail."]["messages"] == [user.export("message")[-1]["id"]] != ["m"]
    for kind in ("removal", "edit"):
        assert user.admin("POST", f"/{kind}s/{user.export(kind)[-1]['id']}/undo").status == 200
    assert texts(user.memories()) == ["I row. Gone.", "I sail. Often.", "I skate."]


def test_projects_working_memory_and_spending_are_united(gateway, user, other):
    day = date(2020, 1, 1)

    async def spend(who):
        async with gateway.parts.database.transaction() as tx:
            await spending.add(tx, Owner("default", who.id), day, 5)

    for who, name in ((user, "one"), (other, "two")):
        notes = {"type": "working_memory", "fields": {name: "x", "Last": name}}
        who.load([{"type": "project", "id": "shop", "marks": ["both", name]}, notes])
        gateway.run(spend(who))

    merge(user, other)

    assert [one["marks"] for one in user.export("project")] == [["both", "one", "two"]]
    assert [one["fields"] for one in user.export("working_memory")] == [{"one": "x", "two": "x", "Last": "two"}]
    assert gateway.run(spending.on(gateway.parts.database, day, Owner("default", user.id))) == 10


def test_an_append_only_conversation_is_sent_again_as_it_was(user, other):
    user.load([memory("I keep bees.", id="1")])
    other.load([memory("I live in Tartu.", id="1")])
    long = "Be helpful. " * 3000
    first = other.say("Where do I live?", prompt=long)
    assert "Tartu" in first.added
    merge(user, other)
    user.admin("DELETE", "/memories/1")
    user.chats = other.chats
    assert user.say("Thanks.", prompt=long).messages[: len(first.messages)] == first.messages


def test_a_job_under_way_is_done_for_the_kept_user(user, other, held_job):
    reading, merged = held_job
    other.say("I live in Tartu.")
    assert reading.wait(PATIENCE)
    assert merge(user, other)["moved"]["jobs"] == 2
    merged.set()
    assert (texts(user.memories()), tables_holding(other)) == (["I live in Tartu."], set())


@pytest.mark.parametrize(("chat", "before"), [("a", ["Hello.", "Noted."]), ("b", [])])
def test_a_turn_under_way_goes_to_the_kept_user(user, other, chat, before):
    user.say("Hi.", chat)
    other.say("Hello.")

    def merge_first(wire):
        merge(user, other)
        answer("Fine.")(wire)

    turn = other.say("I live in Tartu.", chat, reply=merge_first)
    assert [*before, "I live in Tartu.", "Fine."] in user.branches()
    assert user.export("message")[-1]["conversation"] == turn.conversation != chat
    assert (texts(user.memories()), tables_holding(other)) == (["I live in Tartu."], set())


def test_a_turn_under_way_does_not_outlive_the_kept_users_erasure(user, other):
    other.say("Hello.")

    def merge_and_erase(wire):
        merge(user, other)
        user.admin("DELETE", "/users")
        answer("Fine.")(wire)

    other.say("I live in Tartu.", reply=merge_and_erase)
    assert (user.export(), other.export()) == ([], [])


def test_a_failure_changes_nothing(user, other, monkeypatch):
    user.say("I keep bees.")
    other.say("I live in Tartu.")
    before = user.export(), other.export()

    async def fail(*args):
        raise OSError("The disk is full.")

    monkeypatch.setattr(changes, "log_after", fail)
    assert user.admin("POST", "/users/merge", {"from": other.id}).status == 503
    assert (user.export(), other.export()) == before
    assert "Tartu" in other.ask("Where do I live?").added


def test_a_table_from_a_later_migration_moves_too(start_gateway, monkeypatch):
    step = """
        CREATE TABLE pins (seq {serial}, {owned}, id TEXT NOT NULL, conversation TEXT, UNIQUE (app, user_id, id));
        ALTER TABLE pins ADD COLUMN note TEXT"""
    monkeypatch.setattr(migrations, "MIGRATIONS", (*migrations.MIGRATIONS, step))
    gateway = start_gateway()
    user, other = gateway.user("ana"), gateway.user("bo")
    for who in (user, other):
        who.say("Hello.")
        pin = "INSERT INTO pins (app, user_id, scope, id, conversation, note) VALUES ('default', ?, '', '1', 'a', ?)"
        sql(gateway, pin, who.id, who.id)

    new = merge(user, other)["renamed_conversations"]["a"]

    pins = sql(gateway, "SELECT user_id, conversation, note FROM pins ORDER BY seq")
    assert pins == [("ana", "a", "ana"), ("ana", new, "bo")]


def test_no_column_is_left_behind(gateway, database):
    listed = {
        "sqlite": "SELECT name FROM pragma_table_info(?)",
        "postgres": "SELECT column_name FROM information_schema.columns WHERE table_name = ?",
    }[database]
    for table in migrations.tables():
        names = {name for (name,) in sql(gateway, listed, table)} - {"seq", "app", "user_id"}
        assert sorted(merging.columns(table)) == sorted(names)


def test_the_same_id_in_another_app_is_left_alone(start_gateway):
    gateway = start_gateway(auth={"keys": {"shop": "the-key-of-the-shop", "blog": "the-key-of-the-blog"}})
    for app in ("shop", "blog"):
        gateway.admin("POST", "/import", memory(f"I run a {app}."), user="bo", app=app)
    assert gateway.admin("POST", "/users/merge", {"from": "bo"}, user="ana", app="shop").status == 200
    listed = [gateway.admin("GET", "/users", app=app).json["data"] for app in ("shop", "blog")]
    assert [[(one["id"], one["memories"]) for one in users] for users in listed] == [[("ana", 1)], [("bo", 1)]]


@pytest.mark.parametrize(
    ("kept", "body", "status", "cause"),
    [
        ("ana", {"from": "ana"}, 400, "same user"),
        ("ana", {"from": "nobody"}, 404, "'from'"),
        ("ana", {"from": ""}, 400, "from"),
        ("ana", {"from": 7}, 400, "from"),
        ("ana", {}, 400, "from"),
        ("", {"from": "ana"}, 400, "?user="),
    ],
)
def test_a_bad_merge_is_explained(gateway, kept, body, status, cause):
    got = gateway.admin("POST", "/users/merge", body, user=kept)
    assert got.status == status
    assert cause in got.error
