import json

from tests.support import eventually, memory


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
    edit(gateway, server={"allowed_hosts": ["later.example"]})
    eventually(lambda: gateway.health()["status"] == "ok")
    assert "server take effect at the next start" in gateway.log


def test_the_log_is_json_with_a_line_for_each_request_and_no_text_user_or_key(start_process):
    gateway = start_process()
    got = gateway.user("odile").say("I keep bees.", headers={"Authorization": "Bearer plain-key"})
    eventually(lambda: got.headers["x-memory-request-id"] in gateway.log)

    [line] = [line for line in map(json.loads, gateway.log.splitlines()) if line["message"] == "request"]

    assert (line["level"], line["status"]) == ("info", "injected")
    assert not any(word in gateway.log for word in ("bees", "odile", "plain-key"))
