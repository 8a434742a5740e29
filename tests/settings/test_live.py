import asyncio
import json

import pytest

from gateway import load_settings
from gateway.domain.errors import GatewayError
from gateway.settings.live import LiveSettings
from gateway.settings.loading import origin_of
from tests.support import PATIENCE, eventually, memory


def edit(gateway, **sections):
    (gateway.folder / "config.yaml").write_text(json.dumps(gateway.settings | sections))


def test_an_edit_applies_without_a_restart_and_a_broken_one_is_refused(start_process):
    gateway = start_process()
    user = gateway.user()
    user.load([memory("My boat is called Wren.")])
    assert "Wren" in user.ask("What is my boat called?").added

    edit(gateway, recall={"memories": 0})
    eventually(lambda: "Wren" not in user.ask("What is my boat called?").added)
    edit(gateway, recall={"memoreis": 5})
    eventually(lambda: "recall.memoreis: unknown key" in gateway.health()["faults"].get("settings", ""))

    assert "Wren" not in user.ask("What is my boat called?").added
    assert "did you mean memories?" in gateway.log
    assert "did you mean memories?" in gateway.admin("GET", "/notices").json["data"][0]["cause"]
    edit(gateway, server={"allowed_hosts": ["later.example"]})
    eventually(lambda: gateway.health()["status"] == "ok")
    assert "server take effect at the next start" in gateway.log
    assert [one["kind"] for one in gateway.admin("GET", "/notices").json["data"]] == ["restart"]


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        ("ranking:\n  relevance: 0.1\nrecall: {}\nranking:\n  half_life_days: 3", "line 4: 'ranking' is on line 1"),
        ("ranking:\n  weights:\n    usage: 1\n    'usage': 0", "line 4: 'usage' is on line 3"),
        ("rules:\n- set: {budget: 1}\n  set: {budget: 2}", "line 3: 'set' is on line 2"),
    ],
)
def test_a_key_that_is_there_twice_is_refused_with_its_lines(tmp_path, text, refusal):
    (tmp_path / "gateway.yaml").write_text(text)
    with pytest.raises(GatewayError, match=f"gateway.yaml, {refusal}"):
        load_settings(tmp_path)


def test_a_key_may_replace_one_that_an_anchor_brings(tmp_path):
    (tmp_path / "gateway.yaml").write_text("personas:\n  a: &base {budget: 100}\n  b: {<<: *base, budget: 200}")
    assert load_settings(tmp_path).personas["b"].budget == 200


def test_the_log_is_json_with_a_line_for_each_request_and_no_text_user_or_key(start_process):
    gateway = start_process()
    got = gateway.user("odile").say("I keep bees.", headers={"Authorization": "Bearer plain-key"})
    eventually(lambda: got.headers["x-memory-request-id"] in gateway.log)

    [line] = [line for line in map(json.loads, gateway.log.splitlines()) if line["message"] == "request"]

    assert (line["level"], line["status"]) == ("info", "injected")
    assert not any(word in gateway.log for word in ("bees", "odile", "plain-key"))


def test_a_process_that_is_handed_settings_sees_an_edit_made_while_it_started(tmp_path):
    (tmp_path / "gateway.yaml").write_text("recall: {memories: 3}")
    handed = load_settings(tmp_path)
    (tmp_path / "gateway.yaml").write_text("recall: {memories: 4}")
    live = LiveSettings(handed, origin_of(handed))

    async def follow():
        following, changed = asyncio.create_task(live.follow()), asyncio.Event()
        live.on_change = lambda _: changed.set()
        await asyncio.wait_for(changed.wait(), PATIENCE)
        following.cancel()

    asyncio.run(follow())
    assert live.current.recall.memories == 4
