"""A model provider on loopback. Each request names its script in a header; a script is a function of a `Wire`."""

import json
import re
import socket
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.waiting import PATIENCE

JSON = (("Content-Type", "application/json"),)
EVENTS = (("Content-Type", "text/event-stream"),)
DONE = b"data: [DONE]\n\n"


@dataclass
class Received:
    method: str
    path: str
    headers: Message
    body: bytes
    hung_up: threading.Event = field(default_factory=threading.Event)

    @property
    def json(self):
        return json.loads(self.body)


class Ticket:
    """Send its `headers` with a request. Its script then answers, and `received` is what arrived."""

    def __init__(self, script):
        self.script = script
        self.id = uuid.uuid4().hex
        self.headers = {"X-Script": self.id}
        self.received = None


class Provider:
    def __init__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Wire)
        self._server.tickets = {}
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def expect(self, script="Noted."):
        ticket = Ticket(script if callable(script) else answer(script))
        self._server.tickets[ticket.id] = ticket
        return ticket

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class Wire(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self, status, body, headers=JSON):
        self._head(status, [*headers, ("Content-Length", str(len(body)))])
        self.wfile.write(body)

    def start(self, status=200, headers=EVENTS):
        self._head(status, [*headers, ("Transfer-Encoding", "chunked")])

    def send(self, chunk):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    def end(self):
        self.send(b"")

    def cut(self):
        self.close_connection = True
        self.connection.shutdown(socket.SHUT_RDWR)

    def wait_for_hang_up(self):
        self.close_connection = True
        self.connection.settimeout(PATIENCE)
        with suppress(ConnectionError):
            self.connection.recv(1)
        self.received.hung_up.set()

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *args):
        pass

    def _serve(self):
        self.received = Received(self.command, self.path, self.headers, self._body())
        if ticket := self.server.tickets.get(self.headers["X-Script"]):
            ticket.received = self.received
            ticket.script(self)
        elif self.path == "/v1/models":
            self.respond(200, b'{"object": "list", "data": [{"id": "scripted", "object": "model"}]}')
        elif self.path == "/v1/chat/completions":
            answer("Noted.")(self)
        else:
            failure(404)(self)

    do_GET = do_POST = do_DELETE = _serve

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        pieces = []
        while line := self.rfile.readline():
            pieces.append(self.rfile.read(int(line, 16) + 2)[:-2])
            if not pieces[-1]:
                return b"".join(pieces)
        raise ConnectionError

    def _head(self, status, headers):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()


def event(delta=None, finish=None):
    choice = {"index": 0, "delta": delta or {}, "finish_reason": finish}
    chunk = {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "scripted", "choices": [choice]}
    return b"data: %s\n\n" % json.dumps(chunk).encode()


def completion(said):
    choice = {"index": 0, "message": said, "finish_reason": "tool_calls" if said.get("tool_calls") else "stop"}
    body = {"id": "c1", "object": "chat.completion", "created": 1, "model": "scripted", "choices": [choice]}
    return json.dumps(body).encode()


def answer(said):
    """A text or an assistant message, streamed if the request asks for that."""
    said = {"role": "assistant", "content": said} if isinstance(said, str) else said

    def script(wire):
        if not wire.received.json.get("stream"):
            wire.respond(200, completion(said))
            return
        wire.start()
        wire.send(event({"role": "assistant"}))
        for word in re.findall(r"\S+\s*|\s+", said.get("content") or ""):
            wire.send(event({"content": word}))
        for index, call in enumerate(said.get("tool_calls", ())):
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            wire.send(event({"tool_calls": [{**call, "index": index, "function": {"name": name, "arguments": ""}}]}))
            for piece in (arguments[:3], arguments[3:]):
                wire.send(event({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}))
        wire.send(event(finish="tool_calls" if said.get("tool_calls") else "stop"))
        wire.send(DONE)
        wire.end()

    return script


def raw(*chunks, status=200, headers=EVENTS):
    def script(wire):
        wire.start(status, headers)
        for chunk in chunks:
            wire.send(chunk)
        wire.end()

    return script


def failure(status, text="The provider refused.", headers=()):
    body = json.dumps({"error": {"message": text, "type": "scripted"}}).encode()
    return lambda wire: wire.respond(status, body, [*JSON, *headers])


def cut_stream(text):
    def script(wire):
        wire.start()
        wire.send(event({"content": text}))
        wire.cut()

    return script


def hang(after=None):
    """Go silent until the gateway hangs up: at once, or after streaming the text `after`."""

    def script(wire):
        if after is not None:
            wire.start()
            wire.send(event({"content": after}))
        wire.wait_for_hang_up()

    return script
