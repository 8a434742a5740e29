import gzip
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import PATIENCE, assistant, cut_stream, event, eventually, failure, hang, human, raw
from tests.support.provider import DONE, EVENTS, JSON, completion

HELLO = {"model": "m", "messages": [human("Hello there.")]}


@pytest.fixture(params=["with memory", "without"])
def who(request, user):
    """A reply that is recorded takes another path than one that is not."""
    return {"X-User-Id": user.id} if request.param == "with memory" else {}


def test_the_replys_bytes_status_and_headers_pass_through(gateway, who):
    body = b'{ "choices":[{"message":{"content":"caf\\u00e9"}}],\n "n": 1e400, "big": 123456789012345678901234567890 }'
    headers = [*JSON, ("X-Request-Id", "r1"), ("Set-Cookie", "a=1"), ("Set-Cookie", "b=2"), ("Keep-Alive", "max=3")]

    got = gateway.chat([human("Hi")], lambda wire: wire.respond(201, body, headers), who)

    assert (got.status, got.body, got.headers["X-Request-Id"]) == (201, body, "r1")
    assert got.headers.get_all("Set-Cookie") == ["a=1", "b=2"]
    assert "Keep-Alive" not in got.headers


def test_the_clients_headers_go_on_and_ours_stop(user):
    ours = {
        "X-Conversation-Id": "c",
        "X-Agent-Id": "Tony",
        "X-Memory": "on",
        "X-Memory-Scope": "work",
        "X-Memory-Budget": "100",
        "X-Timezone": "UTC",
        "X-Gateway-Key": "k",
    }
    theirs = {"Authorization": "Bearer theirs", "OpenAI-Organization": "org", "User-Agent": "app/1"}

    seen = user.say("Hi", headers=ours | theirs | {"Connection": "X-Hop", "X-Hop": "1"}).upstream.headers

    assert {name: seen[name] for name in theirs} == theirs
    assert [name for name in [*ours, "X-User-Id", "X-Hop"] if name in seen] == []
    assert seen["Host"] in user.gateway.provider.url


def test_cookies_are_not_shared_between_requests(start_gateway, provider):
    # Cookie jars ignore IP addresses, so only a name would show the fault.
    gateway = start_gateway(upstream={"url": provider.url.replace("127.0.0.1", "localhost")})
    gateway.user().say("Hi", reply=raw(b"{}", headers=[("Set-Cookie", "session=ana; Path=/")]))
    assert "Cookie" not in gateway.user().say("Hi").upstream.headers


@pytest.mark.parametrize("status", [400, 401, 429, 500, 503])
def test_a_providers_error_passes_through_and_stores_nothing(user, status):
    got = user.say("I live in Tartu.", reply=failure(status, "No.", [("Retry-After", "7")]))
    assert (got.status, got.json["error"]["message"], got.headers["Retry-After"]) == (status, "No.", "7")
    assert user.export() == []


def test_a_redirect_is_the_clients_to_follow(user, provider):
    got = user.say("Hi", reply=failure(307, headers=[("Location", f"{provider.url}/models")]))
    assert (got.status, got.headers["Location"]) == (307, f"{provider.url}/models")


@pytest.mark.parametrize("prefix", ["/v1", "/v1/v1", "/u/ana/v1"])
def test_other_calls_pass_through(gateway, provider, prefix):
    ticket = provider.expect(raw(b"\x00\xff", headers=()))
    got = gateway.request("POST", f"{prefix}/files/a%2Fb?x=%20&y", b"not json", ticket.headers)
    assert (got.body, got.headers["X-Memory-Status"]) == (b"\x00\xff", "skipped")
    assert (ticket.received.path, ticket.received.body) == ("/v1/files/a%2Fb?x=%20&y", b"not json")


@pytest.mark.parametrize("path", ["/", "/chat/completions", "/u//v1/models", "/v1/../admin", "/v1/%2e%2e/admin"])
def test_a_path_outside_the_api_is_not_relayed(gateway, path):
    got = gateway.chat([human("Hi")], path=path)
    assert (got.status, got.upstream) == (404, None)
    assert "base URL" in got.error


def test_each_chunk_arrives_before_the_next_is_sent(gateway, provider, who):
    chunks = [
        b": comment\n\n",
        event({"content": "One "})[:20],
        event({"content": "One "})[20:],
        event(finish="stop"),
        DONE,
    ]
    arrived = threading.Semaphore(0)

    def in_step(wire):
        wire.start()
        for chunk in chunks:
            wire.send(chunk)
            if not arrived.acquire(timeout=PATIENCE):
                return
        wire.end()

    with gateway.connected(HELLO, who | provider.expect(in_step).headers) as connection:
        response = connection.getresponse()
        for chunk in chunks:
            assert response.read(len(chunk)) == chunk
            arrived.release()
        assert response.read() == b""


def test_a_slow_reply_holds_up_nobody(gateway):
    together = threading.Barrier(5, timeout=PATIENCE)

    def once_all_are_here(wire):
        together.wait()
        wire.respond(200, completion(assistant(wire.received.json["messages"][-1]["content"].upper())))

    users = [gateway.user() for _ in range(together.parties)]
    with ThreadPoolExecutor(len(users)) as pool:
        list(pool.map(lambda user: user.say(user.id, reply=once_all_are_here), users))
    assert [user.stored() for user in users] == [[user.id, user.id.upper()] for user in users]


def test_hanging_up_before_the_reply_cancels_the_call(gateway, provider, user):
    ticket = provider.expect(hang())
    with gateway.connected(HELLO, {"X-User-Id": user.id} | ticket.headers):
        eventually(lambda: ticket.received)
    assert ticket.received.hung_up.wait(PATIENCE)
    assert user.stored() == []


def test_hanging_up_in_a_stream_cancels_the_call_and_keeps_the_question(gateway, provider, user):
    ticket = provider.expect(hang(after="Half a"))
    with gateway.connected(HELLO, {"X-User-Id": user.id} | ticket.headers) as connection:
        assert b"Half a" in connection.getresponse().readline()
    assert ticket.received.hung_up.wait(PATIENCE)
    assert eventually(user.stored) == ["Hello there."]


def test_a_cut_stream_is_cut_for_the_client_too(gateway, who):
    got = gateway.chat([human("Hi")], cut_stream("Half a"), who)
    assert (got.cut, got.body) == (True, event({"content": "Half a"}))


def test_a_cut_body_is_an_error(user):
    def half(wire):
        wire.start(headers=JSON)
        wire.send(b'{"choices": [')
        wire.cut()

    got = user.say("Hi", reply=half)
    assert got.status == 502
    assert "broke off" in got.error


@pytest.mark.parametrize(
    ("body", "headers"), [(completion(assistant("Packed.")), JSON), (event({"content": "Packed."}) + DONE, EVENTS)]
)
def test_a_compressed_reply_passes_as_it_is_and_is_recorded(user, body, headers):
    packed = gzip.compress(body)
    reply = raw(packed[:15], packed[15:], headers=[*headers, ("Content-Encoding", "gzip")])

    got = user.say("Hi", reply=reply, headers={"Accept-Encoding": "zstd, gzip, br"})

    assert (got.body, got.upstream.headers["Accept-Encoding"]) == (packed, "gzip")
    assert user.stored() == ["Hi", "Packed."]


@pytest.mark.parametrize("headers", [JSON, [("Content-Encoding", "gzip")]])
def test_an_unreadable_reply_still_reaches_the_client(user, headers):
    got = user.say("Hi", reply=raw(b"<html>", b"</html>", headers=headers))
    assert (got.status, got.body, user.stored()) == (200, b"<html></html>", ["Hi"])


def test_a_silent_provider_times_out(start_gateway):
    user = start_gateway(upstream={"timeout": 2}).user()
    silent, stalled = user.say("Hi", reply=hang()), user.say("Hi", reply=hang(after="Half a"))
    assert (silent.status, silent.json["error"]["code"]) == (504, "upstream_timeout")
    assert (stalled.status, stalled.cut) == (200, True)


def test_an_unreachable_provider_is_named(start_gateway, dead_url):
    user = start_gateway(upstream={"url": f"{dead_url}/v1"}).user()
    got = user.say("Hi")
    assert (got.status, user.stored()) == (502, [])
    assert dead_url.removeprefix("http://") in got.error


def test_the_query_and_credentials_of_the_upstream_url_are_used(start_gateway, provider):
    user = start_gateway(upstream={"url": provider.url.replace("//", "//a:b@") + "?version=2"}).user()
    # An SDK sends a key even to a provider that wants none.
    for headers in ({}, {"Authorization": "Bearer unused"}):
        got = user.say("Hi", headers=headers)
        assert got.status == 200
        assert got.upstream.path == "/v1/chat/completions?version=2"
        assert got.upstream.headers.get_all("Authorization") == ["Basic YTpi"]


def test_a_reply_says_what_memory_did(user):
    got = user.say("Hi", chat="café/1")
    assert (got.memory_status, got.conversation) == ("injected", "caf%C3%A9%2F1")
    assert got.headers["X-Memory-Request-Id"] != user.say("Hi").headers["X-Memory-Request-Id"]
    timings = dict(entry.split(";dur=") for entry in got.headers["Server-Timing"].split(", "))
    assert timings.keys() >= {"identify", "recall", "rewrite", "upstream", "record"}
    assert all(float(duration) >= 0 for duration in timings.values())
