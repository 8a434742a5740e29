import gzip
import json
from functools import reduce
from unicodedata import normalize
from zipfile import ZIP_BZIP2

import pytest

from tests.support import memory, message
from tests.transfer.exports import MAY_8, chatgpt, claude, load, mem0, node, refusal, saved, zipped

ROWS = [mem0("Café at nine 🙂"), mem0("Has a dog")]
LINES = b"\n".join(map(saved, ROWS))
SAVED = {
    "array": saved(ROWS),
    "escaped": json.dumps(ROWS).encode(),
    "page": saved({"count": 2, "links": [1], "results": ROWS, "relations": [{"source": "ana"}]}),
    "Windows": saved({"results": ROWS}, "utf-8-sig", "\r\n\r\n", 2),
    "UTF-16": saved(ROWS, "utf-16", "\r\n", 2),
    "UTF-16 unmarked": saved(ROWS, "utf-16-be"),
    "blank lines": b"\n\n" + saved(ROWS) + b"\n\n",
    "lines": LINES,
    "indented objects": b"\n".join(saved(row, indent=2) for row in ROWS),
    "pages joined": b"\n".join(saved({"results": [row]}, "utf-8-sig") for row in ROWS),
    "zipped UTF-16": zipped({"mine.json": saved(ROWS, "utf-16")}),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(user, name):
    load(user, SAVED[name])
    assert [found["text"] for found in user.export()] == ["Café at nine 🙂", "Has a dog"]


@pytest.mark.parametrize("body", [b"", b"\n \n", b"[]", b'{"results": []}'])
def test_an_empty_file_adds_nothing(user, body):
    assert load(user, body) == {"imported": 0, "already_there": 0, "by_kind": {}}


def test_escapes_survive_the_cuts_in_a_long_line_and_half_an_emoji_is_replaced(user):
    rows = [memory("x" * pad + "🙂" * 6000 + "\\ud83d \ud83dé \ude42", status="deleted") for pad in range(12)]
    load(user, rows)
    assert [found["text"].lstrip("x") for found in user.export()] == ["🙂" * 6000 + "\\ud83d \ufffdé \ufffd"] * 12


@pytest.mark.parametrize("form", ["[%s]", "%s"], ids=["array", "lines"])
def test_numbers_of_any_size_keep_their_value(user, form):
    numbers = {"big": 2**64, "low": -(10**30), "part": 0.1, "far": 1e300}
    record = {"type": "conversation", "id": 10**25, "title": '\\"' + "7" * 70_000, "metadata": numbers}
    load(user, (form % json.dumps(record)).encode())
    [found] = user.export("conversation")
    assert (found["id"], found["metadata"]) == (str(10**25), numbers)


@pytest.mark.parametrize(
    ("pad", "number"), [(0, "9" * 5000), (2**16 - 600, "9" * 700), (0, "1e" + "9" * 30)], ids=["long", "cut", "power"]
)
def test_a_number_too_large_to_read_is_named(user, pad, number):
    body = f'[{{"memory": "a\\\\", "b": "\\"", {" " * pad}"c": {number}}}]'
    assert refusal(user, body.encode()).startswith("Line 1, item 1: holds a number that is too large")


def test_a_row_that_an_editor_respelled_is_the_same_row(user):
    row = mem0("Likes café", "Zoë", categories=["User_Preferences "])
    load(user, [row])
    respelled = row | {"memory": normalize("NFD", "Likes\u00a0café"), "user_id": normalize("NFD", "Zoë")}
    assert load(user, [row, respelled]) == {"imported": 0, "already_there": 2, "by_kind": {}}
    assert [found["category"] for found in user.export()] == ["preference"]


def test_keywords_may_be_typed_in_any_case(user):
    user.load([message("Hi", "User "), memory("Ship it.", type="Memory", category="PRIORITY")])
    assert (user.export("message")[0]["role"], user.export("memory")[0]["category"]) == ("user", "priority")


def test_a_records_keys_zone_and_private_matter_may_be_in_any_case(user):
    said = {"Type": "Message", "Conversation": "c", "ROLE": "user", "Content": "Hi", "Created At": "2024-05-08"}
    user.load([said | {"timezone": "europe/lisbon"}, memory("Has asthma.", sensitive="Health")])
    [found], [kept] = user.export("message"), user.export("memory")
    assert (found["timezone"], found["created_at"]) == ("Europe/Lisbon", "2024-05-08T00:00:00Z")
    assert kept["sensitive"] == "health"


@pytest.mark.parametrize(
    "body",
    [
        saved([claude("empty")]),
        saved([chatgpt("a", node("system", "You are ChatGPT."))]),
        saved({"account_uuid": "a", "conversations_memory": "", "memory_files": []}),
        b'{"memory_files": []}',
        saved({"results": [], "relations": [{"source": "ana", "relationship": "owns", "target": "dog"}]}),
        saved([{"header": "Search", "title": "Searched for dogs", "time": "2024-05-08T13:56:00Z"}]),
        zipped({"conversations.json": [], "users.json": [{"uuid": "u"}]}),
        zipped({"projects/p.json": {"uuid": "p", "name": "Bakery", "docs": []}}),
    ],
    ids=range(8),
)
def test_content_in_which_nothing_is_found_is_refused(user, body):
    error = refusal(user, body)
    assert all(words in error for words in ("Looked for", "chat_messages", "Gemini", "Nothing was imported"))


def test_every_spelling_of_a_time_is_the_same_time(user):
    spellings = [
        *(MAY_8, float(MAY_8), str(MAY_8), MAY_8 * 1000),
        *("2024-05-08 13:56", " 2024-05-08T15:56:00+0200 ", "2024/05/08 13:56:00 UTC", "2024-5-8 13:56"),
        *("May 8, 2024 1:56 PM", "8 May 2024 06:56 PDT", "Wed, 08 May 2024 13:56:00 GMT"),
        "Wed May 08 2024 15:56:00 GMT+0200 (Central European Summer Time)",
    ]
    days = ["23/05/2024", "5/23/2024", "23.05.2024", "20240523"]
    user.load(memory(f"Note {number}", created_at=at, expires_at="") for number, at in enumerate(spellings + days))
    expected = ["2024-05-08T13:56:00Z"] * len(spellings) + ["2024-05-23T00:00:00Z"] * len(days)
    assert [found["created_at"] for found in user.export()] == expected


@pytest.mark.parametrize("at", ["01/02/2024", "1.2.2024 10:00", "13/02/24", "May 2024", "8 May 2024 1:00 IST", 45420])
def test_a_doubtful_date_is_named(user, at):
    error = refusal(user, saved([mem0("Fine"), mem0("Odd", created_at=at)]))
    assert error.startswith(f"Line 1, item 2: created_at: '{at}'")
    assert "YYYY-MM-DD" in error


INDENTED = saved(ROWS, indent=2)
LOOP = chatgpt("a", node("user", "Hi"))
LOOP["mapping"]["0"]["parent"] = "1"
BROKEN = {
    "Line 12, item 2: the file ends": INDENTED.partition(b"a dog")[0],
    "Line 12, item 2: not JSON": INDENTED.replace(b'"Has a dog"', b"Has a dog"),
    "Line 4, item 1: not UTF-8": INDENTED.replace("é".encode(), b"\xe9"),
    "Line 1, item 3: not JSON": saved(ROWS) + b" tru",
    "Line 1, item 1: not JSON": b"text,date\nHas a dog,2024-05-08\n",
    "Line 1, item 1: nested more than 200": b"[" * 100_000,
    "Line 1, item 3: neither a record": saved([*ROWS, {"title": "?"}]),
    "Line 3: text: must not be empty": LINES + b"\n" + saved(mem0(" ")),
    "Line 1, item 1: chat_messages.0.sender": saved([claude("a", chat_messages=[{"text": "Hi"}])]),
    "Line 1, item 1: mapping: '1' is its own ancestor": saved([LOOP]),
    "Line 1, item 1: current_node": saved([chatgpt("a", current_node="lost")]),
    "b.json: Line 1, item 1: the file ends": zipped({"a.json": ROWS, "b.json": b"[{"}),
    "a.json: has a password or an unusual compression": zipped({"a.json": ROWS}, ZIP_BZIP2),
    "The zip is damaged": zipped({"a.json": ROWS})[:-30],
    "a.zip: a.zip: a.zip: Too many zips": reduce(lambda inner, _: zipped({"a.zip": inner}), range(4), b"[]"),
    "This is a .gz": gzip.compress(LINES),
    "This is a web page": b"<!DOCTYPE html><html>",
    "Line 1: Mem0 had only queued": saved({"status": "PENDING", "event_id": "e"}),
    "The zip holds no": zipped({"chat.html": b"<p>"}),
}


@pytest.mark.parametrize("start", BROKEN)
def test_a_broken_file_names_the_place_and_changes_nothing(user, start):
    assert refusal(user, BROKEN[start]).startswith(start)


def test_a_zip_cannot_inflate_an_item_without_limit(user):
    body = zipped({"conversations.json": b"[{" + b" " * 65 * 2**20 + b"}]"})
    assert refusal(user, body).startswith("conversations.json: Line 1, item 1: longer than 64 MiB")


def test_more_conversations_than_are_kept_in_memory(gateway, user, monkeypatch):
    monkeypatch.setattr("gateway.transfer.record_writer._OPEN_THREADS", 1)
    records = [message(f"{chat}{turn}", conversation=chat) for turn in (1, 2) for chat in "ab"]
    user.load(records)
    assert user.branches() == [["a1", "a2"], ["b1", "b2"]]
    assert user.load(records)["imported"] == 0
    copy = gateway.user()
    copy.load(user.export())
    assert copy.export() == user.export()
