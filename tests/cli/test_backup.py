import json
import threading

import pytest

from gateway.domain.caller import Owner
from gateway.index.index import Row
from tests.storage.sample import assert_it_serves, exports, fill
from tests.support import eventually, memory, run_cli


def config_of(gateway):
    (gateway.folder / "flags.yaml").write_text(json.dumps(gateway.settings | {"server": {"port": gateway.port or 0}}))
    return "--config", gateway.folder / "flags.yaml"


@pytest.mark.each_database
def test_a_backup_taken_under_traffic_is_one_moment_and_restores_whole(start_gateway, tmp_path):
    live, restored = start_gateway(), start_gateway()
    fill(live)
    busy, done = live.user(), threading.Event()

    def talk():
        while not done.wait(0.02):
            busy.say(f"Parcel {len(busy.chats['a'])} has arrived.", alone=True)

    talking = threading.Thread(target=talk)
    talking.start()
    try:
        answered = eventually(lambda: len(busy.chats["a"]) // 2)
        backed_up = run_cli("backup", tmp_path / "copy", *config_of(live))
    finally:
        done.set()
        talking.join()
    assert "Backed up" in backed_up.stdout
    assert [(file.name, file.stat().st_mode & 0o777) for file in (tmp_path / "copy").iterdir()] == [
        ("memory.db", 0o600)
    ]

    assert "another gateway" in run_cli("restore", tmp_path / "copy", *config_of(restored)).stderr
    restored.stop()
    assert "Restored" in run_cli("restore", tmp_path / "copy", *config_of(restored)).stdout
    assert "already holds data" in run_cli("restore", tmp_path / "copy", *config_of(restored)).stderr

    assert exports(restored.start()) == exports(live)
    kept = restored.user(busy.id).export("message")
    # Whole turns, with the conversation's head at the last, and the jobs that were pending then done now.
    assert [one["content"] for one in kept] == busy.stored()[: len(kept)] and len(kept) >= 2 * answered
    assert restored.user(busy.id).say("And?", alone=True).turn == len(kept) / 2 + 1
    assert all(one["mined"] for one in kept)
    assert_it_serves(restored)


def test_a_backup_replaces_nothing_and_needs_data(gateway, tmp_path):
    (tmp_path / "notes").write_text("Mine.")
    assert "not empty" in run_cli("backup", tmp_path, *config_of(gateway)).stderr
    assert "there is no data" in run_cli("backup", tmp_path / "copy", "--data-dir", tmp_path / "none").stderr
    assert [file.name for file in tmp_path.iterdir()] == ["notes"]


@pytest.mark.parametrize("running", [True, False])
def test_reindex_brings_back_what_the_index_lost(start_gateway, running):
    gateway = start_gateway()
    user = gateway.user()
    user.load([memory("My dog is called Biscuit.")])
    gateway.run(gateway.parts.index.write([], {Row(Owner("default", user.id), "memory", 1): [0]}))
    assert "Biscuit" not in user.ask("Any puppy names?").added

    if not running:
        gateway.stop()
    assert run_cli("reindex", *config_of(gateway)).returncode == 0
    assert "Biscuit" in (user if running else gateway.start().user(user.id)).ask("Any puppy names?").added
