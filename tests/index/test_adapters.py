"""Both stores, under the same tests. With no TEST_QDRANT_URL, qdrant-client's local mode is the server."""

import asyncio
import os
import random
import subprocess
import time
import uuid
from contextlib import nullcontext
from dataclasses import replace

import pytest
import respx
from qdrant_client import AsyncQdrantClient, QdrantClient

from gateway.domain.errors import GatewayError
from gateway.index import qdrant_embedded, shelf
from gateway.index.embedded_store import InThisProcess
from gateway.index.qdrant_embedded import EmbeddedQdrant
from gateway.index.qdrant_server import QdrantServer
from gateway.index.vector_store import Point, Write

pytestmark = pytest.mark.filterwarnings("ignore:.*[Ll]ocal (Qdrant|mode):UserWarning")
FIRST = {"step": "first"}


def point(id, dense=(1, 0), words=(), owner="ana", space=None):
    return Point(id, owner, space or owner, f"text {id}", list(map(float, dense)), dict.fromkeys(words, 1.0))


def near(score):
    return pytest.approx(score, abs=0.01)


def ids(hits):
    return [id for id, _ in hits]


class Blocking:
    def __init__(self, store, runner):
        self._store, self._runner = store, runner

    def __getattr__(self, name):
        return lambda *args: self._runner.run(getattr(self._store, name)(*args))

    def add(self, *points):
        self.write(Write(points=points))


@pytest.fixture(params=["embedded", "server"])
def connect(request, tmp_path):
    name = f"test_{uuid.uuid4().hex}"
    with asyncio.Runner() as runner:
        if request.param == "embedded":
            yield lambda: Blocking(InThisProcess(tmp_path / "index"), runner)
        elif url := os.environ.get("TEST_QDRANT_URL"):
            yield lambda: Blocking(QdrantServer.at(url, None, name), runner)
            QdrantClient(url=url, check_compatibility=False).delete_collection(name)
        else:
            yield lambda: Blocking(QdrantServer(AsyncQdrantClient(path=str(tmp_path)), name), runner)


@pytest.fixture
def store(connect):
    store = connect()
    store.reset(2, FIRST, None)
    yield store
    store.close()


def test_nearest_is_best_first_and_within_the_spaces(store):
    store.add(point(1, (0, 1)), point(2, (0.6, 0.8)), point(3, space="work"), point(4, owner="bo"))
    assert store.nearest("ana", ["ana"], [1.0, 0.0], 5) == [(2, near(0.6)), (1, near(0))]
    assert ids(store.nearest("ana", ["ana", "work"], [1.0, 0.0], 2)) == [3, 2]
    assert store.nearest("ana", ["nobody"], [1.0, 0.0], 5) == []


def test_a_rare_word_counts_for_more_whatever_others_wrote(store):
    store.add(point(1, words=[7]), point(2, words=[7]), point(3, words=[8]), point(4, words=[9]), point(5))
    before = store.matching("ana", ["ana"], {7: 1.0, 8: 1.0}, 5)
    store.add(*(point(id, words=[8], owner="bo") for id in range(10, 30)))

    assert (ids(before)[0], sorted(ids(before))) == (3, [1, 2, 3])
    assert dict(store.matching("ana", ["ana"], {7: 1.0, 8: 1.0}, 5)) == pytest.approx(dict(before))


def test_points_are_replaced_and_deleted(store):
    store.add(point(1), point(2), point(3, owner="bo"), point(4, owner="bo", space="work"))
    store.write(Write(erased=["bo"], deleted={"ana": [2, 99]}, points=[point(1, (0, 1))]))
    assert store.nearest("ana", ["ana", "bo", "work"], [0.0, 1.0], 5) == [(1, near(1))]
    assert store.digests({"ana": [1, 2], "bo": [3, 4]}) == {1: "text 1"}


def test_a_reset_empties_it_and_takes_another_vector_size(store):
    store.add(point(1))
    store.reset(3, {"step": "next"}, "first")
    store.add(point(2, (0, 0, 1)))
    assert (store.look()[0], store.nearest("ana", ["ana"], [0.0, 0.0, 1.0], 5)) == ({"step": "next"}, [(2, near(1))])


def test_who_has_missed_a_step_neither_saves_nor_erases_nor_resets(store):
    store.add(point(1))
    store.write(Write(erased=["ana"], state={"step": "late"}, after="earlier"))
    store.reset(2, {"step": "late"}, "")
    assert (store.look()[0], store.digests({"ana": [1]})) == (FIRST, {1: "text 1"})


def test_points_and_state_outlive_the_connection(connect):
    store = connect()
    assert store.look() == ({}, False)
    store.reset(2, FIRST, "")
    store.write(Write(points=[point(1)], state={"step": "next", "seen": 4}, after="first"))
    store.close()

    store = connect()
    assert (store.look()[0]["seen"], ids(store.nearest("ana", ["ana"], [1.0, 0.0], 5))) == (4, [1])
    store.close()


@pytest.mark.parametrize(("version", "is_enough"), [("1.9.7", False), ("1.19.0", True), ("2.0.1-dev", True)])
def test_the_servers_version_is_compared_by_its_numbers(dead_url, version, is_enough):
    with respx.mock(base_url=dead_url, assert_all_called=False) as server:
        server.get("/").respond(json={"title": "qdrant", "version": version})
        server.get("/collections/any/exists").respond(json={"result": {"exists": False}})
        with nullcontext() if is_enough else pytest.raises(GatewayError, match=version):
            asyncio.run(QdrantServer.at(dead_url, None, "any").look())


def test_too_old_a_server_is_named_at_the_start_and_chats_go_on(start_gateway, dead_url, caplog):
    with respx.mock(base_url=dead_url) as server:
        server.get("/").respond(json={"title": "qdrant", "version": "1.18.3"})
        gateway = start_gateway(index={"url": dead_url})
        assert "version 1.18.3, and the gateway needs 1.19" in caplog.text
        assert gateway.user().ask("Hello").status == 200
        gateway.stop()


def shards(folder):
    return {one.name for one in folder.iterdir() if one.is_dir()}


def tidied(store):
    while store.tidy(False):
        pass
    store.flush()


def is_in_a_file(folder, text):
    return subprocess.run(["grep", "-rqaF", text, *folder.rglob("payload_storage/page_*")], check=False).returncode == 0


@pytest.fixture
def small_shards(monkeypatch):
    for name, value in {"_LARGEST": 16, "_COPIED_AT_ONCE": 5, "_REST": 0}.items():
        monkeypatch.setattr(qdrant_embedded, name, value)


@pytest.fixture
def embedded(tmp_path, small_shards):
    store = EmbeddedQdrant(tmp_path)
    store.reset(2, FIRST, None)
    yield store
    store.close()


def test_the_embedded_index_answers_as_a_plain_list_would_through_splits_erasures_and_restarts(
    tmp_path, small_shards, monkeypatch
):
    monkeypatch.setattr(shelf, "_MOST_OPEN", 3)
    chance, held, groups = random.Random(3), {}, ["ana", "bo", "cy", "di", "ed", "flo"]
    store = EmbeddedQdrant(tmp_path)
    store.reset(2, FIRST, None)
    for step in range(1, 160):
        group, roll = chance.choices(groups, [2, 6, 2, 2, 2, 1])[0], chance.random()
        if roll < 0.85:
            held[step] = point(step, words=[7], owner=group, space=group + chance.choice(["", "", " at work"]))
            store.write(Write(points=[held[step]]))
        elif roll < 0.95 and (theirs := [id for id in held if held[id].group == group]):
            store.write(Write(deleted={group: [held.pop(chance.choice(theirs)).id]}, purged=[group]))
        elif 0.95 < roll < 0.97:
            held = {id: one for id, one in held.items() if one.group != group}
            store.write(Write(erased=[group]))
        store.tidy(False)
        if roll > 0.97:
            store.close()
            store = EmbeddedQdrant(tmp_path)
        for spaces in ([group], [group, f"{group} at work"]):
            expected = {id for id, one in held.items() if one.space in spaces}
            assert set(ids(store.nearest(group, spaces, [1.0, 0.0], 300))) == expected
            assert set(ids(store.matching(group, spaces, {7: 1.0}, 300))) == expected
    assert len(shards(tmp_path)) > 3
    store.close()


def test_a_move_to_its_own_shard_changes_no_result(embedded, tmp_path):
    embedded.write(Write(points=[point(id, (1, id / 20), [id % 3, id % 5 + 3][: id % 4]) for id in range(1, 20)]))
    embedded.write(Write(points=[point(id, words=[1], owner="bo") for id in range(20, 25)]))

    def found():
        worded = dict(embedded.matching("ana", ["ana"], {1: 1.0, 4: 1.0}, 30))
        return sorted(worded, key=lambda id: (worded[id], id)), ids(embedded.nearest("ana", ["ana"], [0.0, 1.0], 30))

    before = found()
    tidied(embedded)
    assert len(shards(tmp_path)) == 3 and found() == before


def test_the_first_writes_after_a_start_are_saved_without_waiting_for_a_lull(embedded, tmp_path):
    embedded.write(Write(points=[point(1)], state={"step": "written since"}, after="first"))
    time.sleep(0.6)
    while embedded.tidy(False):
        pass
    assert any(b"written since" in file.read_bytes() for file in tmp_path.iterdir() if file.is_file())


def test_an_erasure_replaces_one_shard_of_many_and_that_of_a_stranger_none(embedded, tmp_path):
    embedded.write(Write(points=[point(id, owner=f"user{id % 20}") for id in range(1, 61)]))
    tidied(embedded)
    before = shards(tmp_path)
    embedded.write(Write(erased=["user55"]))
    assert len(before) >= 4 and embedded.look()[1] is False

    embedded.write(Write(erased=["user5"]))
    tidied(embedded)
    assert len(before - shards(tmp_path)) == 1


@pytest.mark.parametrize("when", ["deleted long before", "halfway through a copy"])
def test_no_byte_stays_of_a_user_whose_points_were(embedded, tmp_path, when):
    # The engine compresses it, so no run of its letters may repeat.
    secret = "0123456789abcdef02468ace13579bdf"
    embedded.write(Write(points=[replace(point(1), digest=secret), *(point(id, owner="bo") for id in range(2, 12))]))
    embedded.flush()
    assert is_in_a_file(tmp_path, secret)
    if when == "deleted long before":
        embedded.write(Write(deleted={"ana": [1]}))
    else:
        embedded.write(Write(purged=["bo"]))
        assert embedded.tidy(False)
    embedded.write(Write(erased=["ana"]))
    tidied(embedded)
    assert not is_in_a_file(tmp_path, secret) and embedded.look()[1] is False
