"""What is served, with no browser."""

import pytest


def test_the_page_needs_no_key_and_allows_no_inline_script(gateway):
    response = gateway.request("GET", "/console")
    assert (response.status, response.headers.get_content_type()) == (200, "text/html")
    policy = response.headers["Content-Security-Policy"].split("; ")
    assert {"default-src 'none'", "script-src 'self'", "trusted-types 'none'"} <= set(policy)


def test_a_trailing_slash_leads_to_the_page(gateway):
    response = gateway.request("GET", "/console/")
    assert (response.status, response.headers["Location"]) == (307, "../console")


@pytest.mark.parametrize("name", ["missing.js", "__init__.py", "../__init__.py", "%2e%2e/key.py"])
def test_only_its_own_files_are_served(gateway, name):
    response = gateway.request("GET", f"/console/{name}")
    assert (response.status, response.body) == (404, b"The console has no such file.")
