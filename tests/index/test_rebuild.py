"""SQL is the truth: whatever happens to the index, a start puts it right."""

import logging
import shutil
from types import SimpleNamespace

import pytest

from gateway.index import qdrant_shard
from tests.support import memory, message


@pytest.fixture
def user(start_gateway, caplog):
    caplog.set_level(logging.INFO, "gateway")
    user = start_gateway().user()
    user.load([memory("My dog is called Biscuit."), message("The pilot will run on Onyx.")])
    user.gateway.stop()
    return user


def assert_all_is_found(user):
    # No word in common, so only a vector can find it.
    got = user.ask("Any puppy names?")
    assert (got.memory_status, "Biscuit" in got.section("USER CONTEXT")) == ("injected", True)
    assert "Onyx" in user.ask("What will the pilot run on?").added


def remove(index):
    shutil.rmtree(index)


def garble_descriptions(index):
    for file in index.rglob("*.json"):
        file.write_text("{garbled")


def garble_a_shards_descriptions(index):
    for file in index.glob("*/**/*.json"):
        file.write_text("{garbled")


def remove_segments(index):
    [folder] = index.glob("*/segments")
    shutil.rmtree(folder)


def lose_the_vectors(index):
    [file] = index.rglob("tq_vectors/status.dat")
    file.unlink()


def lose_some_ids(index):
    [file] = index.rglob("*.mappings")
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4])


def die_while_loading(index):
    (index / "loading").touch()


def replace_with_a_file(index):
    shutil.rmtree(index)
    index.write_text("Not a folder.")


@pytest.mark.parametrize(
    "damage",
    [
        remove,
        garble_descriptions,
        garble_a_shards_descriptions,
        remove_segments,
        lose_the_vectors,
        lose_some_ids,
        die_while_loading,
        replace_with_a_file,
    ],
)
def test_a_damaged_index_is_rebuilt(user, damage):
    damage(user.gateway.data_dir / "index")
    user.gateway.start()
    assert_all_is_found(user)


def test_only_a_change_of_model_rebuilds_a_sound_index(user, other_embedding, caplog):
    user.gateway.start()
    assert_all_is_found(user)
    assert "Rebuilding" not in caplog.text

    user.gateway.restart(embedding=other_embedding)
    assert_all_is_found(user)
    assert "Rebuilding" in caplog.text


def test_a_database_put_back_to_an_earlier_copy_is_indexed_anew(user, tmp_path):
    gateway, file = user.gateway, user.gateway.data_dir / "memory.db"
    shutil.copy(file, tmp_path / "copy")
    gateway.start()
    user.load([memory(f"Locker {number} is mine.") for number in range(3)])
    gateway.stop()

    shutil.copy(tmp_path / "copy", file)
    gateway.start()
    user.load([memory("I live in Tartu.")])

    assert_all_is_found(user)
    assert "Tartu" in user.ask("Where do I live?").added


def test_the_index_holds_no_text_and_no_user_id(user):
    assert {*user.gateway.files_holding("Biscuit"), *user.gateway.files_holding(user.id)} == {"memory.db"}


def test_a_start_on_a_full_disk_leaves_the_index_for_later(user, monkeypatch, caplog):
    usage = shutil.disk_usage(user.gateway.folder)

    def load(path):
        raise RuntimeError("Failed to flush segment state")

    with monkeypatch.context() as full:
        full.setattr(shutil, "disk_usage", lambda _: usage._replace(free=0))
        full.setattr(qdrant_shard.q, "EdgeShard", SimpleNamespace(load=load))
        assert "MiB free" in user.gateway.start().health()["faults"]["indexing"]
    assert_all_is_found(user)
    assert "Rebuilding" not in caplog.text
