import socket
from itertools import repeat

import openai
import pytest

from tests.support import PATIENCE, raw
from tests.support.provider import JSON

MIB = 2**20


def test_the_sdk_uploads_a_file_over_the_limit_past_routes(fronted, model):
    gateway = fronted(upstream={"routes": [{"model": "other", "url": model.url + "/other"}]})
    model.will(raw(b'{"id": "file_1"}', headers=JSON))
    with openai.OpenAI(base_url=f"{gateway.url}/v1", api_key="k", max_retries=0) as client:
        assert client.files.create(file=b"x" * 65 * MIB, purpose="batch").id == "file_1"
    assert (model.last.path, int(model.last.headers["Content-Length"]) > 65 * MIB) == ("/v1/files", True)

    gateway.request("POST", "/v1/embeddings", {"input": "x" * MIB, "model": "other"})
    assert model.last.path == "/v1/other/embeddings"


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        yield server


def url_of(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}/v1"


def test_an_upload_goes_on_as_it_comes_and_is_cut_when_the_client_leaves(start_gateway, listener):
    gateway = start_gateway(upstream={"url": url_of(listener)})
    with gateway.connected(b"5\r\nfirst\r\n", {"Transfer-Encoding": "chunked"}, "/v1/files"):
        arrived, seen = listener.accept()[0], b""
        arrived.settimeout(PATIENCE)
        while not seen.endswith(b"first\r\n"):
            seen += arrived.recv(MIB) or pytest.fail("closed early")
    with arrived:
        assert arrived.recv(MIB) == b""


def test_a_provider_that_stops_reading_times_out(start_gateway, listener):
    gateway = start_gateway(upstream={"url": url_of(listener), "timeout": 0.5})
    assert gateway.request("POST", "/v1/files", repeat(b"x" * MIB, 65)).status == 504
