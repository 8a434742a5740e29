import json

import pytest

from tests.support import human, system

ODD = (
    b'\n{ "model" : "m", "seed": 123456789012345678901234567890, "x": [1e400, -0.0, 1.10], "note": "\\ud83d \\/",\n'
    b'  "messages": [ {"content": "Be \\"brief\\" ]}\\\\", "role":"system"},'
    b' {"role":"user","content":"H\\u0069 \xc3\xa9"} ] }\n'
)


@pytest.mark.parametrize(("headers", "status"), [({}, "no-user"), ({"X-User-Id": "ana", "X-Memory": "off"}, "off")])
def test_without_memory_the_body_is_relayed_byte_for_byte(gateway, headers, status):
    got = gateway.chat(ODD, headers=headers)
    assert (got.upstream.body, got.memory_status) == (ODD, status)
    assert "X-Memory-Request-Id" not in got.headers


def test_with_memory_bytes_are_only_inserted(user):
    got = user.send(ODD)
    at = ODD.index(b'", "role":"system"')
    assert got.added.startswith("<memory>")
    assert got.upstream.body.startswith(ODD[:at])
    assert got.upstream.body.endswith(ODD[at:])


def test_tools_images_and_unknown_fields_survive(user):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,UElYRUxT"}}
    said = human([{"type": "text", "text": "What is this?"}, picture]) | {"extra": [1]}
    fields = {"tools": [{"type": "function", "function": {"name": "f"}}, "odd"], "vendor": {"a": None}, "metadata": 3}

    got = user.send([said], **fields)

    assert got.upstream.json == {"model": "scripted", "messages": [system(got.added), said], **fields}
    assert user.stored() == ["What is this?", "Noted."]
    assert "UElYRUxT" not in json.dumps(user.export())


@pytest.mark.each_database
@pytest.mark.parametrize(
    "text", ["half \ud83d a pair", "a \0 b", "line\u2028break", "日本語 🎉", "word " * 20_000], ids=range(5)
)
def test_any_text_is_relayed_and_stored(user, text):
    got = user.send([human(text) | {"name": text}], reply=text, metadata={text[:20]: text})
    # A long prompt is append-only, so the block follows the text.
    assert (got.memory_status, got.messages[-1]["content"].partition("\n\n<memory>")[0]) == ("injected", text)
    assert user.stored() == [text.strip().replace("\ud83d", "\ufffd").replace("\0", "\ufffd")] * 2


@pytest.mark.parametrize("messages", [[], [system("Only this.")], [human("")], [human(None)], [human([3, {}])]])
def test_a_request_with_no_human_words_is_relayed(user, messages):
    got = user.send(messages)
    assert (got.status, got.memory_status) == (200, "injected")
    assert not any(text for text in user.stored() if text != "Noted.")


def test_a_byte_order_mark_is_accepted(user):
    assert user.send(b"\xef\xbb\xbf" + ODD).turn == 1


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"messages": [', "not valid JSON"),
        (b'{"messages": "\xff"}', "not UTF-8"),
        (b"[]", "JSON object"),
        (b"{}", "'messages'"),
        (b'{"messages": ["Hi"]}', "'messages[0]'"),
        (b'{"messages": [{"role": "user"}, {"role": 1}]}', "'messages[1]'"),
        (b'{"messages": [{"role": "user", "content": 5}]}', "'messages[0].content'"),
        (b'{"messages": [], "x": ' + b"[" * 200 + b"]" * 200 + b"}", "200 levels"),
        (b"[" * 100_000, "200 levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_body_gets_an_error_that_names_the_cause(user, body, cause):
    got = user.send(body)
    assert (got.status, got.upstream) == (400, None)
    assert cause in got.error


def test_nesting_up_to_the_limit_is_accepted(user):
    assert user.send(b'{"messages": [], "x": ' + b"[" * 199 + b"]" * 199 + b"}").status == 200


def test_a_body_declared_too_large_is_refused_unread(user):
    got = user.send(b"", headers={"Content-Length": str(64 * 2**20 + 1)})
    assert got.status == 413
    assert "64 MiB" in got.error


def test_a_chunked_body_that_grows_too_large_is_refused(gateway):
    assert gateway.request("POST", "/v1/chat/completions", (b" " * 2**20 for _ in range(65))).status == 413
