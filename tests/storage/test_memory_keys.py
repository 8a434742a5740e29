"""The keys that are derived from memories follow the code that derives them."""

import asyncio
from contextlib import aclosing

import pytest

from gateway.domain.caller import Owner
from gateway.language.text import digest
from gateway.settings import Settings
from gateway.storage import memory_keys
from gateway.storage.connect import connect, open_database
from tests.support import memory

TEXTS = ["I live in Tartu.", "I work at Bolt.", "I sold my car.", "I love olives.", "My sister is a nurse."]


@pytest.fixture
def storage(start_gateway, monkeypatch):
    monkeypatch.setattr(memory_keys, "_BATCH", 2)
    gateway = start_gateway()
    gateway.user().load([memory(text) for text in TEXTS[:3]])
    gateway.user().load([memory(text, scope="work") for text in TEXTS[3:]])
    gateway.stop()
    return Settings(**gateway.settings).storage


def keys(storage, opening=open_database):
    async def read():
        async with aclosing(await opening(storage)) as database:
            return {tuple(row) for row in await database.run("SELECT * FROM memory_keys")}

    return asyncio.run(read())


def derive_otherwise(patch, crash_at=None):
    """Returns the list of the texts that get derived."""
    seen = []

    def one_key(owner, scope, text):
        if text == crash_at:
            raise RuntimeError("The power went.")
        seen.append(text)
        return {TEXTS.index(text)}

    patch.setattr(memory_keys, "VERSION", memory_keys.VERSION + 1)
    patch.setattr(memory_keys, "_keys", one_key)
    return seen


@pytest.mark.each_database
def test_another_version_derives_them_again_once(storage, monkeypatch):
    before = keys(storage)
    with monkeypatch.context() as newer:
        seen = derive_otherwise(newer)
        assert sorted(row[3] for row in keys(storage)) == [0, 1, 2, 3, 4]
        keys(storage)
        assert seen == TEXTS
    assert keys(storage) == before


@pytest.mark.each_database
@pytest.mark.parametrize("then", ["the same version", "the old version"])
def test_a_crash_half_way_is_made_good(storage, monkeypatch, then):
    before = keys(storage)
    with monkeypatch.context() as newer, pytest.raises(RuntimeError, match="power"):
        derive_otherwise(newer, crash_at=TEXTS[3])
        keys(storage)
    assert len(keys(storage, connect) - before) == 2

    if then == "the old version":
        assert keys(storage) == before
    else:
        seen = derive_otherwise(monkeypatch)
        assert sorted(row[3] for row in keys(storage)) == [0, 1, 2, 3, 4]
        assert seen == TEXTS[2:]


def test_keys_do_not_change_without_the_version():
    derived = [sorted(memory_keys._keys(Owner("app", "ana"), "", text)) for text in TEXTS]
    assert (memory_keys.VERSION, digest(repr(derived))[:12]) == (2, "825e5e31f602"), "raise VERSION, and pin both anew"
