import json
from collections import Counter

import pytest

from tests.support import assistant, human, instruction, memory, message, tool_call

pytestmark = pytest.mark.each_database
RECORDS = [
    message("I live in Tartu.", name="Ana", created_at="2025-05-08T15:56:00+02:00"),
    message("A fine town.", "assistant", agent="Tony", created_at="2025-05-08T13:57:00"),
    message("Yes."),
    message("Yes."),
    memory("Ship by June.", category="priority", confidence=0.95, expires_at=None),
    instruction("Add the tax.", priority=7, category="workflow", context_hints=["invoice"]),
]
LINE = json.dumps(memory("Café at nine."), ensure_ascii=False)


def test_an_export_imports_to_the_same_state(gateway, user):
    user.load(RECORDS)
    user.say("My dog is called Biscuit.", headers={"X-Memory-Scope": "home"}, metadata={"ticket": 7})
    user.say("Rain?", reply="No.", tool=(tool_call("weather", city="Tartu"), "Dry."))
    user.say("Snow?", reply="Not yet.", again=True)
    user.admin("DELETE", f"/memories/{user.memories()[0]['id']}")
    exported, copy = user.export(), gateway.user()

    copy.load(exported)

    assert {record["type"] for record in exported} == {"conversation", "message", "memory", "instruction"}
    assert copy.export() == exported
    assert user.load(exported)["imported"] == 0
    copy.chats = user.chats
    assert copy.say("Hail?", named=False).conversation == "a"


def test_importing_twice_adds_nothing(user):
    assert user.load(RECORDS) == {"imported": 6, "already_there": 0, "by_kind": Counter(one["type"] for one in RECORDS)}
    before = user.export()
    assert user.load(RECORDS) == {"imported": 0, "already_there": 6, "by_kind": {}}
    assert user.export() == before


def test_imported_messages_are_mined_as_of_their_own_time(user):
    user.load(RECORDS)
    [mined] = [found for found in user.memories() if found["source"] == "extracted_from_chat"]
    assert (mined["text"], mined["created_at"]) == ("I live in Tartu.", "2025-05-08T13:56:00Z")
    assert user.branches() == [["I live in Tartu.", "A fine town.", "Yes.", "Yes."]]


def test_an_imported_conversation_can_go_on(user):
    user.load([message("Q1"), message("A1", "assistant")])
    assert user.send([human("Q1"), assistant("A1"), human("Q2")], "A2").conversation == "imported"
    user.load([message("Q3")])
    assert user.branches() == [["Q1", "A1", "Q2", "A2", "Q3"]]


def test_more_records_than_one_batch_or_page(user):
    texts = [f"Rule {number}." for number in range(450)]
    user.load(map(instruction, texts))
    assert [record["text"] for record in user.export()] == texts


@pytest.mark.parametrize(
    "body",
    [
        LINE.encode(),
        f"\r\n{LINE}\r\n\r\n".encode("utf-8-sig"),
        f"{LINE}\n".encode("utf-16"),
        f"{LINE}\n".encode("utf-8-sig") * 2,
    ],
    ids=["no last newline", "Windows", "UTF-16", "two files joined"],
)
def test_files_as_editors_save_them(user, body):
    assert user.admin("POST", "/import", body).status == 200
    assert [found["text"] for found in user.memories()] == ["Café at nine."]


BAD_LINES = [
    (b'{"type": "memory"', "JSON"),
    (LINE.encode("latin-1"), "UTF-8"),
    (b"[" * 5000, "200 levels"),
    ([memory("A list.")], "'type'"),
    ({"type": "note", "text": "x"}, "'type'"),
    ({"type": "message", "role": "user", "content": "x"}, "conversation"),
    (memory(" "), "text"),
    (memory("x", category="gossip"), "category"),
    (memory("x", confidence=95), "confidence"),
    (memory("x", created_at="yesterday"), "created_at"),
    (memory("x", created_at="0001-01-01T00:00:00+05:00"), "created_at"),
    (memory("x", colour="red"), "colour: unknown field"),
    (memory("x", format=99), "newer"),
    (instruction("x", priority=2**40), "priority"),
]


@pytest.mark.parametrize(("line", "cause"), BAD_LINES, ids=[cause for _, cause in BAD_LINES])
def test_a_bad_line_is_named_and_nothing_is_imported(user, line, cause):
    line = line if isinstance(line, bytes) else json.dumps(line).encode()
    got = user.admin("POST", "/import", LINE.encode() + b"\n" + line)
    assert (got.status, user.export()) == (400, [])
    assert got.error.startswith("Line 2:")
    assert cause in got.error


def test_messages_that_are_each_others_parent_do_no_harm(user):
    user.load(
        [
            message("One", "assistant", id="a", parent="b", turn=1),
            message("Two", "assistant", id="b", parent="a", turn=1),
        ]
    )
    assert user.say("Hi", chat="imported").memory_status == "injected"
