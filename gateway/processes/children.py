"""A process that is started again when it ends, and that ends with its parent, however the parent does."""

import asyncio
import logging
import os
import pickle
import secrets
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from gateway.processes.channel import Address, Channel, Handlers

log = logging.getLogger(__name__)
# Seconds: between two looks, before another start of one that fell at once, and for it to stop by itself.
_LOOK_EVERY, _PAUSE, _TO_STOP = 0.05, 1.0, 15.0


class Child:
    def __init__(self, name: str, module: str, given: Callable[[], Any], listener: socket.socket | None = None) -> None:
        """`module` runs as a script, and calls `from_parent`. It is handed `given()`, and a socket to listen on."""
        self.name, self._module, self._given, self._is_wanted = name, module, given, False
        # Held here, so that the port stays ours between two starts, and a call then waits for the next.
        self._own = None if listener else socket.create_server(("127.0.0.1", 0))
        self._listener = listener or self._own
        assert self._listener
        self._fd, self.address = (
            self._listener.fileno(),
            Address(self._listener.getsockname()[1], secrets.token_bytes()),
        )

    @asynccontextmanager
    async def running(self, patience: float | None = _TO_STOP) -> AsyncIterator[None]:
        """It starts at once, though the event loop may be busy for a while."""
        self._start()
        watching = asyncio.create_task(self._watch())
        try:
            yield
        finally:
            watching.cancel()
            self.ask_to_stop()
            with suppress(subprocess.TimeoutExpired):
                await asyncio.to_thread(self.process.wait, patience)
            self._end()
            if self._own:
                self._own.close()

    def ask_to_stop(self) -> None:
        if self._is_wanted:
            self._is_wanted = False
            self.process.terminate()

    def _start(self) -> None:
        # First, since it may look at how the last one ended.
        given = pickle.dumps(self._given())
        # -P, or a folder named "gateway" in the working directory would be imported.
        command = [sys.executable, "-P", "-m", self._module]
        # In a process group of its own, Ctrl-C reaches only the parent, which stops its children in order.
        self.process = subprocess.Popen(command, 0, stdin=subprocess.PIPE, pass_fds=[self._fd], process_group=0)
        self._started_at, self._is_wanted = time.monotonic(), True
        assert self.process.stdin
        with suppress(BrokenPipeError):
            self.process.stdin.write(pickle.dumps((self._fd, self.address.token, given)))

    def _try_to_start(self) -> bool:
        try:
            self._start()
        except OSError as error:
            log.error("The %s process cannot be started: %s", self.name, error.strerror)
            return False
        return True

    def _end(self) -> None:
        self.process.kill()
        self.process.wait()
        assert self.process.stdin
        self.process.stdin.close()

    async def _watch(self) -> None:
        while self._is_wanted:
            if (code := self.process.poll()) is not None:
                cause = f"was killed by {signal.strsignal(-code)}" if code < 0 else f"ended with code {code}"
                log.error("The %s process %s, and is started again.", self.name, cause)
                await asyncio.sleep(self._started_at + _PAUSE - time.monotonic())
                self._end()
                while not self._try_to_start():
                    await asyncio.sleep(_PAUSE)
            await asyncio.sleep(_LOOK_EVERY)


@dataclass(frozen=True, slots=True)
class Inheritance:
    given: Any
    listener: socket.socket
    token: bytes

    @asynccontextmanager
    async def answering(self, handlers: Handlers, peers: set[Channel] | None = None) -> AsyncIterator[None]:
        """`peers` is kept up to date with who is connected."""
        loop = asyncio.get_running_loop()
        server = await loop.create_server(lambda: Channel("calling", handlers, self.token, peers), sock=self.listener)
        try:
            yield
        finally:
            server.close()


def from_parent() -> Inheritance:
    """The system closes the pipe when the parent ends, even by SIGKILL."""

    def end_with_parent() -> None:
        os.read(0, 1)
        os._exit(1)

    fd, token, given = pickle.load(sys.stdin.buffer)
    threading.Thread(target=end_with_parent, name="lifeline", daemon=True).start()
    return Inheritance(pickle.loads(given), socket.socket(fileno=fd), token)


def stop_signal() -> asyncio.Event:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    return stop
