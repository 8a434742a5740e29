"""A valid file comes back from an export as it went in. Any other is taken whole or refused whole."""

import json
from datetime import UTC, datetime
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.domain.memories import Category, InstructionCategory, Source, Status
from tests.properties.examples import CHARACTERS, examples, json_values, mutate
from tests.transfer import exports
from tests.transfer.exports import load, saved, zipped

# Too short to look like a secret, which would be redacted.
TEXTS = st.text(CHARACTERS, max_size=8).map("A{}z".format)
IDS = st.sampled_from(["c", "C", "c ", "c/1", "%", "é", "e\u0301", "'", "c\u2028"])
TIMES = st.datetimes(datetime(1900, 1, 2), datetime(2026, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
STAMPS = TIMES.map(lambda at: at.isoformat().replace("+00:00", "Z"))
CHATS = st.dictionaries(IDS, st.lists(TEXTS, min_size=1, max_size=3), min_size=1, max_size=2)
ODD = st.sampled_from(
    [
        2**31,
        2**63,
        -1,
        1e308,
        "x" * 300,
        "a\0b",
        "\ud83c",
        "0001-01-01T00:00+23:59",
        "9999-12-31",
        "../..",
        "0",
        [[]],
        {"": 1},
    ]
)
VALUES = ODD | json_values(["type", "text", "role", "user", "memory", "parts", "name", "arguments"])


def one_of(kind):
    return st.sampled_from(get_args(kind))


def record(kind, required, **optional):
    optional |= {"scope": IDS, "created_at": STAMPS}
    return st.fixed_dictionaries({"type": st.just(kind), **required}, optional=optional)


RECORDS = st.one_of(
    record(
        "message",
        {"conversation": IDS, "role": st.sampled_from(["user", "assistant", "tool"]), "content": TEXTS},
        name=TEXTS,
        agent=IDS,
        tool_calls=st.lists(st.fixed_dictionaries({"name": TEXTS, "arguments": TEXTS}), max_size=1),
        timezone=st.just("Asia/Kathmandu"),
    ),
    record(
        "memory",
        {"text": TEXTS},
        category=one_of(Category),
        confidence=st.floats(0, 1),
        source=one_of(Source),
        status=one_of(Status),
        uses=st.integers(0, 2**31 - 2),
        expires_at=STAMPS,
    ),
    record(
        "instruction",
        {"text": TEXTS},
        category=one_of(InstructionCategory),
        priority=st.integers(-(10**6), 10**6),
        context_hints=st.lists(TEXTS, max_size=2),
        enabled=st.booleans(),
    ),
    record(
        "order",
        {"id": IDS.map("ord_{}".format), "text": TEXTS, "kind": st.sampled_from(["turn", "time", "condition"])},
        due_turn=st.integers(0, 99),
        due_at=STAMPS,
        cue=TEXTS,
    ),
    record(
        "conversation",
        {"id": IDS.map("own {}".format)},
        title=TEXTS,
        metadata=st.dictionaries(
            TEXTS, TEXTS | st.integers(-(2**53), 2**53) | st.lists(st.none(), max_size=1), max_size=2
        ),
    ),
    record("working_memory", {"fields": st.dictionaries(TEXTS, TEXTS, min_size=1, max_size=2)}, conversation=IDS),
)


def _identity(one):
    return one["type"], one.get("id") or one.get("text") or one.get("content")


def _ours(records):
    return records, records


def _said(chats):
    return [
        {"type": "message", "conversation": id, "role": _role(at), "content": text, "turn": at // 2 + 1}
        for id, texts in chats.items()
        for at, text in enumerate(texts)
    ]


def _role(at):
    return "assistant" if at % 2 else "user"


def _chatgpt(chats):
    nodes = {id: [exports.node(_role(at), text) for at, text in enumerate(texts)] for id, texts in chats.items()}
    return [exports.chatgpt(id, *nodes[id]) for id in chats], _said(chats)


def _claude(chats):
    return [exports.claude(id, *texts) for id, texts in chats.items()], _said(chats)


def _open_webui(chats):
    return [exports.open_webui(id, *texts) for id, texts in chats.items()], _said(chats)


def _librechat(chats):
    return [exports.librechat(id, *texts) for id, texts in chats.items()], _said(chats)


def _gemini(texts):
    rows = [exports.gemini(f"Prompted {text}", f"10:0{at}", "<p>Yes.</p>") for at, text in enumerate(texts)]
    return rows[::-1], [{"type": "message", "content": text, "turn": at + 1} for at, text in enumerate(texts)]


def _mem0(rows):
    items = [exports.mem0(text, id=str(at), created_at=stamp) for at, (text, stamp) in enumerate(rows)]
    return items, [{"type": "memory", "text": text, "created_at": stamp} for text, stamp in rows]


# A file's items, and what an export must then hold.
FILES = {
    "ours": st.lists(RECORDS, min_size=2, max_size=8, unique_by=_identity).map(_ours),
    "chatgpt": CHATS.map(_chatgpt),
    "claude": CHATS.map(_claude),
    "open webui": CHATS.map(_open_webui),
    "librechat": CHATS.map(_librechat),
    "gemini": st.lists(TEXTS, min_size=1, max_size=3).map(_gemini),
    "mem0": st.lists(st.tuples(TEXTS, STAMPS), min_size=1, max_size=3).map(_mem0),
}


@st.composite
def written(draw, items):
    encoding, newline = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])), draw(st.sampled_from(["\n", "\r\n"]))
    lines = "".join(json.dumps(item, ensure_ascii=False) + newline for item in items).encode(encoding)
    body = draw(st.sampled_from([lines, saved(items, encoding, newline, 1), saved({"results": items}, encoding)]))
    return zipped({"conversations.json": body}) if draw(st.booleans()) else body


def taken_or_refused(user, body):
    response = user.admin("POST", "/import", body)
    assert response.status in (200, 400), response.body
    if response.status == 400:
        assert response.error.endswith("Nothing was imported.")
        assert user.export() == []
    else:
        # Whatever got in must come out as JSON, and break neither mining nor recall.
        for one in user.export():
            json.dumps(one, allow_nan=False)
        assert user.ask("What do you know about me?").memory_status == "injected"
        assert user.id not in [job["user"] for job in user.gateway.admin("GET", "/jobs").json["data"]]
    return response


@pytest.mark.each_database
@pytest.mark.parametrize("source", FILES)
def test_a_valid_file_survives_import_and_export(gateway, source):
    @examples(10 if source == "ours" else 4, shrink=False)
    @given(st.data(), FILES[source])
    def holds(data, file):
        (items, expected), user, copy = file, gateway.user(), gateway.user()
        body = data.draw(written(items))
        load(user, body)
        exported = user.export()
        assert [one for one in expected if not any(one.items() <= got.items() for got in exported)] == []
        assert (load(user, body)["imported"], user.load(exported)["imported"], user.export()) == (0, 0, exported)
        copy.load(exported)
        assert copy.export() == exported

    holds()


@pytest.mark.parametrize("source", FILES)
def test_a_file_with_any_value_changed_is_taken_or_refused(gateway, source):
    @examples(40 if source == "ours" else 15, shrink=False)
    @given(st.data(), FILES[source], st.booleans())
    def holds(data, file, as_lines):
        items = json.loads(json.dumps(file[0]))
        mutate(data.draw, items, VALUES)
        taken_or_refused(
            gateway.user(), ("\n".join(map(json.dumps, items)) if as_lines else json.dumps(items)).encode()
        )

    holds()


def test_a_file_with_any_bytes_changed_is_taken_or_refused(gateway):
    @examples(35, shrink=False)
    @given(st.data(), st.one_of(*FILES.values()), st.binary(max_size=3), st.integers(0, 3))
    def holds(data, file, inserted, removed):
        body = data.draw(written(file[0]))
        at = data.draw(st.sampled_from(range(len(body))))
        taken_or_refused(gateway.user(), body[:at] + inserted + body[at + removed :])

    holds()


def test_a_file_that_is_cut_short_is_refused(gateway):
    @examples(25, shrink=False)
    @given(st.data(), st.one_of(*FILES.values()))
    def holds(data, file):
        lines = b"\n".join(map(saved, file[0]))
        body = data.draw(st.sampled_from([lines, saved(file[0], indent=1), zipped({"a.jsonl": lines})]))
        # Cut between two lines, JSON Lines are a whole file.
        cuts = [at for at in range(1, len(body)) if body != lines or b"\n" not in body[at - 1 : at + 1]]
        assert taken_or_refused(gateway.user(), body[: data.draw(st.sampled_from(cuts))]).status == 400

    holds()
