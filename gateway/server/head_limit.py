"""A limit on a request's URL and headers, which uvicorn's fast parser would collect without end."""

import json

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from gateway.dialects.paths import for_errors
from gateway.domain.errors import RequestError

MAX_HEAD = 64 * 2**10
_PIECE = 2**12
_LINGER = 2


class HeadLimit(HttpToolsProtocol):
    # Bytes since the last body or the last head's end. Chunk sizes and trailers count too.
    _head = 0
    _in_body = _refused = False

    def data_received(self, data: bytes) -> None:
        at = 0
        while at < len(data) and not self._refused and not self.transport.is_closing():
            piece = data[at:] if self._in_body else data[at : at + _PIECE]
            at, self._head = at + len(piece), self._head + len(piece)
            super().data_received(piece)
            if self._head > MAX_HEAD:
                self._refuse()

    def on_headers_complete(self) -> None:
        self._head, self._in_body = 0, True
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head, self._in_body = 0, False
        super().on_message_complete()

    def _refuse(self) -> None:
        self._refused = True
        if self.cycle and not self.cycle.response_complete:
            self.transport.close()
            return
        error = RequestError(f"The URL and headers are larger than {MAX_HEAD // 2**10} KiB.", 431, "headers_too_large")
        body = json.dumps(for_errors(getattr(self, "url", b"").decode("latin-1")).error_body(error)).encode()
        self.transport.write(
            b"HTTP/1.1 431 Request Header Fields Too Large\r\ncontent-type: application/json\r\n"
            b"connection: close\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body)
        )
        # Closing on a client that is still sending would reset the connection before it reads this.
        self.loop.call_later(_LINGER, self.transport.close)
