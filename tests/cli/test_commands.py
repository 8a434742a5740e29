import resource
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import pytest

from gateway import Settings, load_settings
from tests.support import PATIENCE, answer, eventually, human, run_cli


@pytest.fixture
def flags(provider, tmp_path):
    return ["--upstream", provider.url, "--data-dir", tmp_path / "data"]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_version():
    assert run_cli("--version").stdout == f"memory-gateway {version('memory-gateway')}\n"


def test_demo_carries_a_fact_and_keeps_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    done = run_cli("demo")
    assert done.returncode == 0, done.stderr
    assert "Biscuit" in done.stdout.partition("Conversation 2")[2].partition("Model:")[2]
    assert list(tmp_path.rglob("memory.db")) == []


def test_init_writes_the_defaults_and_replaces_nothing(tmp_path):
    assert run_cli("init", tmp_path / "config").returncode == 0
    assert load_settings(tmp_path / "config") == Settings()

    (tmp_path / "config/gateway.yaml").write_text("# Mine.")
    again = run_cli("init", tmp_path / "config")
    assert (again.returncode, (tmp_path / "config/gateway.yaml").read_text()) == (1, "# Mine.")
    assert "exists already" in again.stderr


def test_check_passes_and_writes_nothing(flags, tmp_path):
    done = run_cli("check", *flags)
    assert (done.returncode, "FAIL" in done.stdout, list(tmp_path.iterdir())) == (0, False, [])


def test_check_names_every_part_that_fails(provider, tmp_path, dead_url, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MEMORY_GATEWAY_INDEX__URL", dead_url)
    monkeypatch.setenv("MEMORY_GATEWAY_STORAGE__URL", dead_url.replace("http", "postgresql"))

    done = run_cli("check", "--upstream", provider.url.removesuffix("/v1"), "--data-dir", tmp_path / "file")

    failed = [line.removeprefix("FAIL").split(":")[0].strip() for line in done.stdout.splitlines() if "FAIL" in line]
    assert (done.returncode, failed) == (1, ["data dir", "database", "index", "provider"])
    assert "end in /v1" in done.stdout


def test_a_bad_setting_stops_the_start_with_its_key(flags, tmp_path):
    (tmp_path / "mine.yaml").write_text("recall: {budget: lots}")
    done = run_cli("serve", "--port", 0, "--config", tmp_path / "mine.yaml", *flags)
    assert (done.returncode, "recall.budget" in done.stderr, "Traceback" in done.stderr) == (1, True, False)


def test_a_taken_port_stops_the_start(gateway, flags):
    done = run_cli("serve", "--port", gateway.port, *flags)
    assert (done.returncode, "--port" in done.stderr, "Traceback" in done.stderr) == (1, True, False)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_the_open_request_finish_and_be_recorded(start_process, number):
    gateway = start_process("--user", "me")
    arrived, stopping = threading.Event(), threading.Event()

    def late(wire):
        arrived.set()
        stopping.wait(PATIENCE)
        answer("Late but whole.")(wire)

    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(gateway.chat, [human("I live in Tartu.")], late)
        assert arrived.wait(PATIENCE)
        gateway.send_signal(number)
        eventually(lambda: not is_listening(gateway.port))
        stopping.set()
        assert (reply.result().status, reply.result().memory_status) == (200, "injected")

    assert (gateway.wait(), "Traceback" in gateway.log) == (0, False)
    assert gateway.files_holding("Late but whole.") == ["memory.db"]
    assert gateway.admin_key not in gateway.log


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_serve_lifts_the_soft_limit_on_open_files(start_process):
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, before[1]))
    try:
        gateway = start_process()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
    assert resource.prlimit(gateway.pid, resource.RLIMIT_NOFILE)[0] == min(before[1], 65_536)
