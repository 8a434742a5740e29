"""Real gateways on loopback: in a thread of this process, or as the command itself."""

import asyncio
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import uuid
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import uvicorn

from gateway import Settings, create_app
from tests.support import http
from tests.support.chat import Exchange, User
from tests.support.network import is_loopback
from tests.support.waiting import PATIENCE, eventually


class _Gateway:
    """`settings` holds sections as in the YAML, and can be changed between a stop and a start."""

    def __init__(self, provider, folder, **sections):
        self.provider, self.folder, self.data_dir = provider, folder, folder / "data"
        self.port = None
        # A busy machine must not turn a test's request into a degraded one.
        self.settings = {
            "upstream": {"url": provider.url},
            "storage": {"data_dir": str(self.data_dir)},
            "recall": {"timeout": PATIENCE / 2},
        }
        self.configure(**sections)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def admin_key(self):
        return os.environ.get("MEMORY_GATEWAY_ADMIN_KEY") or (self.data_dir / "admin.key").read_text().strip()

    def configure(self, **sections):
        for name, values in sections.items():
            self.settings[name] = self.settings.get(name, {}) | values if isinstance(values, dict) else values
        assert is_loopback(urlsplit(self.settings["upstream"]["url"]).hostname)

    def restart(self, **sections):
        self.stop()
        self.configure(**sections)
        return self.start()

    def user(self, id=None):
        return User(self, id or f"user-{uuid.uuid4().hex[:12]}")

    def request(self, method, path, body=None, headers=None):
        return http.request(self.port, method, path, body, headers)

    def connected(self, body, headers, path="/v1/chat/completions"):
        return http.connected(self.port, "POST", path, body, headers)

    def chat(self, messages, reply="Noted.", headers=None, path="/v1/chat/completions", **fields):
        """`messages` is a list of them, or the whole body as bytes."""
        body = messages if isinstance(messages, bytes) else {"model": "scripted", "messages": messages, **fields}
        ticket = self.provider.expect(reply)
        response = self.request("POST", path, body, ticket.headers | (headers or {}))
        return Exchange(**vars(response), sent=body, upstream=ticket.received)

    def admin(self, method, path, body=None, headers=None, **query):
        headers = {"Authorization": f"Bearer {self.admin_key}", **(headers or {})}
        return self.request(method, f"/memory/v1{path}?{urlencode(query)}", body, headers)

    def health(self):
        return self.request("GET", "/health").json

    def settle(self):
        """Wait until all that was received is mined and searchable."""
        eventually(lambda: self.admin("GET", "/status").json["pending_jobs"] == 0)

    def files_holding(self, text):
        """The names of the files, of the data or the log, in which `text` can be read."""
        return [file.name for file in holding(self.folder, text.encode())]


def holding(folder, data):
    """Files come and go while a gateway runs."""
    for parent, _, names in os.walk(folder):
        for file in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                if data in file.read_bytes():
                    yield file


class Gateway(_Gateway):
    """In a thread, so that a test can reach into `parts` to break a part."""

    _thread = None

    @property
    def parts(self):
        return self.app.state.parts

    def start(self):
        self.app = create_app(Settings(**self.settings))
        started = Future()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(started)], daemon=True)
        self._thread.start()
        started.result(PATIENCE)
        return self

    def stop(self):
        if self.port:
            self._server.should_exit, self.port = True, None
            self._thread.join(PATIENCE)
            assert not self._thread.is_alive(), "the gateway did not stop"

    def run(self, coroutine):
        """On the gateway's own event loop."""
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE)

    async def _serve(self, started):
        self._loop = asyncio.get_running_loop()
        # The lifespan runs here and not in uvicorn, so that a failed start raises its own error.
        config = uvicorn.Config(self.app, lifespan="off", ws="none", log_config=None, access_log=False)
        self._server = uvicorn.Server(config)
        try:
            async with self.app.router.lifespan_context(self.app):
                with socket.create_server(("127.0.0.1", 0)) as listener:
                    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self.port = listener.getsockname()[1]
                    started.set_result(None)
                    await self._server.serve([listener])
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)


class GatewayProcess(_Gateway):
    """`python -m gateway serve`."""

    flags = ()
    _process = None

    @property
    def pid(self):
        return self._process.pid

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def start(self):
        config = self.folder / "config.yaml"
        config.write_text(json.dumps(self.settings))
        command = [sys.executable, "-m", "gateway", "serve", "--port", "0", "--config", config, *self.flags]
        with (self.folder / "log").open("w") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log)

        def announced():
            assert self._process.poll() is None, self.log
            return re.search(r"Ready\..*?http://127\.0\.0\.1:(\d+)/", self.log)

        self.port = int(eventually(announced)[1])
        eventually(self.health)
        return self

    def send_signal(self, number):
        self._process.send_signal(number)

    def wait(self):
        """The exit code."""
        try:
            return self._process.wait(PATIENCE)
        finally:
            self._process.kill()

    def stop(self, number=signal.SIGTERM):
        if not self._process:
            return None
        self.send_signal(number)
        return self.wait()


def run_cli(*args):
    command = [sys.executable, "-m", "gateway", *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
