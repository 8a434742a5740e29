"""A stream reads the same however it is framed and cut, and nothing in one makes its reader raise."""

import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.dialects.chat import Chat
from gateway.dialects.messages import Messages
from gateway.dialects.responses import Responses
from gateway.dialects.sse import EventParser
from gateway.proxy.reply_copy import ReplyCopy
from tests.properties.examples import CHARACTERS, examples, json_values, mutate
from tests.support.apis import APIS, Call, data_of, events

DIALECTS = {"chat": Chat(), "responses": Responses(), "messages": Messages()}
BOM = "\ufeff".encode()
TEXTS = st.text(CHARACTERS, min_size=1, max_size=12)
LINES = TEXTS.map(lambda text: text.replace("\r", "").replace("\n", "").encode())
IGNORED = st.sampled_from([b":", b": data: no", b"event: ping", b"id: 7", b"retry: 10", b"database: no", b"Data: no"])
CALLS = st.builds(Call, st.sampled_from(["look_up", "send"]), st.dictionaries(TEXTS, TEXTS, max_size=2))
WORDS = ["type", "text", "content", "delta", "index", "error", "role", "assistant", "tool_use", "function_call"]
VALUES = json_values(WORDS)


def framed(draw, payloads):
    """Each payload as an event, in any of the spellings that the standard allows."""
    lines = []
    for payload in payloads:
        for data in payload.split(b"\n"):
            lines += draw(st.lists(IGNORED, max_size=1))
            spellings = [b"data: ", *[b"data:"] * (not data.startswith(b" ")), *[b"data"] * (not data)]
            lines.append(draw(st.sampled_from(spellings)) + data)
        lines += [b""] * draw(st.integers(1, 2))
    stream = draw(st.sampled_from([b"", BOM]))
    endings = draw(st.lists(st.sampled_from([b"\n", b"\r\n", b"\r"]), min_size=1, max_size=3))
    for number, line in enumerate(lines):
        ending = endings[number % len(endings)]
        # CR and then LF would be one line end.
        stream += line + (b"\r\n" if not line and stream.endswith(b"\r") else ending)
    return stream


def chunked(draw, stream):
    cuts = draw(st.lists(st.integers(0, len(stream)), max_size=8) | st.just(range(len(stream))))
    return [stream[start:end] for start, end in pairwise([0, *sorted(cuts), len(stream)])]


def parsed(chunks):
    parser = EventParser()
    return [data for chunk in chunks for data in parser.feed(chunk)]


def read(api, chunks):
    copy = ReplyCopy(DIALECTS[api], is_stream=True, encoding="")
    for chunk in chunks:
        copy.feed(chunk)
    return copy.reply()


@examples(60)
@given(st.data(), st.lists(st.lists(LINES | st.just(b""), min_size=1, max_size=3).map(b"\n".join), max_size=4))
def test_events_survive_any_framing(data, payloads):
    assert parsed(chunked(data.draw, framed(data.draw, payloads))) == payloads


@examples(60)
@given(
    st.data(), st.lists(st.sampled_from([b"data:", b"data", b"\r", b"\n", b"\n\n", b" ", BOM]) | st.binary(max_size=3))
)
def test_any_bytes_read_the_same_in_any_chunks(data, pieces):
    stream = b"".join(pieces)
    chunks = chunked(data.draw, stream)
    assert parsed(chunks) == parsed([stream])
    assert [read(api, chunks) for api in APIS] == [None] * len(APIS)


@pytest.mark.parametrize("api", APIS)
@examples(15)
@given(st.data(), TEXTS, st.lists(CALLS, max_size=2), st.sampled_from([None, 0]), st.booleans())
def test_a_reply_survives_any_framing(api, data, text, calls, indent, escaped):
    sent = data_of(b"".join(events(api, [text, *calls])))
    payloads = [json.dumps(one, indent=indent, ensure_ascii=escaped).encode() for one in sent]
    reply = read(api, chunked(data.draw, framed(data.draw, payloads)))
    assert reply.parts == (text,)
    assert [Call(call.name, json.loads(call.arguments)) for call in reply.tool_calls] == calls


@pytest.mark.parametrize("api", APIS)
@examples(15)
@given(st.data(), TEXTS, st.lists(CALLS, max_size=2))
def test_a_cut_stream_gives_the_whole_reply_or_none(api, data, text, calls):
    stream = b"".join(events(api, [text, *calls]))
    assert read(api, [stream[: data.draw(st.integers(0, len(stream)))]]) in (None, read(api, [stream]))


@pytest.mark.parametrize("api", APIS)
@examples(60)
@given(st.data(), st.integers(1, 4))
def test_events_of_any_shape_give_text_or_no_reply(api, data, changes):
    sent = data_of(b"".join(events(api, ["Hello.", Call("look_up", {"city": "Tartu"})])))
    for _ in range(changes):
        if sent:
            mutate(data.draw, sent, VALUES)
    # Not through ReplyCopy, which would hide some errors.
    reader = DIALECTS[api].stream_reader()
    for one in sent:
        reader.read(json.dumps(one).encode())
    if reply := reader.reply():
        texts = [*reply.parts, *(text for call in reply.tool_calls for text in (call.name, call.arguments))]
        assert {type(text) for text in texts} <= {str}
