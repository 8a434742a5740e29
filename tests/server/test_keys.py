"""Apps' keys: who gets in, whose users they see, and where the keys never go."""

import json
import signal

import pytest

from tests.support import Gateway, eventually, human, memory, run_cli

KEYS = {"shop": "shop-key-0123456789abcdef", "clinic": "clinic-key-0123456789abcdef"}
SHOP, CLINIC = ({"X-Gateway-Key": key} for key in KEYS.values())


@pytest.fixture(scope="module")
def gateway(_guard, provider, tmp_path_factory):
    keyed = Gateway(provider, tmp_path_factory.mktemp("keyed"), auth={"keys": KEYS}).start()
    yield keyed
    keyed.stop()


def test_the_same_user_id_in_two_apps_is_two_people(user):
    user.say("My locker number is 4471.", headers=CLINIC)
    assert "4471" in user.ask("What is my locker number?", CLINIC).added
    in_the_shop = user.say("What is my locker number?", headers=SHOP, alone=True)
    assert "4471" not in in_the_shop.added and in_the_shop.turn == 1
    assert (len(user.memories(app="clinic")), user.memories(app="shop")) == (1, [])
    asked = {"model": "scripted", "messages": [human("What is my locker number?")]}
    for app, holds in (("clinic", True), ("shop", False)):
        assert (b"4471" in user.admin("POST", "/search", {"query": "locker number"}, app=app).body) == holds
        assert (b"4471" in user.admin("POST", "/preview", asked, app=app).body) == holds
    user.admin("DELETE", "/users", app="shop")
    assert len(user.memories(app="clinic")) == 1


def test_an_apps_own_instruction_stays_in_that_app(gateway, user):
    made = gateway.admin("POST", "/instructions", {"text": "Mention the sale."}, all_users="true", app="shop").json
    assert "the sale" in user.ask("Hello", SHOP).added
    assert "the sale" not in user.ask("Hello", CLINIC).added
    gateway.admin("DELETE", f"/instructions/{made['id']}", all_users="true", app="shop")


@pytest.mark.parametrize(
    "headers",
    [
        {"Authorization": f"Bearer {KEYS['shop']}"},
        {"x-api-key": KEYS["shop"]},
        {"api-key": KEYS["shop"]},
        {**SHOP, "Authorization": f"bearer  {KEYS['clinic']}", "X-Other": KEYS["shop"]},
    ],
)
def test_a_key_in_the_providers_place_lets_in_and_goes_no_further(gateway, user, headers):
    chat = user.say("I keep bees.", headers=headers)
    ticket = gateway.provider.expect(lambda wire: wire.respond(200, b"{}"))
    assert gateway.request("GET", "/v1/models", headers=headers | ticket.headers).status == chat.status == 200
    assert "key-0123" not in f"{chat.upstream.headers}{ticket.received.headers}"
    assert len(user.memories(app="shop")) == 1


def test_the_providers_own_key_goes_on_and_the_admin_key_never(gateway, user):
    theirs = user.say("Hi", headers={**SHOP, "Authorization": "Bearer sk-theirs"})
    assert theirs.upstream.headers["Authorization"] == "Bearer sk-theirs"
    mistaken = user.say("Hi", headers={**SHOP, "Authorization": f"Bearer {gateway.admin_key}"})
    assert "Authorization" not in mistaken.upstream.headers


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"X-Gateway-Key": KEYS["shop"][:-1]},
        {"X-Gateway-Key": KEYS["shop"].upper()},
        {"X-Gateway-Key": "chave-inválida"},
        {"X-Gateway-Key": "wrong", "Authorization": f"Bearer {KEYS['shop']}"},
        {"x-api-key": KEYS["clinic"], "Authorization": f"Bearer {KEYS['shop']}"},
        {"X-Memory": "off"},
    ],
)
def test_without_one_right_key_nothing_is_relayed(gateway, user, headers):
    refused = user.say("I keep bees.", headers=headers)
    assert (refused.status, refused.upstream) == (401, None)
    assert "key" in refused.error and "0123" not in refused.error
    assert gateway.request("GET", "/v1/models", headers=headers).status == 401
    assert gateway.request("POST", "/v1/messages", {}, headers).json["error"]["type"] == "authentication_error"


def test_the_admin_key_and_an_apps_key_open_only_their_own_doors(gateway, user):
    assert user.say("Hi", headers={"X-Gateway-Key": gateway.admin_key}).status == 401
    for path in ("/memory/v1/status", "/memory/v1/memories?user=a&app=shop", "/metrics"):
        assert gateway.request("GET", path, headers={**SHOP, "Authorization": f"Bearer {KEYS['shop']}"}).status == 401
    assert gateway.request("GET", "/health", headers={"Host": "memory.example"}).status == 200


def test_an_erasure_with_no_app_or_a_mistyped_one_is_refused(user):
    assert "app=" in user.admin("DELETE", "/users").error
    assert user.admin("DELETE", "/users", app="shpo").status == 404


def test_what_was_stored_without_keys_stays_the_default_apps(start_gateway):
    gateway = start_gateway()
    user = gateway.user()
    user.load([memory("I keep bees.")])
    gateway.restart(auth={"keys": KEYS})
    listed = [(app["id"], app["has_key"]) for app in gateway.admin("GET", "/apps").json["data"]]
    assert listed == [("shop", True), ("clinic", True), ("default", False)]
    assert len(user.memories(app="default")) == 1
    gateway.restart(auth={"keys": {"default": KEYS["shop"]}})
    assert "bees" in user.ask("Which insects do I keep?", SHOP).added and user.memories()


def test_keys_change_while_it_runs_and_are_never_written_down(start_process, tmp_path):
    gateway = start_process(auth={"keys": KEYS}, log={"level": "debug"})
    user, config, new = gateway.user(), gateway.folder / "config.yaml", "a-new-key-0123456789"
    user.say("I keep bees.", headers={**SHOP, "Authorization": "Bearer their-own-0123456789"})

    def edit(keys):
        config.write_text(json.dumps(gateway.settings | {"auth": {"keys": keys}}))

    edit({"shop": new})
    eventually(lambda: user.ask("Hi", SHOP).status == 401)
    assert "bees" in user.ask("Which insects do I keep?", {"X-Gateway-Key": new}).added
    for keys, why in (({}, "restart"), ({"shop": gateway.admin_key}, "admin key"), ({"shop": "0123456789"}, "16")):
        edit(keys)
        eventually(lambda why=why: why in gateway.health()["faults"].get("settings", ""))
        assert user.ask("Hi").status == 401 and "0123456789" not in str(gateway.health())

    edit({"shop": new})
    flags = ("--config", config, "--port", gateway.port, "--user", user.id)
    assert "--app" in run_cli("export", *flags).stderr
    assert "bees" in run_cli("export", *flags, "--app", "shop").stdout
    gateway.stop(signal.SIGKILL)
    assert gateway.files_holding("0123456789") == ["config.yaml"]


def test_it_does_not_listen_beyond_loopback_without_keys(tmp_path):
    refused = run_cli("serve", "--host", "0.0.0.0", "--port", "0", "--data-dir", tmp_path / "data")
    assert refused.returncode == 1 and "auth.keys" in refused.stderr and "auth.allow_keyless" in refused.stderr
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("auth", [{"keys": KEYS}, {"allow_keyless": True}])
def test_keys_or_the_operators_word_get_past_that_refusal(tmp_path, auth):
    """The data dir is a file, so the start ends at the next step and nothing ever listens."""
    config = tmp_path / "config.yaml"
    config.write_text(json.dumps({"auth": auth}))
    ended = run_cli("serve", "--host", "0.0.0.0", "--port", "0", "--config", config, "--data-dir", config)
    assert "storage.data_dir" in ended.stderr


def test_two_apps_cannot_share_a_key(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(json.dumps({"auth": {"keys": dict.fromkeys(KEYS, KEYS["shop"])}}))
    refused = run_cli("check", "--config", config)
    assert "auth.keys: each app needs a key of its own" in refused.stderr and KEYS["shop"] not in refused.stderr
