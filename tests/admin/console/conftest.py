"""A real Chromium. A test fails if its page threw, broke the page's policy, or called another origin."""

import os
import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import PATIENCE

_NAMES = ("chromium", "chromium-browser", "google-chrome")
# The loopback guard sees only this process, so the browser gets its own.
_FLAGS = [
    "--disable-background-networking",
    "--disable-gpu",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Console:
    def __init__(self, page, gateway):
        self.page, self.gateway = page, gateway
        self.origins, self.faults = set(), []
        page.on("request", lambda request: self.origins.add(request.url.split("/")[2]))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", self._logged)

    def open(self, name, user=None, **query):
        """Goes to a page, signing in first if need be."""
        signed_in = self.page.url != "about:blank"
        query = {"user": user.id, **query} if user else query
        self.page.goto(f"{self.gateway.url}/console#/{name}?{urlencode(query)}")
        if not signed_in:
            self.page.get_by_label("Admin key").fill(self.gateway.admin_key)
            self.page.keyboard.press("Enter")
        return self.page

    def _logged(self, entry):
        # Chromium logs each 4xx too, and some tests want one.
        if entry.type == "error" and "status of 4" not in entry.text:
            self.faults.append(entry.text)


# Not for the session: Playwright keeps an event loop running, which would break `asyncio.run` in other tests.
@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, _NAMES)), None)
    if not executable:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"the console's tests need one of {', '.join(_NAMES)} on PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable, args=_FLAGS) as opened:
        context = opened.new_context()
        context.set_default_timeout(PATIENCE * 1000)
        yield context


@pytest.fixture
def console(browser, gateway):
    # A new tab is a fresh start, since the console keeps nothing beyond sessionStorage.
    with browser.new_page() as page:
        console = Console(page, gateway)
        yield console
    assert not console.faults
    assert len(console.origins) == 1
