"""Who an MCP call is for, what lets it in, and the way over stdio."""

import asyncio
import gzip
import json
import os
import socket
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.mcp.agent import Agent
from tests.support import eventually

KEYS = {"shop": "key-of-shop-0123456789", "blog": "key-of-blog-0123456789"}
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
ACCEPT = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}


def test_the_user_is_named_as_on_a_chat_request(gateway):
    user = gateway.user("Zoë/张 1")
    Agent(user).call("remember", text="I keep bees.")
    assert Agent(user, "/mcp", {b"X-User-Id": user.id.encode()}).finds("bees") == ["I keep bees."]
    assert "/u/NAME/mcp" in Agent(user, "/mcp").refusal("search_memory", query="bees")
    assert not Agent(gateway.user()).finds("bees")


def test_x_memory_and_a_pause_are_obeyed(user):
    def agent(access):
        return Agent(user, headers={"X-Memory": access})

    agent("write-only").call("remember", text="I keep bees.")
    assert "bees" not in str(agent("write-only").call("remember", text="I keep bees."))
    assert agent("read-only").finds("bees")
    assert "write-only" in agent("write-only").refusal("search_memory", query="bees")
    assert "read-only" in agent("read-only").refusal("remember", text="I keep hens.")
    assert "off" in agent("off").refusal("search_memory", query="bees")
    token = user.admin("POST", "/links").json["token"]
    user.gateway.request("PATCH", "/me/v1", {"paused": True}, {"Authorization": f"Bearer {token}"})
    assert "paused" in agent("on").refusal("search_memory", query="bees")
    assert "paused" in agent("on").refusal("remember", text="I keep hens.")
    assert len(user.memories()) == 1


def test_with_keys_each_app_has_its_own_users(start_gateway):
    gateway = start_gateway(auth={"keys": KEYS}, identity={"aliases": {"ana": ["u-17"]}})
    shop = Agent(gateway.user("u-17"), headers={"Authorization": f"Bearer {KEYS['shop']}"})
    shop.call("remember", text="I keep bees.")
    found = {app: Agent(gateway.user("ana"), headers={"X-Gateway-Key": key}).finds("bees") for app, key in KEYS.items()}
    assert found == {"shop": ["I keep bees."], "blog": []}
    for key in ("", "wrong", gateway.admin_key):
        got = gateway.request("POST", "/u/ana/mcp", PING, ACCEPT | {"Authorization": f"Bearer {key}"})
        assert got.status == 401 and "key" in got.json["error"]["message"]


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (PING, {}, 200),
        (gzip.compress(json.dumps(PING).encode()), {"Content-Encoding": "gzip"}, 200),
        (PING, {"Host": "elsewhere.example"}, 403),
        (PING, {"Origin": "https://elsewhere.example"}, 403),
        (b'{"a":' * 300 + b"1" + b"}" * 300, {}, 400),
        (b"not JSON", {}, 400),
        (gzip.compress(b" " * 2**27, 1), {"Content-Encoding": "gzip"}, 413),
    ],
    ids=["plain", "gzip", "host", "origin", "nested", "text", "large"],
)
def test_hosts_and_limits_are_a_chat_requests(gateway, body, headers, status):
    assert gateway.request("POST", "/u/ana/mcp", body, ACCEPT | headers).status == status


def test_a_failed_memory_is_an_error_that_the_model_can_read(user, monkeypatch):
    async def broken(*args):
        raise OSError("disk")

    monkeypatch.setattr("gateway.mcp.agent.look_up", broken)
    assert "not available" in Agent(user).refusal("search_memory", query="bees")


def test_over_stdio_it_starts_a_gateway_and_keeps_to_its_repository(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (config := tmp_path / "config.yaml").write_text(json.dumps({"auth": {"keys": KEYS}}))
    flags = f"--data-dir {tmp_path}/data --port {port} --user ana --app shop --config {config}".split()

    def started_in(name):
        subprocess.run(["git", "init", "-q", tmp_path / name], check=True)
        command = ["-m", "gateway", "mcp", *flags]
        return Client(StdioServerParameters(command=sys.executable, args=command, cwd=tmp_path / name, env=os.environ))

    async def work():
        async with started_in("shop") as shop, started_in("ledger") as ledger:
            await shop.call_tool("remember", {"text": "The staging database is called Heronsgate."})
            found = [await one.call_tool("search_memory", {"query": "staging database"}) for one in (shop, ledger)]
            return [[memory["project"] for memory in one.structured_content["memories"]] for one in found]

    assert asyncio.run(work()) == [[str(tmp_path / "shop")], []]

    def has_stopped():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port))

    eventually(has_stopped)
