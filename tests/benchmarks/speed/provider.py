"""An instant provider, in a process of its own: python -m tests.benchmarks.speed.provider PORT"""

import asyncio
import json
import random
import sys

import httptools
import uvloop

from tests.support.provider import DONE, completion, event

CHUNKS = 100
_TEXT = "the short answer is that it depends on what you need so here are a few things to weigh before you choose."
_WORDS = _TEXT.split()
_BRIEF, _CHANCE = 25, random.Random(0)
_STREAM = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
_WHOLE = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s"


def _chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


_CHUNKS = {word: _chunk(event({"content": f" {word}"})) for word in _WORDS}
_END = _chunk(event(finish="stop")) + _chunk(DONE) + _chunk(b"")


class Connection(asyncio.Protocol):
    """`stop` in a request is what its prompt should hold, and the reply says if it does. "hold" waits for a GET."""

    held = []  # noqa: RUF012

    def connection_made(self, transport):
        self._transport, self._parser, self._body = transport, httptools.HttpRequestParser(self), b""

    def data_received(self, data):
        self._parser.feed_data(data)

    def on_body(self, body):
        self._body += body

    def on_message_complete(self):
        body, self._body = self._body, b""
        if not body:
            while self.held:
                self.held.pop().write(_CHUNKS["the"] * (CHUNKS - 2) + _END)
            self._transport.write(_WHOLE % (2, b"{}"))
            return
        request = json.loads(body)
        wanted = request.get("stop") or ""
        opening = "Found" if wanted in json.dumps(request["messages"]) else "Missed"
        # Each reply is new, so that no cache has its vectors.
        words = _CHANCE.choices(_WORDS, k=CHUNKS - 2)
        if not request.get("stream"):
            reply = completion({"role": "assistant", "content": " ".join([opening, *words[:_BRIEF]])})
            self._transport.write(_WHOLE % (len(reply), reply))
            return
        self._transport.write(_STREAM + _chunk(event({"role": "assistant", "content": opening})))
        if wanted == "hold":
            self.held.append(self._transport)
            return
        for chunk in (*map(_CHUNKS.get, words), _END):
            self._transport.write(chunk)


async def serve(port):
    server = await asyncio.get_running_loop().create_server(Connection, "127.0.0.1", port, backlog=2048)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(serve(int(sys.argv[1])))
