"""Claude's current export, and those of Open WebUI, LibreChat, Gemini and Mem0."""

import json
from itertools import permutations
from zipfile import ZIP_DEFLATED, ZIP_STORED

import pytest

from tests.transfer.exports import (
    MAY_8,
    chatgpt,
    claude_export,
    customized,
    gemini,
    librechat,
    load,
    mem0,
    node,
    open_webui,
    refusal,
    saved,
    zipped,
)


def texts(user, **query):
    return [found["text"] for found in user.memories(**query)]


def times(user):
    return [found["created_at"][11:19] for found in user.export("message")]


def load_twice(user, body):
    tally = load(user, body)
    before = user.export()
    assert (load(user, body)["imported"], user.export()) == (0, before)
    return tally


@pytest.mark.parametrize("method", [ZIP_DEFLATED, ZIP_STORED])
def test_claudes_manifest_with_its_zips(user, method):
    load_twice(user, zipped(claude_export(), method))
    assert user.stored() == ["One", "Two"]
    assert texts(user) == ["Runs a bakery with Sam", "Sam: is allergic to nuts", "Sam keeps bees"]
    assert (user.memories()[0]["created_at"], user.memories()[0]["author"]) == ("2024-05-08T13:56:00Z", "agent")


def test_claudes_zips_one_by_one(user):
    files = claude_export()
    assert "import conversations-000.zip, conversations-001.zip, memories-000.zip" in refusal(
        user, files["manifest-1.json"]
    )
    assert load(user, files["memories-000.zip"])["by_kind"] == {"memory": 3}
    del files["conversations-001.zip"]
    assert "conversations-001.zip is missing" in user.admin("POST", "/import", zipped(files)).error


def test_open_webui_gives_what_was_on_screen(user):
    thought = '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> Hm.\n</details>\n'
    photo = [{"type": "image_url", "image_url": {"url": "x"}}, {"type": "text", "text": "And this?"}]
    chat = open_webui("Trip", "What is that?", f"{thought}A bridge.", photo, "")
    history = chat["chat"]["history"]["messages"]
    history["3"]["output"] = [
        {"type": "reasoning", "content": [{"type": "output_text", "text": "Hm."}]},
        {"type": "message", "content": [{"type": "output_text", "text": "A tram."}]},
    ]
    history["system"] = {"role": "system", "content": "Be kind.", "timestamp": 0}
    history["0"]["parentId"] = "system"
    history["other"] = {"parentId": "0", "role": "assistant", "content": "A boat.", "timestamp": MAY_8 + 99}

    load_twice(user, [chat, open_webui("Copy", "What is that?", user_id="shared-Trip")])

    assert user.branches() == [["What is that?", "A bridge.", "And this?", "A tram."]]
    assert times(user) == ["13:56:00", "13:56:01", "13:56:02", "13:56:03"]
    assert {found["origin"] for found in user.export("message")} == {"Open WebUI"}


def test_open_webuis_older_chats_have_no_row_and_no_id(user):
    chats = [open_webui("", text, "Yes.")["chat"] for text in ("One", "Two")]
    chats[1]["history"]["currentId"] = None
    load_twice(user, chats)
    assert user.branches() == [["One", "Yes."], ["Two", "Yes."]]


def test_the_notes_of_open_webui_and_librechat_are_the_users(user):
    load(user, [{"id": "m", "user_id": "u", "type": "user", "content": "Keeps bees.", "created_at": MAY_8}])
    load(user, {"memories": [{"key": "pet", "value": "Has a dog.", "updated_at": "2024-05-08T13:56:00Z"}]})
    assert [(one["text"], one["author"]) for one in user.memories()] == [
        ("Keeps bees.", "user"),
        ("Has a dog.", "user"),
    ]


@pytest.mark.parametrize("key", ["messages", "messagesTree"])
def test_librechat_gives_its_branches_without_thinking_tools_or_errors(user, key):
    chat = librechat("Trip", "What is that?", "")
    asked, reply = chat.pop("messages")
    parts = [
        {"type": "think", "think": "Hm."},
        None,
        {"type": "tool_call"},
        {"type": "text", "text": {"value": "A tram."}},
    ]
    asked["children"] = [
        reply | {"messageId": "failed", "text": "Rate limit.", "error": True},
        reply | {"messageId": "first", "text": "A boat."},
        reply | {"content": parts, "createdAt": "2024-05-08T14:00:00.000Z"},
    ]
    load_twice(user, chat | {key: [asked]})
    assert user.branches() == [["What is that?", "A boat."], ["What is that?", "A tram."]]
    assert times(user) == ["13:56:00", "13:56:00", "14:00:00"]


def test_a_long_librechat_conversation_is_nested_deeply(user):
    messages = librechat("Long", *["Hi", *["Go on."] * 119])["messages"]
    nested = "".join(json.dumps(one | {"isCreatedByUser": False})[:-1] + ', "children": [' for one in messages)
    load(user, ('{"conversationId": "Long", "messages": [' + nested + "]}" * 121).encode())
    assert [len(branch) for branch in user.branches()] == [120]


def test_gemini_is_put_in_order_and_into_conversations(user):
    rows = [
        gemini("Prompted And by bus?", "18:00", "<ul><li>Slow</li>\n<li>Cheap &amp; full</li></ul>", "trip"),
        gemini("Gave feedback: Good response", "13:10"),
        gemini("Prompted\u00a0Note: it rains", "13:00"),
        gemini("Searched for trams", "12:00", product="Search"),
        gemini("Prompted And tea?", "11:20", "<p>No.</p>"),
        gemini("Prompted Coffee?", "11:00", "<p>Yes.</p>"),
        gemini("Prompted By tram?", "10:00", "<p>Take the <b>28</b>.</p><p>Go early.</p>", "trip"),
    ]
    load_twice(user, rows)
    assert user.branches() == [
        ["By tram?", "Take the 28.\nGo early.", "And by bus?", "- Slow\n- Cheap & full"],
        ["Coffee?", "Yes.", "And tea?", "No."],
        ["Note: it rains"],
    ]
    assert times(user)[:4] == ["10:00:00", "10:00:00", "18:00:00", "18:00:00"]


def test_takeout_in_another_language_with_attachments(user):
    said = [
        ("送信したメッセージ: 質問: 天気は", "10:02", "晴れ"),
        ("評価: 良い", "10:01"),
        ("送信したメッセージ: やあ", "10:00"),
    ]
    folder = "Takeout/マイ アクティビティ/Gemini アプリ"
    rows = [gemini(*one, product="Gemini アプリ") for one in said]
    files = {"マイアクティビティ.json": rows, "attached.json": {"a": 1}, "attached.jsonl": b"{", "attached.zip": b"PK"}
    load(user, zipped({f"{folder}/{name}": content for name, content in files.items()}))
    assert user.branches() == [["やあ", "質問: 天気は", "晴れ"]]


def test_takeout_as_web_pages_says_how_to_get_json(user):
    assert "to JSON" in refusal(user, zipped({"Takeout/My Activity/Gemini Apps/MyActivity.html": b"<html>"}))


def event(kind, id, text, **fields):
    return {"id": id, "memory": text, "event": kind, **fields}


@pytest.mark.each_database
def test_mem0s_events_give_what_holds_after_the_last(user):
    replies = [
        [event("ADD", "1", "Lives in Tartu"), event("ADD", "2", "Has a cat")],
        [event("UPDATE", "1", "Lives in Porto"), event("DELETE", "2", "Has a cat")],
        [{"id": "4", "memory": "Is ill", "metadata": {"event": "DELETE"}}],
        [{"id": "3", "event": "ADD", "data": {"memory": "Keeps bees"}}],
    ]
    assert load_twice(user, b"\n".join(saved({"results": rows}) for rows in replies))["imported"] == 2
    assert texts(user, status="all") == ["Lives in Porto", "Keeps bees"]


@pytest.mark.each_database
def test_mem0s_events_change_what_an_earlier_import_brought(user):
    load(user, [mem0("Lives in Tartu", id="1"), mem0("Has a cat", id="2")])
    events = [
        event("UPDATE", "1", "Lives in Porto", previous_memory="Lives in Tartu"),
        event("DELETE", "2", "Has a cat"),
    ]
    assert load_twice(user, events)["retired"] == 2
    old, cat, new = user.memories(status="all")
    assert (old["status"], old["superseded_by"], cat["status"]) == ("superseded", new["id"], "deleted")
    assert "Tartu" not in user.ask("Where do I live?").section("USER CONTEXT")


def test_an_apps_own_metadata_is_no_event(user):
    load(user, [mem0("Has a cat", metadata={"event": "DELETE"}), mem0("Ran a race", metadata={"event": {"km": 5}})])
    assert texts(user) == ["Has a cat", "Ran a race"]


SEVERAL = {
    "rows": lambda said: [mem0(text, id) for id, text in said],
    "JavaScript": lambda said: [{"memory": text, "userId": id} for id, text in said],
    "results in a list": lambda said: [{"results": [mem0(text, id)]} for id, text in said] + [{"results": []}],
    "results by user": lambda said: {id: {"results": [event("ADD", "1", text)]} for id, text in said},
    "a line each": lambda said: b"\n".join(
        saved({"user_id": id, "results": [event("ADD", "1", text)]}) for id, text in said
    ),
    "Open WebUI": lambda said: [{"id": "m", "user_id": id, "content": text} for id, text in said],
}


@pytest.mark.parametrize("shape", SEVERAL)
def test_several_users_are_never_pooled(gateway, user, shape):
    ana, bo = gateway.user(), gateway.user()
    body = SEVERAL[shape]([(ana.id, "Has a cat"), (bo.id, "Has a dog")])
    assert "several users" in refusal(user, body)
    assert load(ana, body)["left_out"] == 1
    users = gateway.admin("POST", "/import/users", body).json["users"]
    assert {id: its["imported"] for id, its in users.items()} == {ana.id: 0, bo.id: 1}
    assert (texts(ana), texts(bo)) == (["Has a cat"], ["Has a dog"])


def test_users_who_are_named_only_after_their_rows_are_refused(user):
    body = b"\n".join(saved({"results": [event("ADD", id, "Has a cat")], "user_id": id}) for id in ("ana", "bo"))
    assert "must come before" in refusal(user, body)


def test_each_user_needs_a_file_that_names_them(gateway, user):
    assert "names no user" in gateway.admin("POST", "/import/users", [mem0("Has a cat", None)]).error
    assert "longer than 256" in gateway.admin("POST", "/import/users", [mem0("Has a cat", "x" * 300)]).error
    assert "For one user" in user.admin("POST", "/import/users", [mem0("Has a cat")]).error


def test_a_mem0_memory_can_go_back_to_an_earlier_text(user):
    load(user, [event("ADD", "1", "Lives in Tartu")])
    load(user, [event("UPDATE", "1", "Lives in Porto", previous_memory="Lives in Tartu")])
    load_twice(user, [event("UPDATE", "1", "Lives in Tartu", previous_memory="Lives in Porto")])
    assert texts(user) == ["Lives in Tartu"]


@pytest.mark.parametrize("days", [*permutations(range(3))])
def test_only_the_newest_custom_instructions_hold_in_whatever_order_the_files_come(user, days):
    given = ["Answer in German.", "Answer in French.", "Answer in German."]
    for day in days:
        load_twice(user, [chatgpt(f"c{day}", customized(given[day]), node("user", "Hi."), at=MAY_8 + day * 86400)])
    assert [one["text"] for one in user.admin("GET", "/instructions").json["data"]] == ["Answer in German."]


def test_custom_instructions_that_were_cleared_stay_so(user):
    hi = node("user", "Hi.")
    load(user, [chatgpt("a", customized("Rhyme."), hi), chatgpt("b", customized(""), hi, at=MAY_8 + 1)])
    assert user.export("instruction") == []


@pytest.mark.parametrize("keys", [("memories", "instructions"), ("instructions", "memories")])
def test_a_second_list_of_records_is_not_lost_in_silence(user, keys):
    lists = {"memories": [{"type": "memory", "text": "Hm."}], "instructions": [{"type": "instruction", "text": "Go."}]}
    assert "'instructions' is a second list" in refusal(user, {key: lists[key] for key in keys})
    assert load(user, {"memories": lists["memories"], "paging": {"next": {"type": "none"}}})["imported"] == 1


def test_a_zip_gives_chats_under_any_name_and_no_attachment(user):
    notes = [{"id": "1", "user_id": "u", "content": "Keeps bees"}]
    load(user, zipped({"ana-chats.json": [open_webui("a", "One", user_id="u")], "memories.json": notes}))
    attached = {"key": "colour", "value": "blue"}
    load(user, zipped({"conversations.json": [chatgpt("b", node("user", "Two"))], "file-Ab12-train.jsonl": attached}))
    assert ([one["content"] for one in user.export("message")], texts(user)) == (["One", "Two"], ["Keeps bees"])


def test_a_bullet_in_bold_is_a_memory_and_what_claude_wrote_is_not_the_users(user):
    load(user, [{"conversations_memory": "**Health**\n- **Diet:**\n- **Allergic to peanuts**"}])
    assert [(one["text"], one["author"]) for one in user.memories()] == [("Allergic to peanuts", "agent")]


def test_gemini_after_the_accounts_language_has_changed(user):
    rows = [gemini("Prompted hi", "10:00", "Hello"), gemini("Eingegebener Prompt: Hallo", "10:01", "Servus")]
    load(user, [*rows, gemini("Created Gemini Canvas titled Plan", "10:02", "A plan")])
    assert [one["content"] for one in user.export("message")] == ["hi", "Hello", "Hallo", "Servus"]
