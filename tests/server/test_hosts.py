import pytest

from gateway import Settings
from tests.support import human


def test_it_listens_on_loopback_by_default():
    assert Settings().server.host == "127.0.0.1"


@pytest.mark.parametrize("host", ["localhost:8787", "LOCALHOST", "127.0.0.1", "[::1]:8787"])
def test_local_hosts_are_served(gateway, host):
    assert gateway.chat([human("Hi")], headers={"Host": host}).status == 200


@pytest.mark.parametrize(
    ("headers", "setting"),
    [
        ({"Host": "site.example"}, "server.allowed_hosts"),
        ({"Host": "localhost.site.example:8787"}, "server.allowed_hosts"),
        ({"Host": "[::1"}, "server.allowed_hosts"),
        ({"Origin": "https://site.example"}, "server.allowed_origins"),
        ({"Origin": "http://127.0.0.1:1"}, "server.allowed_origins"),
        ({"Origin": "null"}, "server.allowed_origins"),
    ],
)
def test_a_foreign_host_or_origin_is_refused(gateway, headers, setting):
    got = gateway.chat([human("Hi")], headers=headers)
    assert (got.status, got.upstream) == (403, None)
    assert setting in got.error
    assert gateway.admin("GET", "/status", headers=headers).status == 403


def test_its_own_origin_is_served(gateway):
    assert gateway.chat([human("Hi")], headers={"Origin": gateway.url}).status == 200


def test_listed_hosts_and_origins_are_served(start_gateway):
    page = "http://app.example"
    gateway = start_gateway(server={"allowed_hosts": ["Memory.example"], "allowed_origins": [page]})
    asking = {"Origin": page, "Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-user-id"}

    preflight = gateway.request("OPTIONS", "/v1/chat/completions", headers=asking)
    got = gateway.user().say("Hi", headers={"Host": "memory.example:8787", "Origin": page})

    assert (preflight.status, got.status, got.headers["Access-Control-Allow-Origin"]) == (200, 200, page)
    assert "X-Memory-Status" in got.headers["Access-Control-Expose-Headers"]
    assert gateway.user().say("Hi", headers={"Origin": "http://other.example"}).status == 403
