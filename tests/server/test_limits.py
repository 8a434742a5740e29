"""The limits, on a real process whose memory is watched. The harness's patience is the cap on time."""

import gzip
import json
import zlib

import pytest
import zstandard

from gateway.language.pieces import PIECE
from tests.support import GatewayProcess, assistant, human, message, raw, tool_call, tool_result
from tests.support.watching import CAN_WATCH, watched

pytestmark = pytest.mark.skipif(not CAN_WATCH, reason="peak memory is read from /proc")

MIB = 2**20
CHAT_APIS = ["/v1/chat/completions", "/v1/responses", "/v1/messages"]
KEY = "sk-" + "Fake1" * 5


@pytest.fixture(scope="module")
def process(_guard, provider, tmp_path_factory):
    gateway = GatewayProcess(provider, tmp_path_factory.mktemp("limits"))
    try:
        yield gateway.start()
    finally:
        gateway.stop()


@pytest.fixture
def user(process):
    with watched(process) as cost:
        yield process.user()
    assert cost.megabytes < 500


def post(user, path, body, headers=None):
    """The status, and the message of the error."""
    if path in CHAT_APIS:
        got = user.gateway.request("POST", path, body, {"X-User-Id": user.id, **(headers or {})})
    else:
        got = user.gateway.admin("POST", path, body, headers, user=user.id)
    assert (got.json.get("type") == "error") == (path == "/v1/messages")
    return got.status, got.json["error"]["message"]


def refusals(user, body, headers=None, paths=(*CHAT_APIS, "/memories")):
    return {post(user, path, body() if callable(body) else body, headers) for path in paths}


def test_a_chunked_body_is_refused_at_the_limit(user):
    assert refusals(user, lambda: (b" " * MIB for _ in range(65))) == {(413, "The request body is larger than 64 MiB.")}


@pytest.mark.parametrize("length", [str(130 * MIB), None], ids=["declared", "chunked"])
def test_a_large_upload_is_streamed_on(process, provider, length):
    ticket, piece = provider.expect(raw(b"{}", headers=())), bytes(range(256)) * 4096
    with watched(process) as cost:
        got = process.request(
            "POST", "/v1/files", (piece for _ in range(130)), ticket.headers | {"Content-Length": length}
        )
    is_whole, ticket.received.body = ticket.received.body == piece * 130, b""
    assert (got.status, is_whole, ticket.received.headers["Content-Length"]) == (200, True, length)
    assert cost.megabytes < 50


@pytest.mark.parametrize("encoding", ["gzip", "deflate", "zstd"])
def test_a_gigabyte_is_not_unpacked(user, encoding):
    block, packer = b" " * MIB, zlib.compressobj()
    # After a full flush, a deflate block can be repeated as it is.
    head, more = (packer.compress(block) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    bombs = {
        "gzip": gzip.compress(block) * 1024,
        "deflate": head + more * 1024,
        "zstd": zstandard.compress(block) * 1024,
    }
    got = refusals(user, bombs[encoding], {"Content-Encoding": encoding})
    assert got == {(413, "The request body is larger than 64 MiB.")}


def test_joined_gzip_files_are_read_up_to_a_number(user):
    body, headers = json.dumps({"messages": [human("Hi")]}).encode(), {"Content-Encoding": "gzip"}
    joined = gzip.compress(body[:9]) + gzip.compress(body[9:]) + b"\0\0"
    assert user.send(joined, headers=headers).messages[-1] == human("Hi")
    assert user.send(joined[:-9], headers=headers).status == 400
    assert "10,000 gzip files" in user.send(gzip.compress(b"") * 500_000, headers=headers).error


@pytest.mark.parametrize("value", [b"[" * 200 + b"]" * 200, b"[" * 20_000_000], ids=["by one", "by millions"])
def test_deep_nesting_is_refused(user, value):
    for status, said in refusals(user, b'{"type":"memory","a":%s}' % value, paths=[*CHAT_APIS, "/memories", "/import"]):
        assert (status, "nested more than 200 levels" in said) == (400, True)


def test_nesting_up_to_the_limit_is_relayed(user):
    nested = json.loads("[" * 198 + "]" * 198)
    assert user.say("Hi", metadata={"a": nested}).memory_status == "injected"


def test_millions_of_values_are_refused_unparsed(user):
    body = b'{"type":"memory","a":[%s0]}' % (b"[]," * 12_000_000)
    assert refusals(user, body) == {(413, "The request body is made of more than 1,000,000 JSON values.")}
    for file in (body, b"[%s]" % body):
        assert "more than 1,000,000 JSON values" in post(user, "/import", file)[1]


def test_brackets_commas_and_escapes_in_a_text_are_no_values(user):
    text = '[{,\\",' * 400_000
    assert user.say(text, headers={"X-Memory": "read-only"}).messages[-1]["content"].startswith(text)


def test_long_ids_are_refused_from_every_source(user):
    long, body = "x" * 257, {"messages": [human("Hi")], "input": "Hi"}
    names = ("X-User-Id", "X-OpenWebUI-User-Id", "X-Conversation-Id", "X-Agent-Id", "X-Memory-Scope")
    got = set().union(*(refusals(user, body, {"X-User-Id": None, name: long}, CHAT_APIS) for name in names))
    for field in ({"user": long}, {"safety_identifier": long}, {"metadata": {"user_id": long}}):
        got |= refusals(user, body | field, {"X-User-Id": None}, CHAT_APIS)
    in_url = user.gateway.request("POST", f"/u/{long}/v1/chat/completions", body)
    got |= {(in_url.status, in_url.error), post(user.gateway.user(long), "/memories", {"text": "Hi"})}
    got |= {post(user, "/conversations", {"id": long}), post(user, "/import", message("Hi", conversation=long))}
    assert {(status, "256 characters" in said) for status, said in got} == {(400, True)}


def test_huge_headers_are_refused(user):
    got = refusals(user, b"{}", {"X-Padding": "x" * MIB})
    assert got == {(431, "The URL and headers are larger than 64 KiB.")}
    assert user.say("Hi", headers={"X-Padding": "x" * 60_000}).status == 200


def test_a_10_mb_message_is_relayed_stored_whole_and_recalled(user):
    filler = "ledger 17 holds line 2, and more of the same " * 111_000
    text = "The harbour survey found nine otters.\n{0}my password is {1}, {0}or {1} or {2}."
    sent = text.format(filler, "tulip42", KEY)
    exchange = user.say(sent, reply="Is tulip42 new?", named=False)
    assert (exchange.memory_status, exchange.messages[-1]["content"].startswith(sent)) == ("injected", True)
    assert user.say("Say it again.", reply="It is tulip42.", named=False).conversation == exchange.conversation
    # Compared apart, since a failure would print it.
    is_whole = (stored := user.stored())[0] == text.format(filler, "[REDACTED]", "[REDACTED]")
    assert (is_whole, stored[1:]) == (True, ["Is [REDACTED] new?", "Say it again.", "It is [REDACTED]."])
    assert "nine otters" in user.ask("What did I say the harbour survey found?").added


def test_a_secret_is_found_wherever_a_long_text_is_cut(user):
    secrets = [KEY, "api key: Fake1Fake2", "4111 1111 1111 0000", "Bearer Fake3Fake3Fake3", "x://ana:Fake4@db"]
    text, card_ends = "." * PIECE, {1: " 1111", 3: " 1129", 6: " 1137", 12: " 1145"}
    for before, secret in ((before, secret) for before in card_ends for secret in secrets):
        # Each is its own value, or the echo of another would hide a miss.
        own = secret.replace("Fake", f"Fake{before}").replace(" 0000", card_ends[before])
        text = f"{text[: -before - 1]} {own} ".ljust(len(text) + PIECE, ".")
    user.say(text)
    stored = user.stored()[0]
    assert (stored.count("[REDACTED]"), stored.count("Fake"), stored.count("4111")) == (20, 0, 0)


def test_a_history_of_5000_messages_keeps_its_conversation(user):
    history = [said for n in range(2500) for said in (human(f"What is {n} doubled?"), assistant(f"It is {2 * n}."))]
    first = user.send([*history, human("And 2500?")], "It is 5000.")
    second = user.send([*history, human("And 2500?"), assistant("It is 5000."), human("Thanks.")])
    assert (second.memory_status, second.conversation, second.turn) == ("injected", first.conversation, 2502)
    assert len(user.stored()) == 4


def test_of_a_long_unknown_tool_loop_the_end_is_stored_and_continued(user):
    loop = [human("Read all."), *(said for n in range(2500) for said in (tool_call("get", n=n), tool_result(f"{n}")))]
    user.send(loop, tool_call("get", n="last"))
    user.send([*loop, tool_call("get", n="last"), tool_result("The end.")], "Done.")
    [branch] = user.branches()
    assert (len(branch), branch[0], branch[-4:]) == (503, "Read all.", ["2499", "get()", "The end.", "Done."])


def test_a_reply_in_200_000_items_is_read(user):
    items = [human("Count."), *[assistant("1")] * 200_000, human("Thanks.")]
    body = json.dumps({"model": "scripted", "input": items}).encode()
    assert user.send(body, path="/v1/responses").memory_status == "injected"


def test_large_metadata_and_arguments_are_stored_clipped(user):
    table = {f"row {n}": [[1] * 40] * 100 for n in range(100)}
    user.say("Save it.", tool=(tool_call("save", **table), "Saved."), metadata=table)
    [conversation], call = user.export("conversation"), user.export("message")[1]["tool_calls"][0]
    for kept in (conversation["metadata"], json.loads(call["arguments"])):
        assert (kept["row 0"], "row 99" in kept) == (table["row 0"], False)
