"""Fixtures. Most tests need only `user`: someone new, on a gateway that the whole run shares."""

import asyncio
import os
import socket
import sys
import threading
from contextlib import ExitStack

import pytest

from gateway import Settings
from gateway.index.fastembed_embedder import FastembedEmbedder
from gateway.mining.reconciling import Reconciler
from gateway.models.english import EnglishEncoder
from gateway.models.multilingual_build import build
from tests.support import PATIENCE, Gateway, GatewayProcess, Provider
from tests.support.network import LoopbackGuard
from tests.support.postgres import POSTGRES_URL, fresh_database

_OTHER_EMBEDDING = {"file": "onnx/model.onnx"}


def pytest_configure(config):
    config.addinivalue_line("markers", "each_database: run on SQLite, and on PostgreSQL if TEST_POSTGRES_URL is set")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # The developer's own gateway must not configure these.
    for name in [name for name in os.environ if name.startswith("MEMORY_GATEWAY_")]:
        del os.environ[name]


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("each_database") and POSTGRES_URL and "database" in metafunc.fixturenames:
        metafunc.parametrize("database", ["sqlite", "postgres"])


@pytest.fixture(scope="session")
def _guard(request):
    """Fetch the embedding models, and then close the door."""
    EnglishEncoder()
    build()
    if any("other_embedding" in test.fixturenames for test in request.session.items):
        FastembedEmbedder(Settings(embedding=_OTHER_EMBEDDING).embedding).close()
    os.environ["HF_HUB_OFFLINE"] = "1"
    # A proxy on loopback would be a way out.
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    guard = LoopbackGuard()
    sys.addaudithook(guard)
    return guard


@pytest.fixture(autouse=True)
def _stays_on_loopback(_guard):
    yield
    refused, _guard.refused = _guard.refused, []
    assert not refused, "the test tried to connect beyond loopback"


@pytest.fixture
def other_embedding():
    return _OTHER_EMBEDDING


@pytest.fixture
def dead_url():
    """A port that is ours and refuses every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def held_job(monkeypatch):
    """Two events: mining sets the first halfway through a job, and waits there for the second."""
    weighed, reading, go_on = Reconciler.verdict, threading.Event(), threading.Event()

    async def slowly(*args):
        reading.set()
        await asyncio.to_thread(go_on.wait, PATIENCE)
        return await weighed(*args)

    monkeypatch.setattr(Reconciler, "verdict", slowly)
    return reading, go_on


@pytest.fixture(scope="session")
def provider():
    provider = Provider()
    yield provider
    provider.close()


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture(scope="session")
def _shared(_guard, provider, tmp_path_factory):
    gateways = {}
    with ExitStack() as stack:

        def on(database):
            if database not in gateways:
                gateways[database] = _started(stack, Gateway(provider, tmp_path_factory.mktemp("shared")), database)
            return gateways[database]

        yield on


@pytest.fixture
def gateway(_shared, database):
    """Shared, on default settings. Leave it as you found it, but for your own users."""
    return _shared(database)


@pytest.fixture
def user(gateway):
    return gateway.user()


@pytest.fixture
def start_gateway(provider, tmp_path_factory, database):
    """Starts a gateway of the test's own: `start_gateway(recall={"memories": 1})`."""
    with ExitStack() as stack:
        yield lambda **sections: _started(
            stack, Gateway(provider, tmp_path_factory.mktemp("own"), **sections), database
        )


@pytest.fixture
def start_process(provider, tmp_path_factory, database):
    """Likewise, as a process: `start_process("--user", "ana", recall={"memories": 1})`."""

    def start(*flags, **sections):
        gateway = GatewayProcess(provider, tmp_path_factory.mktemp("process"), **sections)
        gateway.flags = flags
        return _started(stack, gateway, database)

    with ExitStack() as stack:
        yield start


def _started(stack, gateway, database):
    if database == "postgres":
        gateway.configure(storage={"url": stack.enter_context(fresh_database())})
    stack.callback(gateway.stop)
    return gateway.start()
