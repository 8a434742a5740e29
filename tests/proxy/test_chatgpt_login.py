"""Where Codex's requests go when it is logged in with ChatGPT. Only the choice is tested: nothing is called."""

import pytest

from gateway import Settings
from gateway.proxy.target import read_target
from gateway.upstream.keys import with_key
from gateway.upstream.routes import OPENAI_URL

LOGIN = [(b"authorization", b"Bearer token"), (b"chatgpt-account-id", b"account")]
CHATGPT, LOCAL = "https://chatgpt.com/backend-api/codex", "http://127.0.0.1:1/v1"


def chosen(headers, path=b"/v1/responses", **upstream):
    target = read_target({"raw_path": path, "method": "POST", "query_string": b"", "headers": headers})
    return target.provider("gpt-5", False, Settings(upstream=upstream).upstream)


@pytest.mark.parametrize(
    ("upstream", "url"),
    [
        ({}, CHATGPT),
        ({"api_key": "sk-ant-1"}, CHATGPT),
        ({"routes": [{"model": "llama3", "url": LOCAL}]}, CHATGPT),
        ({"routes": [{"model": "gpt-5", "context_window": 9000}]}, CHATGPT),
        ({"routes": [{"model": "gpt-5", "url": LOCAL}]}, LOCAL),
        ({"url": LOCAL}, LOCAL),
        ({"api_key": "sk-1"}, OPENAI_URL),
    ],
)
@pytest.mark.parametrize("path", [b"/v1/responses", b"/u/ana/p/app/v1/responses/compact"])
def test_a_login_goes_to_chatgpt_unless_the_operator_chose(upstream, url, path):
    assert chosen(LOGIN, path, **upstream).url == url


def test_a_key_goes_to_the_api_and_a_held_one_replaces_the_whole_login():
    assert chosen(LOGIN[:1]).url == OPENAI_URL
    assert with_key(LOGIN, chosen(LOGIN, api_key="sk-1"), False) == [(b"authorization", b"Bearer sk-1")]
