import re

import pytest

from gateway import Settings, load_settings
from gateway.domain.errors import GatewayError
from gateway.settings.files import SHIPPED


@pytest.fixture
def file(tmp_path):
    return tmp_path / "mine.yaml"


def test_the_defaults_of_the_contract():
    settings = load_settings()
    assert settings == Settings()
    assert (settings.server.port, settings.recall.memories, settings.recall.budget) == (8787, 5, 1500)
    assert (settings.upstream.url, settings.storage.url, settings.index.url) == (None, None, None)
    assert dict(settings.ranking.weights).keys() == {"confidence", "recency", "usage", "category", "source"}


def test_later_sources_win_key_by_key(file, monkeypatch):
    file.write_text("recall: {memories: 1, budget: 1, recent_messages: 1}")
    monkeypatch.setenv("MEMORY_GATEWAY_RECALL__BUDGET", "2")
    monkeypatch.setenv("MEMORY_GATEWAY_RECALL__RECENT_MESSAGES", "2")
    recall = load_settings(file, {"recall": {"recent_messages": 3}}).recall
    assert (recall.memories, recall.budget, recall.recent_messages, recall.timeout) == (
        1,
        2,
        3,
        Settings().recall.timeout,
    )


def test_variables(monkeypatch):
    variables = {
        "RANKING__WEIGHTS__USAGE": "0.9",
        "IDENTITY__DEFAULT_USER": "007",
        "IDENTITY__USER_FROM": "[X-Who, user]",
        "UPSTREAM__URL": "",
        "NOT_A_SETTING": "1",
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"MEMORY_GATEWAY_{name}", value)
    settings = load_settings()
    assert (settings.ranking.weights.usage, settings.upstream.url) == (0.9, None)
    assert (settings.identity.default_user, settings.identity.user_from) == ("007", ("X-Who", "user"))


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("RECAL__BUDGET", "1", "recal: unknown key"), ("SERVER__ALLOWED_HOSTS", "[a", "ALLOWED_HOSTS")],
)
def test_a_bad_variable_is_named(monkeypatch, name, value, cause):
    monkeypatch.setenv(f"MEMORY_GATEWAY_{name}", value)
    with pytest.raises(GatewayError, match=cause):
        load_settings()


def test_a_choice_of_words_may_be_in_any_case(file, monkeypatch):
    text = """
        log: {format: JSON, level: Debug}
        identity: {timezone: europe/lisbon}
        recall: {mode: Semantic}
        prompt: {placement: USER}
        privacy: {sensitive: Never}
        mining: {model: Upstream}
        ranking: {categories: {Goal: 0.1}, sources: {MANUAL: 0.2}}
        modes: {Agent: {always: {Goal: 7}, leaves_out: [Event], instructions: [Security]}}
        rules: [{match: {model: m}, set: {memory: Read-Only, mode: SESSION_RECOVERY, placement: System}}]
    """
    file.write_text(text.lower().replace("europe/lisbon", "Europe/Lisbon") + "    working_memory: {per: user}")
    usual = load_settings(file)
    file.write_text(text)
    monkeypatch.setenv("MEMORY_GATEWAY_WORKING_MEMORY__PER", "User")
    assert load_settings(file) == usual
    assert (usual.recall.mode, usual.ranking.categories["goal"]) == ("semantic", 0.1)


@pytest.mark.parametrize("name", ["america/new_york", "AMERICA/NEW_YORK", " America/New York"])
def test_a_time_zone_may_be_in_any_case(monkeypatch, name):
    monkeypatch.setenv("MEMORY_GATEWAY_IDENTITY__TIMEZONE", name)
    assert load_settings().identity.timezone.key == "America/New_York"


def test_names_keep_their_case():
    settings = Settings(identity={"default_user": "Ana"}, personas={"Agent": {}}, mining={"model": "UPSTREAM/Qwen"})
    assert (settings.identity.default_user, settings.mining.model) == ("Ana", "upstream/Qwen")
    assert "Agent" in settings.personas


def test_a_folder_is_read_in_name_order(tmp_path):
    (tmp_path / "a.yaml").write_text("recall: {memories: 1, budget: 1}")
    (tmp_path / "b.yml").write_text("recall: {budget: 2}", encoding="utf-16")
    recall = load_settings(tmp_path).recall
    assert (recall.memories, recall.budget) == (1, 2)


@pytest.mark.parametrize("text", ["", "# Nothing yet.", "recall:\n  # memories: 3"])
def test_a_file_with_nothing_set_changes_nothing(file, text):
    file.write_text(text)
    assert load_settings(file) == Settings()


@pytest.mark.parametrize("example", sorted((SHIPPED / "examples").glob("*.yaml")), ids=lambda path: path.name)
def test_the_examples_load(example):
    assert load_settings(example) != Settings()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("recall: {memorys: 3}", "recall.memorys: unknown key; did you mean memories?"),
        ("recall: {memories: -1}", "recall.memories: Input should be greater"),
        ("recall: {mode: Psychic}", "recall.mode: Input should be 'prompt_injection', 'semantic'"),
        ("identity: {timezone: Lisbon}", "identity.timezone: 'Lisbon' is not a time zone"),
        ("recall: 3", "recall: must be a map"),
        ("3: 4", "3: unknown key"),
        ("ranking: {relevance: 1.5}", "ranking.relevance:"),
        ("ranking: {weights: {usage: .nan}}", "ranking.weights.usage:"),
        ("ranking: {weights: {confidence: 0, recency: 0, usage: 0, category: 0, source: 0}}", "at least one weight"),
        ("ranking: {categories: {gossip: 1}}", "ranking.categories.gossip:"),
        ("upstream: {url: 'localhost:11434'}", "upstream.url: must be a URL"),
        ("upstream: {url: 'http://localhost:port'}", "upstream.url:"),
        ("storage: {url: 'mysql://ana:not-shown@localhost'}", "storage.url: must be a URL"),
        ("identity: {timezone: Mars/Olympus}", "identity.timezone:"),
        ("identity: {timezone: Europe}", "identity.timezone:"),
        ("identity: {user_from: X-Who}", "identity.user_from: must be a list"),
        ("prompt: {placement: top}", "prompt.placement:"),
        ("rules: [{match: {user: '('}, set: {}}]", "rules.0.match.user: not a regular expression"),
        ("rules: [{match: {}, set: {memry: off}}]", "rules.0.set.memry: unknown key"),
        ("recall:\n  a: 1\n b: 2", "mine.yaml, line 3"),
        ("- recall", "must hold sections"),
        ("a: \0", "not YAML text"),
    ],
)
def test_a_bad_file_names_the_key_and_the_reason(file, text, cause):
    file.write_text(text)
    with pytest.raises(GatewayError, match=re.escape(cause)) as raised:
        load_settings(file)
    assert "not-shown" not in str(raised.value)


def test_a_missing_file_or_an_empty_folder_is_an_error(file):
    with pytest.raises(GatewayError, match=r"cannot read .*mine\.yaml"):
        load_settings(file)
    with pytest.raises(GatewayError, match=r"no \.yaml file"):
        load_settings(file.parent)
