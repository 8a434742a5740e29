"""The processes under test, all on loopback. The peers have a virtual environment of their own, and no telemetry."""

import hashlib
import json
import os
import resource
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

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
_CHECKOUT = Path(__file__).parents[3]
_DESCRIBE = """
import importlib.metadata, importlib.util, json
versions = sorted({f"{one.name} {one.version}" for one in importlib.metadata.distributions()})
print(json.dumps([importlib.util.find_spec("gateway").origin, versions]))
"""


@dataclass(frozen=True)
class Product:
    """A `memory-gateway` to measure. `python` imports its package when run in `folder`."""

    name: str
    command: tuple
    python: str
    folder: Path

    @classmethod
    def installed(cls, command, work):
        first, *rest = shlex.split(command) or [""]
        if not (found := shutil.which(first)):
            raise SystemExit(f"--against: there is no command {first!r}")
        program = Path(found).absolute()
        python = program if program.name.startswith("python") else program.resolve().with_name("python")
        if not python.exists():
            raise SystemExit(f"--against: {program} is not in a virtual environment. Try 'PYTHON -m gateway'.")
        # Away from the checkout, whose package `python -m` would find first.
        return cls("other", (program, *rest), python, work)

    @cached_property
    def fingerprint(self):
        """Of its files and its libraries' versions: its own version stays the same from commit to commit."""
        described = subprocess.check_output([self.python, "-c", _DESCRIBE], cwd=self.folder, env=_environment({}))
        origin, versions = json.loads(described)
        package, digest = Path(origin).parent, hashlib.sha256(repr(versions).encode())
        # A checkout has its config beside the package.
        for root in (package, package.with_name("config")):
            for file in sorted(root.rglob("*")):
                if file.is_file() and "__pycache__" not in file.parts:
                    digest.update(bytes(file.relative_to(root)) + file.read_bytes())
        return digest.hexdigest()


OURS = Product("gateway", (sys.executable, "-m", "gateway"), sys.executable, _CHECKOUT)


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    seconds_to_start: float

    def admin(self, method, path, body=None):
        response = http.request(self.port, method, f"/memory/v1{path}", body, {"Authorization": f"Bearer {ADMIN_KEY}"})
        assert response.status < 300, response.body
        return response.json

    def load(self, user, records):
        records = iter(records)
        # In parts, so that no one call outlasts the client's patience.
        while part := list(islice(records, 1000)):
            self.admin("POST", f"/import?user={user}", "".join(json.dumps(one) + "\n" for one in part).encode())

    def settle(self, every=0.02):
        while (status := self.admin("GET", "/status"))["pending_jobs"]:
            time.sleep(every)
        assert not status["failed_jobs"], status


def install_peers(work):
    if not (work / "peers/installed").exists():
        print("Installing the peers", flush=True)
        subprocess.run([sys.executable, "-m", "venv", work / "peers"], check=True)
        subprocess.run([work / "peers/bin/python", "-m", "pip", "install", "-q", *PEERS], check=True)
        (work / "peers/installed").touch()


def peer_script(work, name, given, store=None):
    """Runs a file of this folder among the peers, with JSON in and out."""
    # fastembed needs more of the model's files than the gateway keeps, so it fetches a copy of its own.
    settings = {"FASTEMBED_CACHE_PATH": str(work / "peers/models"), "HF_HUB_OFFLINE": "0"}
    settings["MEM0_DIR"] = str(store or work / "mem0")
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


def serving(work, upstream, data, product=OURS, may_fetch=False):
    """On default settings. `may_fetch` lets it download a model that it does not have yet."""
    flags = ["--upstream", f"http://127.0.0.1:{upstream.port}/v1", "--data-dir", data, "--port"]
    more = {"HF_HUB_OFFLINE": os.environ.get("HF_HUB_OFFLINE", "0")} if may_fetch else {}
    return _running(work / f"{data.name}.log", [*product.command, "serve", *flags], "/health", product.folder, more)


@contextmanager
def gateway(work, upstream, store, product=OURS, may_fetch=False):
    """On a copy of the store."""
    data = work / f"running-{product.name}-{store.name}"
    shutil.rmtree(data, ignore_errors=True)
    shutil.copytree(store, data)
    os.sync()
    try:
        with serving(work, upstream, data, product, may_fetch) as server:
            server.settle()
            yield server
    finally:
        shutil.rmtree(data)


def allow_many_connections():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))


def _environment(more):
    # PYTHONPATH could give another installation this checkout's code.
    dropped = ("MEMORY_GATEWAY_", "PYTHONPATH")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    return inherited | _QUIET | more


@contextmanager
def _running(log, command, health, folder=_CHECKOUT, more=()):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    start, environment = time.perf_counter(), _environment({"MEMORY_GATEWAY_ADMIN_KEY": ADMIN_KEY, **dict(more)})
    with log.open("w") as file:
        process = subprocess.Popen([*command, str(port)], stdout=file, stderr=file, env=environment, cwd=folder)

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
