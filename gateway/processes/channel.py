"""Calls between the gateway's own processes, over loopback."""

import asyncio
import inspect
import pickle
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from secrets import compare_digest
from typing import Any, NamedTuple

from gateway.domain.errors import GatewayError

Handlers = Mapping[str, Callable[..., Any]]
_LENGTH = struct.Struct("!I")
# Bytes. A process that reads nothing is frozen, and news for it must not pile up.
_MOST_UNSENT = 2**24


class Address(NamedTuple):
    port: int
    # Only who sends this first is listened to. Any program can reach the port, and a pickle can run code.
    token: bytes


class UnreachableError(GatewayError):
    """The other process has ended, or does not answer."""


class Channel(asyncio.Protocol):
    """One connection. Either end can call the other's handlers, which may be coroutines."""

    def __init__(self, name: str, handlers: Handlers, token: bytes = b"", peers: set["Channel"] | None = None) -> None:
        """The listening end awaits `token`, and is among `peers` from then on."""
        self._name, self._handlers, self._token = name, handlers, token
        self._peers = set() if peers is None else peers
        self._unread, self._numbers = bytearray(), count(1)
        self._awaited: dict[int, asyncio.Future[Any]] = {}
        self._answering: set[asyncio.Task[None]] = set()

    def connection_made(self, transport: Any) -> None:
        self.transport: asyncio.Transport = transport

    def connection_lost(self, _: Exception | None) -> None:
        self._peers.discard(self)
        for answer in self._awaited.values():
            if not answer.done():
                answer.set_exception(UnreachableError(f"the {self._name} process has ended"))

    def tell(self, name: str, *args: Any) -> None:
        if self.transport.get_write_buffer_size() < _MOST_UNSENT:
            self._send(0, name, args)

    async def call(self, name: str, *args: Any) -> Any:
        if self.transport.is_closing() or self.transport.get_write_buffer_size() >= _MOST_UNSENT:
            raise UnreachableError(f"the {self._name} process does not answer")
        number = next(self._numbers)
        self._send(number, name, args)
        self._awaited[number] = asyncio.get_running_loop().create_future()
        try:
            return await self._awaited[number]
        finally:
            del self._awaited[number]

    def data_received(self, data: bytes) -> None:
        unread = self._unread
        unread += data
        if self._token and len(unread) >= len(self._token):
            if not compare_digest(unread[: len(self._token)], self._token):
                self.transport.abort()
                return
            del unread[: len(self._token)]
            self._token = b""
            self._peers.add(self)
        while not self._token and len(unread) >= _LENGTH.size:
            if len(unread) < (end := _LENGTH.size + _LENGTH.unpack_from(unread)[0]):
                return
            message = pickle.loads(unread[_LENGTH.size : end])
            del unread[:end]
            self._take(*message)

    def _take(self, number: int, name: str | None, value: Any) -> None:
        """With no name it is an answer, and with no number it wants none."""
        if name is None:
            if (answer := self._awaited.get(number)) and not answer.done():
                answer.set_exception(value) if isinstance(value, Exception) else answer.set_result(value)
            return
        try:
            result = self._handlers[name](*value)
        except Exception as error:
            result = error
        if inspect.isawaitable(result):
            self._answering.add(task := asyncio.create_task(self._answer_later(number, result)))
            task.add_done_callback(self._answering.discard)
        elif number:
            self._send(number, None, result)

    async def _answer_later(self, number: int, work: Any) -> None:
        [result] = await asyncio.gather(work, return_exceptions=True)
        if number:
            self._send(number, None, result)

    def _send(self, *message: Any) -> None:
        if not self.transport.is_closing():
            data = pickle.dumps(message)
            self.transport.write(_LENGTH.pack(len(data)) + data)


class Link:
    """The way to another process. It connects when it is first used, and again after that process has restarted."""

    def __init__(self, name: str, address: Address, handlers: Handlers | None = None) -> None:
        self._name, self._address, self._handlers = name, address, handlers or {}
        self._opening: asyncio.Task[Channel] | None = None

    def tell(self, name: str, *args: Any) -> None:
        """It is lost if the process ends first."""

        def send(opened: asyncio.Task[Channel]) -> None:
            with suppress(UnreachableError, asyncio.CancelledError):
                opened.result().tell(name, *args)

        opening = self._open()
        send(opening) if opening.done() else opening.add_done_callback(send)

    async def call(self, name: str, *args: Any) -> Any:
        """While the process starts, this waits for it: the caller sets the deadline."""
        opening = self._open()
        return await (opening.result() if opening.done() else await asyncio.shield(opening)).call(name, *args)

    def close(self) -> None:
        if self._opening and not self._opening.cancel() and not self._is_broken(self._opening):
            self._opening.result().transport.close()

    def _open(self) -> asyncio.Task[Channel]:
        if not self._opening or (self._opening.done() and self._is_broken(self._opening)):
            self._opening = asyncio.create_task(self._connect())
        return self._opening

    @staticmethod
    def _is_broken(opened: asyncio.Task[Channel]) -> bool:
        return bool(opened.cancelled() or opened.exception() or opened.result().transport.is_closing())

    async def _connect(self) -> Channel:
        try:
            transport, channel = await asyncio.get_running_loop().create_connection(
                lambda: Channel(self._name, self._handlers), "127.0.0.1", self._address.port
            )
        except OSError as error:
            raise UnreachableError(f"cannot reach the {self._name} process: {error.strerror}") from None
        transport.write(self._address.token)
        return channel
