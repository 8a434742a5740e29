"""The processes under test, all on loopback. The peers have a virtual environment of their own, and no telemetry."""

import json
import os
import resource
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from gateway.index.embedder import cache_folder
from tests.support import eventually, http

PEERS = ("litellm[proxy]==1.108.22", "mem0ai==2.2.1", "fastembed", "matplotlib")
ADMIN_KEY = "for-the-benchmark"
_QUIET = {
    "MEM0_TELEMETRY": "False",
    "LITELLM_TELEMETRY_DISABLED": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_MODE": "PRODUCTION",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
}


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    seconds_to_start: float

    def admin(self, method, path, body=None):
        return http.request(self.port, method, f"/memory/v1{path}", body, {"Authorization": f"Bearer {ADMIN_KEY}"}).json

    def settle(self):
        while self.admin("GET", "/status")["pending_jobs"]:
            time.sleep(0.02)


def install_peers(work):
    if not (work / "peers/installed").exists():
        print("Installing the peers", flush=True)
        subprocess.run([sys.executable, "-m", "venv", work / "peers"], check=True)
        subprocess.run([work / "peers/bin/python", "-m", "pip", "install", "-q", *PEERS], check=True)
        (work / "peers/installed").touch()


def peer_script(work, name, given):
    """Runs a file of this folder among the peers, with JSON in and out."""
    settings = {"MEM0_DIR": str(work / "mem0"), "FASTEMBED_CACHE_PATH": cache_folder()}
    command = [work / "peers/bin/python", "-P", Path(__file__).with_name(name)]
    with (work / f"{name}.log").open("w") as log:
        done = subprocess.run(
            command, input=json.dumps(given).encode(), stdout=subprocess.PIPE, stderr=log, env=_environment(settings)
        )
    if done.returncode:
        raise SystemExit(f"{name} failed: see {log.name}")
    return json.loads(done.stdout.splitlines()[-1])


def provider(work):
    return _running(work / "provider.log", [sys.executable, "-m", "tests.benchmarks.speed.provider"], "/")


def litellm(work, upstream):
    model = {"model": "openai/instant", "api_base": f"http://127.0.0.1:{upstream.port}/v1", "api_key": "none"}
    # With no key to check, like the gateway.
    keyless = {"dangerously_permit_weak_or_unset_master_key": True}
    config = {"model_list": [{"model_name": "instant", "litellm_params": model}], "general_settings": keyless}
    (work / "litellm.yaml").write_text(json.dumps(config))
    command = [work / "peers/bin/litellm", "--config", work / "litellm.yaml"]
    return _running(work / "litellm.log", [*command, "--host", "127.0.0.1", "--port"], "/health/liveliness")


@contextmanager
def gateway(work, upstream, store):
    """On default settings, and a copy of the store."""
    data = work / f"running-{store.name}"
    shutil.rmtree(data, ignore_errors=True)
    shutil.copytree(store, data)
    os.sync()
    flags = ["--upstream", f"http://127.0.0.1:{upstream.port}/v1", "--data-dir", data, "--port"]
    try:
        with _running(
            work / f"{store.name}.log", [sys.executable, "-m", "gateway", "serve", *flags], "/health"
        ) as server:
            server.settle()
            yield server
    finally:
        shutil.rmtree(data)


def allow_many_connections():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))


def _environment(more):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("MEMORY_GATEWAY_")}
    return inherited | _QUIET | more


@contextmanager
def _running(log, command, health):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    start, environment = time.perf_counter(), _environment({"MEMORY_GATEWAY_ADMIN_KEY": ADMIN_KEY})
    with log.open("w") as file:
        process = subprocess.Popen([*command, str(port)], stdout=file, stderr=file, env=environment)

    def answers():
        assert process.poll() is None, f"it ended: see {log}"
        with suppress(OSError):
            return http.request(port, "GET", health).status == 200

    try:
        eventually(answers)
        yield Server(port, process.pid, time.perf_counter() - start)
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        process.kill()
