import pytest

from tests.transfer.exports import DAY, MAY_8, chatgpt, claude, customized, load, mem0, node, refusal, zipped


def test_chatgpt_gives_what_was_on_screen_with_its_dates(user):
    photo = {"content_type": "multimodal_text", "parts": [{"asset_pointer": "file"}, "What is this?"]}
    chat = chatgpt(
        "Trip",
        node("system", "You are ChatGPT."),
        node("user", photo, MAY_8 + 1),
        node("assistant", "search('bridge')", recipient="web"),
        node("tool", "Results."),
        node("assistant", {"content_type": "thoughts", "thoughts": []}),
        node("assistant", "A bridge.", MAY_8 + 0.9),
        node("user", "Thanks."),
    )
    chat["mapping"]["discarded"] = {"message": node("assistant", "A boat."), "parent": "2"}

    load(user, [chat])

    assert user.branches() == [["What is this?", "A bridge.", "Thanks."]]
    messages, [conversation] = user.export("message"), user.export("conversation")
    assert {message["created_at"] for message in messages} == {"2024-05-08T13:56:01Z"}
    assert (conversation["title"], conversation["head"]) == ("Trip", messages[-1]["id"])


def test_chatgpt_without_a_current_node_takes_the_newest_branch(user):
    chat = chatgpt("a", node("user", "Hi", MAY_8), node("assistant", "New.", MAY_8 + 9), current_node=None)
    chat["mapping"]["old"] = {"message": node("assistant", "Old.", MAY_8 + 1), "parent": "1"}
    load(user, [chat])
    assert user.branches() == [["Hi", "New."]]


def test_what_chatgpt_was_not_to_remember_is_left_out(user):
    tally = load(user, [chatgpt("a", node("user", "I live in Tartu."), is_do_not_remember=True)])
    assert (tally, user.export()) == ({"imported": 0, "already_there": 0, "by_kind": {}, "left_out": 2}, [])


@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
def test_the_newest_of_what_chatgpt_was_told_holds(user, order):
    old = chatgpt("old", customized("Be formal."), node("user", "I live in Tartu."))
    new = chatgpt("new", customized("Be brief.", "Role: nurse"), node("user", "I live in Porto."), at=MAY_8 + 90 * DAY)
    load(user, [old, new][::order])
    assert [found["text"] for found in user.instructions()] == ["Be brief."]
    assert {found["text"] for found in user.memories()} == {"Role: nurse", "I live in Porto."}


def test_a_later_export_adds_only_what_is_new(user):
    said = [node("user", "Q1", MAY_8), node("assistant", "A1", MAY_8 + 1), node("user", "Q2", MAY_8 + DAY)]
    load(user, [chatgpt("a", *said[:2])])
    assert load(user, [chatgpt("a", *said)]) == {"imported": 1, "already_there": 3, "by_kind": {"message": 1}}
    assert user.branches() == [["Q1", "A1", "Q2"]]
    assert user.export("conversation")[0]["head"] == user.export("message")[-1]["id"]


def test_claude_gives_its_branches_without_the_thinking(user):
    chat = claude("a", "I live in Tartu.", "A fine town.")
    chat["chat_messages"].append({"uuid": "b", "parent_message_uuid": "a-0", "sender": "assistant", "text": "Nice."})
    load(user, [chat, claude("empty")])
    assert user.branches() == [["I live in Tartu.", "A fine town."], ["I live in Tartu.", "Nice."]]
    assert [(found["text"], found["created_at"]) for found in user.memories()] == [
        ("I live in Tartu.", "2024-05-08T13:56:00Z")
    ]


def test_a_zip_gives_every_part_and_twice_adds_nothing(user):
    notes = {"conversations_memory": "**Work**\n\nRuns a bakery.", "project_memories": {"p": "- Opens in May."}}
    body = zipped(
        {
            "export/conversations-001.json": [chatgpt("b", node("user", "Two"))],
            "export/conversations-000.json": [claude("a", "One")],
            "export/memories.json": [notes],
            "export/users.json": [{"uuid": "u"}],
            "__MACOSX/export/._conversations-000.json": b"\0\5",
        }
    )
    assert load(user, body) == {
        "imported": 6,
        "already_there": 0,
        "by_kind": {"conversation": 2, "message": 2, "memory": 2},
    }
    assert load(user, body) == {"imported": 0, "already_there": 6, "by_kind": {}}
    assert user.stored() == ["One", "Two"]
    assert [found["text"] for found in user.memories()] == ["Runs a bakery.", "Opens in May."]


def test_mem0_keeps_its_dates_and_kinds(user):
    load(user, {"results": [mem0("Likes green tea", categories=["food", "user_preferences"], updated_at="2024-06-01")]})
    [found] = user.export()
    assert (found["category"], found["created_at"], found["updated_at"]) == (
        "preference",
        "2024-05-08T13:56:00Z",
        "2024-06-01T00:00:00Z",
    )
    assert "Likes green tea" in user.ask("Which tea do I like?").added


def test_of_several_users_only_the_named_one_is_taken(user):
    strangers = [mem0("Has a cat", f"stranger{number}") for number in range(20)]
    tally = load(user, [*strangers, mem0("Has a dog", user.id), mem0("Is nobody's", None)])
    assert tally == {"imported": 1, "already_there": 0, "by_kind": {"memory": 1}, "left_out": 21}
    assert [found["text"] for found in user.memories()] == ["Has a dog"]


@pytest.mark.parametrize(
    "body",
    [
        [mem0("Has a cat", "ana"), mem0("Has a dog", "bo")],
        [claude(name, "Hi", account={"uuid": name}) for name in ("ana", "bo")],
    ],
    ids=["Mem0", "Claude"],
)
def test_strangers_are_not_pooled(user, body):
    assert "several users, such as 'ana', 'bo'" in refusal(user, body)
