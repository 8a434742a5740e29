"""`serve` and the processes that it starts."""

import json
import os
import pickle
import signal
import socket
import sqlite3
import struct
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.mining.review.scripted import Model, reviewed
from tests.support import PATIENCE, GatewayProcess, eventually, hang, human, run_cli
from tests.support.postgres import POSTGRES_URL, fresh_database
from tests.support.watching import CAN_WATCH, children, is_alive

pytestmark = pytest.mark.skipif(not CAN_WATCH, reason="needs Linux's /proc")
WORKER, SERVER = "gateway.cli.processes.worker", "gateway.cli.processes.server"


def family(gateway):
    return [pid for pids in children(gateway.pid).values() for pid in pids]


def freeze(gateway, pid):
    """Outside a transaction, or it would hold up every writer."""
    with closing(sqlite3.connect(gateway.data_dir / "memory.db", PATIENCE)) as database:
        database.execute("BEGIN IMMEDIATE")
        os.kill(pid, signal.SIGSTOP)
        eventually(lambda: "State:\tT" in Path(f"/proc/{pid}/status").read_text())


def test_a_worker_that_freezes_or_dies_loses_nothing_and_requests_say_what_they_lack(start_process):
    gateway = start_process(recall={"timeout": 2})
    user, other = gateway.user(), gateway.user()
    [worker] = children(gateway.pid)[WORKER]
    freeze(gateway, worker)
    user.say("I'm allergic to walnuts.")

    asked = user.say("Suggest a cake.", "b")
    trace = user.admin("GET", f"/requests/{asked.headers['X-Memory-Request-Id']}").json
    assert asked.memory_status == "degraded" and "not mined yet" in json.dumps(trace)
    assert other.say("Suggest a cake.").memory_status == "injected"
    assert "does not answer" in gateway.health()["faults"]["worker"]
    eventually(lambda: gateway.health().get("backlog_seconds", {}).get("turns"))

    os.kill(worker, signal.SIGKILL)
    assert [one["text"] for one in user.memories()] == ["I'm allergic to walnuts."]
    eventually(lambda: "worker" not in gateway.health()["faults"])
    assert "is started again" in gateway.log

    # As when a file that it maps is cut short.
    os.kill(children(gateway.pid)["gateway.index.process"][0], signal.SIGBUS)
    eventually(lambda: "Rebuilding the index" in gateway.log)
    eventually(lambda: user.ask("Suggest a cake.").memory_status == "injected")

    left = family(gateway)
    gateway.stop(signal.SIGKILL)
    eventually(lambda: not any(map(is_alive, left)))


def test_several_processes_serve_one_memory_and_stop_together(start_process):
    gateway = start_process("--workers", "2")
    user, [second] = gateway.user(), children(gateway.pid)[SERVER]
    user.say("My dog is called Biscuit.")
    gateway.settle()
    # So that only the other can answer.
    freeze(gateway, gateway.pid)
    try:
        assert "Biscuit" in user.say("What is my dog called?", "b").added
        user.say("I live in Tartu.", "c")
        assert "Tartu" in user.say("Where do I live?", "d").section("USER CONTEXT")
    finally:
        gateway.send_signal(signal.SIGCONT)
    left = family(gateway)
    freeze(gateway, second)
    ticket = gateway.provider.expect(hang(after="Once"))
    with gateway.connected({"model": "m", "messages": [human("Hi.")], "stream": True}, ticket.headers) as open_stream:
        response = open_stream.getresponse()
        os.kill(second, signal.SIGCONT)
        gateway.send_signal(signal.SIGTERM)
        eventually(lambda: not is_alive(second))
        assert is_alive(gateway.pid)
        response.close()
    assert gateway.wait() == 0 and not any(map(is_alive, left))


def test_the_worker_gets_the_callers_key_and_edited_settings_and_reports_back(_guard, tmp_path):
    model = Model()
    model.play(reviewed())
    gateway = GatewayProcess(model, tmp_path).start()
    try:
        gateway.configure(mining={"model": "upstream", "quiet_seconds": 0})
        (tmp_path / "config.yaml").write_text(json.dumps(gateway.settings))
        eventually(lambda: gateway.admin("GET", "/mining").json["model"])

        def is_reviewed():
            gateway.user().say("I keep bees.", headers={"Authorization": "Bearer own-key"})
            gateway.settle()
            return model.calls

        assert eventually(is_reviewed)[0].headers["Authorization"] == "Bearer own-key"
        admin = {"Authorization": f"Bearer {gateway.admin_key}"}
        for line in (b'mining_reviews_total{outcome="answered"} 1', b'backlog_seconds{queue="turns"} 0'):
            eventually(lambda line=line: line in gateway.request("GET", "/metrics", None, admin).body)

        # Nothing that comes without the token is even unpacked.
        class Touches:
            def __reduce__(self):
                return Path.touch, (tmp_path / "touched",)

        [worker] = children(gateway.pid)[WORKER]
        with socket.create_connection(("127.0.0.1", listening_port(worker)), PATIENCE) as stranger:
            stranger.sendall(struct.pack("!I", len(sent := pickle.dumps(Touches()))) + sent)
            with suppress(ConnectionResetError):
                assert stranger.recv(1) == b""
        assert not (tmp_path / "touched").exists()
    finally:
        gateway.stop()
        model.close()


def listening_port(pid):
    sockets = {os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").iterdir() if fd.exists()}
    rows = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:])
    [port] = [int(row[1].partition(":")[2], 16) for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
    return port


def test_a_worker_by_itself_needs_postgres(tmp_path):
    refused = run_cli("worker", "--data-dir", tmp_path)
    assert refused.returncode == 1 and "storage.url" in refused.stderr


@pytest.mark.skipif(not POSTGRES_URL, reason="needs TEST_POSTGRES_URL")
def test_a_worker_on_another_machine_mines_what_a_gateway_records(provider, _guard, tmp_path):
    with fresh_database() as url, (tmp_path / "worker.log").open("w") as log:
        gateway = GatewayProcess(provider, tmp_path, storage={"url": url}).start()
        flags = ["--config", tmp_path / "config.yaml", "--data-dir", tmp_path / "elsewhere"]
        worker = subprocess.Popen([sys.executable, "-m", "gateway", "worker", *flags], stderr=log)
        [own] = children(gateway.pid)[WORKER]
        try:
            eventually(lambda: "Ready" in (tmp_path / "worker.log").read_text())
            # Only now: the locks that it takes as it starts would hold up the other.
            os.kill(own, signal.SIGSTOP)
            user = gateway.user()
            user.say("My dog is called Biscuit.")
            assert "Biscuit" in user.say("What is my dog called?", "b").section("USER CONTEXT")
        finally:
            os.kill(own, signal.SIGCONT)
            worker.terminate()
            gateway.stop()
        assert worker.wait(PATIENCE) == 0
