"""What was released stays, as seen from outside. The surface may grow: each check is for a subset."""

import inspect
import json
import re
import runpy
import sys
import tomllib
from functools import reduce
from pathlib import Path

import pytest
import yaml

import gateway as package
from tests.support import Gateway, days_ago, human, memory, message, run_cli
from tests.support.apis import Model

RELEASED = yaml.safe_load(Path(__file__).with_name("surface.yaml").read_text("utf-8"))
IDENTITY = RELEASED["config"]["identity"]
FACT, QUESTION = "I am allergic to walnuts.", "Am I allergic to walnuts?"
BODIES = {
    "POST /memories": {"text": "I keep bees."},
    "PATCH /memories/{id}": {"text": "I keep wasps."},
    "POST /instructions": {"text": "Cite sources."},
    "PATCH /instructions/{id}": {"enabled": False},
    "POST /conversations": {"title": "Bees"},
    "PATCH /conversations/{id}": {"title": "Wasps"},
    "PUT /conversations/{id}/working-memory": {"Task": "Honey"},
    "POST /search": {"query": "bees"},
    "POST /preview": {"model": "scripted", "messages": [human(QUESTION)]},
    "POST /requests/{id}/feedback": {"rating": "up"},
    "POST /import": json.dumps(memory(FACT)).encode(),
}


@pytest.fixture(scope="module")
def model():
    model = Model()
    yield model
    model.close()


@pytest.fixture(scope="module")
def gateway(_guard, model, tmp_path_factory):
    """Not the shared one, since these tests rebuild its index."""
    gateway = Gateway(model, tmp_path_factory.mktemp("surface")).start()
    yield gateway
    gateway.stop()


@pytest.fixture
def known(user):
    user.load([memory(FACT, category="constraint")])
    return user


# Routes


@pytest.mark.parametrize("route", RELEASED["admin"])
def test_admin_route(user, route):
    method, path = route.split()
    if "{id}" in path:
        path = path.replace("{id}", _an_id(user, path.split("/")[1]))
    response = user.admin(method, path, BODIES.get(route))
    if route == "POST /jobs/{id}/retry":
        # No job has failed, so it is enough that the answer is not that of a missing route.
        assert response.status == 404
        assert response.error != user.admin(method, "/jobs/1/missing").error
    else:
        assert response.status == 200, response.body


def _an_id(user, kind):
    if kind == "jobs":
        return "1"
    if kind == "requests":
        return user.say("Hello.").headers["X-Memory-Request-Id"]
    if kind == "orders":
        user.say('In 5 turns, say "Bingo".')
        user.gateway.settle()
        return user.admin("GET", "/orders").json["data"][0]["id"]
    return user.admin("POST", f"/{kind}", BODIES[f"POST /{kind}"]).json["id"]


def test_admin_query_parameters_are_still_offered(gateway):
    paths = gateway.admin("GET", "/openapi.json").json["paths"]
    offered = {
        f"{method.upper()} {path.removeprefix('/memory/v1')}": {one["name"] for one in operation.get("parameters", ())}
        for path, operations in paths.items()
        for method, operation in operations.items()
    }
    for route, names in RELEASED["admin"].items():
        assert offered[route] >= set(names), route


@pytest.mark.parametrize(
    ("path", "without_key"), [("/health", 200), ("/console", 200), ("/metrics", 401), ("/memory/v1/status", 401)]
)
def test_route_and_its_need_of_the_admin_key(gateway, path, without_key):
    assert gateway.request("GET", path).status == without_key
    assert gateway.request("GET", path, headers={"Authorization": f"Bearer {gateway.admin_key}"}).status == 200


def test_console_serves_what_its_page_links_to(gateway):
    links = re.findall(r'(?:src|href)="(console/[^"]+)"', gateway.request("GET", "/console").body.decode())
    assert {gateway.request("GET", f"/{link}").status for link in links} == {200}


@pytest.mark.parametrize("base", ["/v1", "/v1/v1", "/u/{}/v1", "/u/{}/v1/v1"])
@pytest.mark.parametrize(
    "path", ["/chat/completions", "/responses", "/responses/input_tokens", "/messages", "/messages/count_tokens"]
)
def test_chat_route_adds_memory(gateway, model, known, base, path):
    body = {"model": "scripted", "input" if "responses" in path else "messages": [human(QUESTION)]}
    headers = {"X-User-Id": None if "/u/" in base else known.id}
    assert gateway.request("POST", base.format(known.id) + path, body, headers).status == 200
    assert model.last.path == f"/v1{path}"
    assert FACT.encode() in model.last.body


@pytest.mark.parametrize("base", ["/v1", "/u/ana/v1"])
@pytest.mark.parametrize(("method", "path"), [("GET", "/models"), ("POST", "/embeddings"), ("DELETE", "/files/1")])
def test_other_calls_pass_through(gateway, model, base, method, path):
    model.will()
    response = gateway.request(method, base + path, {} if method == "POST" else None)
    assert (response.status, response.headers["X-Memory-Status"]) == (200, "skipped")
    assert (model.last.method, model.last.path) == (method, f"/v1{path}")


# Headers


def _naming(source, id):
    if "-" in source:
        return {"headers": {source: id}}
    return reduce(lambda inner, key: {key: inner}, reversed(source.split(".")), id)


@pytest.mark.parametrize("source", [source for source in IDENTITY["user_from"] if source != "/u/"])
def test_source_names_the_user(gateway, known, source):
    assert FACT in gateway.chat([human(QUESTION)], **_naming(source, known.id)).added


@pytest.mark.parametrize("source", IDENTITY["conversation_from"])
def test_source_names_the_conversation(user, source):
    assert user.send([human("Hello.")], **_naming(source, "a b")).conversation == "a%20b"


@pytest.mark.parametrize(
    ("value", "recalls", "stores"),
    [("on", True, True), ("read-only", True, False), ("write-only", False, True), ("off", False, False)],
)
def test_x_memory(known, value, recalls, stores):
    assert (FACT in known.say(QUESTION, headers={"X-Memory": value}).added) == recalls
    assert (QUESTION in known.stored()) == stores


@pytest.mark.parametrize(
    ("mode", "shown"),
    [
        ("prompt_injection", {"walnuts"}),
        ("semantic", set()),
        ("session_recovery", {"walnuts", "Lisbon"}),
        ("agent", {"walnuts", "jazz"}),
    ],
)
def test_x_memory_mode(known, mode, shown):
    known.load([memory("I like jazz.", category="preference"), message("Lisbon is hilly.", created_at=days_ago(1))])
    added = known.ask("What is 17 times 23?", {"X-Memory-Mode": mode}).added
    assert {word for word in ("walnuts", "jazz", "Lisbon") if word in added} == shown


def test_x_memory_budget(known):
    assert FACT in known.ask(QUESTION, {"X-Memory-Budget": "1000"}).added
    assert FACT not in known.ask(QUESTION, {"X-Memory-Budget": "0"}).added


def test_x_memory_scope(user):
    user.load([memory(FACT, scope="home")])
    assert FACT in user.ask(QUESTION, {"X-Memory-Scope": "home"}).added
    assert FACT not in user.ask(QUESTION, {"X-Memory-Scope": "work"}).added


def test_x_agent_id(user):
    user.say("Hello.", headers={"X-Agent-Id": "Tony"})
    assert user.export("message")[-1]["agent"] == "Tony"


def test_x_timezone(user):
    # These two are never on the same date.
    zones = ("Pacific/Kiritimati", "Pacific/Pago_Pago")
    states = [user.ask("Hello.", {"X-Timezone": zone}).section("SESSION STATE") for zone in zones]
    assert len({re.search(r"\d{4}-\d\d-\d\d", state)[0] for state in states}) == 2


@pytest.mark.parametrize("name", ["X-Memory", "X-Memory-Mode", "X-Memory-Budget", "X-Timezone"])
def test_bad_header_value_is_refused(user, name):
    assert user.say("Hello.", headers={name: "nonsense"}).status == 400


def test_our_headers_stop_at_the_gateway(user):
    ours = {"X-Memory": "on", "X-Memory-Mode": "agent", "X-Memory-Budget": "500", "X-Timezone": "UTC"}
    ours |= dict.fromkeys(["X-Agent-Id", "X-Memory-Scope", "X-Gateway-Key", "X-Conversation-Id", "X-User-Id"], user.id)
    arrived = user.say("Hello.", headers=ours).upstream.headers
    assert not [name for name in ours if name in arrived]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"X-OpenWebUI-Task": "title_generation"}, "skipped"),
        ({"X-OpenWebUI-Chat-Id": "temporary:1"}, "injected"),
        ({"x-claude-code-agent-id": "1"}, "injected"),
    ],
)
def test_clients_header_keeps_a_call_from_being_stored(user, headers, status):
    assert user.say("Hello.", headers=headers).memory_status == status
    assert user.stored() == []


def test_reply_headers(gateway, known):
    reply = known.say(QUESTION, named=False)
    assert reply.memory_status == "injected"
    assert re.search(r"\brecall;dur=[\d.]+", reply.headers["Server-Timing"])
    assert known.admin("GET", f"/requests/{reply.headers['X-Memory-Request-Id']}").status == 200
    assert known.admin("GET", f"/conversations/{reply.conversation}").status == 200
    assert known.say(QUESTION, headers={"X-Memory": "off"}).memory_status == "off"
    assert gateway.chat([human(QUESTION)]).memory_status == "no-user"


def test_keys_in_headers_and_in_the_environment(start_gateway, monkeypatch):
    key = "the-key-of-the-shop"
    monkeypatch.setenv("MEMORY_GATEWAY_ADMIN_KEY", "the-key-of-the-operator")
    monkeypatch.setenv("ROUTE_KEY", "held")
    own = start_gateway(auth={"keys": {"shop": key}}, upstream={"routes": [{"model": "big", "key_from": "ROUTE_KEY"}]})
    assert own.admin("GET", "/status", headers={"Authorization": "Bearer the-key-of-the-operator"}).status == 200
    assert own.chat([human("Hello.")]).status == 401
    for name, value in {
        "X-Gateway-Key": key,
        "Authorization": f"Bearer {key}",
        "x-api-key": key,
        "api-key": key,
    }.items():
        reply = own.chat([human("Hello.")], headers={name: value}, model="big")
        assert (reply.status, reply.upstream.headers["Authorization"]) == (200, "Bearer held"), name


# Commands


@pytest.fixture
def printed(monkeypatch, capsys):
    """In this process, since a process for each command would take a second each."""

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["memory-gateway", *args])
        monkeypatch.setenv("COLUMNS", "1000")
        monkeypatch.setenv("NO_COLOR", "1")
        with pytest.raises(SystemExit) as ended:
            runpy.run_module("gateway", run_name="__main__")
        assert not ended.value.code
        return capsys.readouterr().out

    return run


def _arguments(usage):
    """What may be given, and what must. The names of values are not part of the surface."""
    usage = re.sub(r"\b[A-Z_]+\b", "VALUE", usage)
    usage = usage.replace(" [VALUE ...]", "...")
    return set(re.findall(r"\[(.*?)\]", usage)), re.findall(r"--\S+ VALUE|\S+", re.sub(r"\[.*?\]", "", usage))


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_command_and_its_flags(printed, command):
    optional, required = _arguments(printed(command, "--help").splitlines()[0].partition("[-h]")[2])
    was_optional, was_required = _arguments(RELEASED["commands"][command])
    assert optional >= was_optional
    assert required == [one for one in was_required if one not in optional - was_optional]


def test_command_name_and_version(printed):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["name"] == "memory-gateway"
    assert "memory-gateway" in project["scripts"]
    assert re.match(r"memory-gateway \d", printed("--version"))


# Settings


def _leaves(values, path=()):
    for key, value in values.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, (*path, key))
        else:
            yield (*path, key), value


@pytest.mark.parametrize("name", ["config", "more_config"])
def test_released_config_loads_from_a_file_or_folder(tmp_path, name):
    (tmp_path / "gateway.yaml").write_text(yaml.safe_dump(RELEASED[name]))
    assert package.load_settings(tmp_path / "gateway.yaml") == package.Settings(**RELEASED[name])
    assert package.load_settings(tmp_path) == package.Settings(**RELEASED[name])


def test_unknown_key_is_refused():
    """Or else a config with a key that has gone would load too."""
    for section, values in RELEASED["config"].items():
        # These two take any name.
        if isinstance(values, dict) and section not in ("personas", "activities"):
            with pytest.raises(Exception, match="never_released"):
                package.load_settings(overrides={section: {"never_released": 1}})


@pytest.mark.parametrize("name", ["config", "more_config"])
def test_each_key_can_be_a_variable(monkeypatch, name):
    # A variable's name cannot keep the case of a persona's, and one with no `__` is not a setting.
    values = {section: one for section, one in RELEASED[name].items() if section not in ("personas", "rules")}
    expected = package.Settings(**values)
    for path, value in _leaves(values):
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        monkeypatch.setenv(f"MEMORY_GATEWAY_{'__'.join(path).upper()}", text)
    monkeypatch.setenv("MEMORY_GATEWAY_PORT", "not a setting")
    assert dict(package.load_settings()) == dict(expected)


def test_variables_win_over_the_file_and_overrides_over_both(tmp_path, monkeypatch):
    (tmp_path / "gateway.yaml").write_text("recall: {memories: 1, budget: 1, history_budget: 1}")
    monkeypatch.setenv("MEMORY_GATEWAY_RECALL__BUDGET", "2")
    monkeypatch.setenv("MEMORY_GATEWAY_RECALL__HISTORY_BUDGET", "2")
    recall = package.load_settings(tmp_path, {"recall": {"history_budget": 3}}).recall
    assert (recall.memories, recall.budget, recall.history_budget) == (1, 2, 3)


def test_fastembed_cache_path_is_where_the_model_is_looked_for(model, tmp_path, monkeypatch):
    # The tests are offline, so an empty folder stays empty.
    monkeypatch.setenv("FASTEMBED_CACHE_PATH", str(tmp_path / "models"))
    assert "FAIL  model" in run_cli("check", "--data-dir", tmp_path / "data", "--upstream", model.url).stdout


# Exports


def test_exports():
    assert set(package.__all__) >= {"Settings", "create_app", "load_settings"}
    assert isinstance(package.load_settings(), package.Settings)
    assert package.Settings(recall={"memories": 1}).recall.memories == 1
    assert callable(package.create_app())


@pytest.mark.parametrize(
    ("name", "released"), [("create_app", ["settings"]), ("load_settings", ["config", "overrides"])]
)
def test_signature(name, released):
    signature = inspect.signature(getattr(package, name))
    first = [(one.name, one.kind, one.default) for one in signature.parameters.values()][: len(released)]
    assert first == [(one, inspect.Parameter.POSITIONAL_OR_KEYWORD, None) for one in released]
    # Whatever was added is optional.
    signature.bind()
