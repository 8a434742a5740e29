"""Streams as providers really send them: each passes unchanged, and what is recorded is the whole reply or none."""

import pytest

from tests.support import event, raw, tool_call
from tests.support.provider import DONE

ONE, TWO, STOP = event({"content": "One "}), event({"content": "two."}), event(finish="stop")
ERROR = b'data: {"error": {"message": "overloaded"}}\n\n'
SECOND_CHOICE = b'data: {"choices": [{"index": 1, "delta": {"content": "other"}}]}\n\n'


def one_by_one(data):
    return [bytes([byte]) for byte in data]


STREAMS = {
    "comments and usage": (
        [b": wait\n\n", ONE, b"data: ?\n\n", TWO, STOP, b'data: {"choices": []}\n\n', DONE],
        "One two.",
    ),
    "no closing event": ([ONE, TWO, STOP], "One two."),
    "no finish reason": ([ONE, TWO, DONE], "One two."),
    "CRLF, a byte at a time": (one_by_one((ONE + TWO + DONE).replace(b"\n", b"\r\n")), "One two."),
    "a byte-order mark": (one_by_one(b"\xef\xbb\xbf" + ONE + TWO + DONE), "One two."),
    "no space after data": ([(ONE + TWO + DONE).replace(b"data: ", b"data:")], "One two."),
    "content as a list": ([event({"content": [{"type": "text", "text": "One "}]}), TWO, DONE], "One two."),
    "two choices": ([ONE, SECOND_CHOICE, TWO, DONE], "One two."),
    "reasoning": ([event({"reasoning_content": "Hm."}), event({"content": "<think>Hm.</think>"}), TWO, DONE], "two."),
    "a raw line separator": ([ONE.replace(b"One ", "a\u2028b".encode()), DONE], "a\u2028b"),
    "a split surrogate pair": ([event({"content": "\ud83c"}), event({"content": "\udf89"}), DONE], "🎉"),
    "a refusal": ([event({"refusal": "I cannot."}), DONE], "I cannot."),
    "an error": ([ONE, ERROR], None),
    "an error after the finish": ([ONE, STOP, ERROR, DONE], None),
    "an early end": ([ONE], None),
    "nothing": ([DONE], None),
}


@pytest.mark.parametrize(("chunks", "recorded"), STREAMS.values(), ids=STREAMS)
def test_stream(user, chunks, recorded):
    got = user.say("Count.", reply=raw(*chunks), stream=True)
    assert (got.body, got.cut) == (b"".join(chunks), False)
    assert user.stored() == ["Count.", *filter(None, [recorded])]


def test_whole_tool_calls_with_no_index_stay_apart(user):
    calls = [event({"tool_calls": tool_call(name, n=1)["tool_calls"]}) for name in ("first", "second")]
    user.say("Go.", reply=raw(*calls, DONE), stream=True)
    assert user.export("message")[1]["tool_calls"] == [
        {"name": "first", "arguments": '{"n": 1}'},
        {"name": "second", "arguments": '{"n": 1}'},
    ]


def piece(name=None, arguments=None, **fields):
    return event({"tool_calls": [{"index": 0, "function": {"name": name, "arguments": arguments}, **fields}]})


A, B = '{"n": 1}', '{"n": 2}'
AT_INDEX_0 = {
    "ids": ([piece("f", A, id="a"), piece("g", B, id="b")], [("f", A), ("g", B)]),
    "empty ids and one name": ([piece("f", A, id=""), piece("f", B, id="")], [("f", A), ("f", B)]),
    "in pieces": (
        [piece("f", id="a"), piece(None, A), piece("f", id="b"), piece(None, B[:3]), piece(None, B[3:])],
        [("f", A), ("f", B)],
    ),
    "no arguments": ([piece("f", id="a"), piece("g", id="b")], [("f", "{}"), ("g", "{}")]),
    "one call that repeats its name": ([piece("f", A[:3], id="a"), piece("f", A[3:], id="a"), piece("f")], [("f", A)]),
    "one call with a split name": ([piece("fi"), piece("nd"), piece(None, A)], [("find", A)]),
    "one call with braces in a text": ([piece("f", '{"n": "{}'), piece(None, '{}"}')], [("f", '{"n": "{}{}"}')]),
}


@pytest.mark.parametrize(("chunks", "calls"), AT_INDEX_0.values(), ids=AT_INDEX_0)
def test_calls_that_all_have_index_0(user, chunks, calls):
    got = user.say("Go.", reply=raw(*chunks, DONE), stream=True)
    assert got.body == b"".join([*chunks, DONE])
    assert [(call["name"], call["arguments"]) for call in user.export("message")[1]["tool_calls"]] == calls
