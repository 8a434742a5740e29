"""A bare HTTP client: it decodes nothing, retries nothing and can hang up."""

import json
from contextlib import closing, contextmanager
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection, IncompleteRead

from tests.support.waiting import PATIENCE


@dataclass
class Response:
    status: int
    headers: Message
    body: bytes
    # The connection closed before the body's end.
    cut: bool

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def error(self):
        """The message of an error, which must have OpenAI's shape."""
        assert self.json["error"].keys() == {"message", "type", "param", "code"}
        return self.json["error"]["message"]


@contextmanager
def connected(port, method, path, body=None, headers=None):
    """The connection, with the request sent. Leaving the block hangs up. A header that is None is left out."""
    body = json.dumps(body).encode() if isinstance(body, dict | list) else body
    headers = {"Content-Type": "application/json", **(headers or {})}
    sent = {
        name: text.encode() if isinstance(text, str) else text for name, text in headers.items() if text is not None
    }
    with closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
        connection.request(method, path, body, sent)
        yield connection


def request(port, method, path, body=None, headers=None):
    with connected(port, method, path, body, headers) as connection:
        response = connection.getresponse()
        try:
            return Response(response.status, response.headers, response.read(), cut=False)
        except IncompleteRead as error:
            return Response(response.status, response.headers, error.partial, cut=True)
