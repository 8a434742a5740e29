import json
import os
import sys

import pytest

from gateway.cli import main
from tests.support import memory, tool_call
from tests.transfer.exports import claude, claude_export, load, mem0, saved, zipped


@pytest.fixture
def command(capfd, monkeypatch):
    """Runs it in this process, and gives its exit code, its output and its standard error."""
    monkeypatch.setattr("gateway.cli.start_logging", lambda: None)
    return lambda *args: (main(list(map(str, args))), *capfd.readouterr())


@pytest.fixture
def offline(tmp_path):
    return ["--user", "ana", "--data-dir", tmp_path / "data"]


@pytest.fixture
def online(gateway, user):
    return ["--user", user.id, "--data-dir", gateway.data_dir, "--port", gateway.port]


@pytest.fixture
def file(tmp_path):
    file = tmp_path / "export.zip"
    file.write_bytes(zipped({"conversations.json": [claude("a", "My dog is called Biscuit.", "A good name.")]}))
    return file


def test_an_import_with_no_gateway_is_mined_and_indexed(command, offline, file, tmp_path):
    code, said, bars = command("import", file, *offline)
    assert (code, said) == (0, "Records imported: 3. Already there: 0.\n")
    assert "Mining: 100%" in bars
    assert command("import", file, *offline)[1] == "Records imported: 0. Already there: 3.\n"

    # Export does without the model.
    (tmp_path / "config.yaml").write_text("embedding: {model: no/such-model}")
    exported = command("export", *offline, "--config", tmp_path / "config.yaml")[1]
    assert [found["text"] for found in map(json.loads, exported.splitlines()) if found["type"] == "memory"] == [
        "My dog is called Biscuit."
    ]


def test_export_import_export_gives_equal_files(command, user, online, offline, tmp_path):
    for text in ("I live in Tartu.", "I live in Porto now.", "My dog is called Biscuit.", "Always answer in haiku."):
        user.say(text)
    user.say("In 3 turns, remind me to stretch.")
    user.say("Rain?", reply="No.", tool=(tool_call("weather", city="Porto"), "Dry."))
    user.say("Snow?", reply="Not yet.", again=True)
    user.load([{"type": "working_memory", "conversation": "a", "fields": {"goal": "Café\u2028plan"}}])
    [dog] = [found for found in user.memories() if "Biscuit" in found["text"]]
    user.admin("DELETE", f"/memories/{dog['id']}")
    records, first, second = user.export(), tmp_path / "first.jsonl", tmp_path / "second.jsonl"

    assert command("export", first, *online)[0] == 0
    assert command("import", first, *offline)[0] == 0
    assert command("export", second, *offline)[0] == 0

    assert second.read_bytes() == first.read_bytes()
    assert list(map(json.loads, first.read_bytes().splitlines())) == records
    assert len({record["type"] for record in records}) == 6
    assert {"superseded", "deleted"} <= {record.get("status") for record in records}
    assert any(record.get("tool_calls") for record in records)


def test_an_import_goes_through_the_gateway_that_holds_the_data(command, user, online, file):
    code, said, bars = command("import", file, *online)
    assert (code, "imported: 3" in said, "100%" in bars) == (0, True, True)
    assert "Biscuit" in user.ask("What is my dog's name?").added


@pytest.mark.parametrize("named", ["manifest-1.json", ""], ids=["manifest", "folder"])
def test_claudes_downloads_are_imported_together(command, user, online, tmp_path, named):
    for name, content in claude_export().items():
        (tmp_path / name.replace("memories-000", "memories-000 (1)")).write_bytes(content)
    if named:
        (tmp_path / "conversations.json").write_bytes(saved([claude("someone else's", "Not mine.")]))
    assert command("import", tmp_path / named, *online)[0] == 0
    assert (user.stored(), len(user.memories())) == (["One", "Two"], 3)
    (tmp_path / "conversations-001.zip").unlink()
    assert "conversations-001.zip is missing" in command("import", tmp_path / named, *online)[2]


def test_each_user_of_a_file_gets_their_own(command, gateway, online, offline, file):
    ana, bo = gateway.user(), gateway.user()
    file.write_bytes(saved([mem0("Has a cat", ana.id), mem0("Has a dog", bo.id), mem0("Is nobody's", None)]))
    for flags in (online, offline):
        code, said, _ = command("import", file, "--each-user", *flags[2:])
        assert (code, f"{bo.id!r}: 1 imported" in said, "naming no user" in said) == (0, True, True)
    assert [found["text"] for found in bo.memories()] == ["Has a dog"]
    assert json.loads(command("export", "--user", ana.id, *offline[2:])[1])["text"] == "Has a cat"


@pytest.mark.parametrize("flags", [(), ("--user", "ana", "--each-user")], ids=["neither", "both"])
def test_it_must_be_told_whose_the_file_is(command, offline, file, flags):
    assert "either --user NAME or --each-user" in command("import", file, *flags, *offline[2:])[2]


def test_it_says_how_many_instructions_await_review(command, offline, file):
    file.write_bytes(saved([claude("a", "From now on, answer in French.")]))
    assert "accepted in the console: 1." in command("import", file, *offline)[1]


def test_a_file_in_which_nothing_is_found_fails(command, online, offline, file):
    file.write_bytes(saved([claude("empty")]))
    for flags in (online, offline):
        code, _, error = command("import", file, *flags)
        assert (code, "Looked for" in error) == (1, True)


def test_an_import_from_a_pipe(command, user, online, monkeypatch):
    reading, writing = os.pipe()
    os.write(writing, saved([mem0("Has a dog", user.id), mem0("Has a cat")]))
    os.close(writing)
    with open(reading) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        assert "other users' or marked not to be remembered: 1." in command("import", "-", *online)[1]
    assert [found["text"] for found in user.memories()] == ["Has a dog"]


def test_a_broken_file_changes_nothing_either_way(command, user, online, offline, file, tmp_path):
    file.write_bytes(saved(memory("Fine.")) + b"\n" + saved(memory("Odd.", created_at="01/02/2024")))
    for flags in (online, offline):
        code, _, error = command("import", file, *flags)
        assert code == 1
        assert "memory-gateway: Line 2: created_at: '01/02/2024' is ambiguous" in error
    assert (user.export(), (tmp_path / "data").exists()) == ([], False)


def test_a_failed_export_leaves_the_earlier_file(command, user, online, offline, tmp_path, dead_url, monkeypatch):
    load(user, [mem0("Has a dog")])
    earlier = tmp_path / "backup.jsonl"
    earlier.write_text("earlier")
    assert "there is no data in" in command("export", earlier, *offline)[2]
    assert "no gateway answers" in command("export", earlier, *online, "--port", dead_url.rpartition(":")[2])[2]
    monkeypatch.setenv("MEMORY_GATEWAY_ADMIN_KEY", "another")
    assert "refuses the key" in command("export", earlier, *online)[2]
    assert (earlier.read_text(), list(tmp_path.iterdir())) == ("earlier", [earlier])


def test_a_path_that_cannot_be_used_is_named(command, online, tmp_path):
    assert "No such file" in command("import", tmp_path / "none.zip", *online)[2]
    assert "is a folder" in command("import", tmp_path, *online)[2]
    assert "cannot export to" in command("export", tmp_path / "none" / "out.jsonl", *online)[2]
