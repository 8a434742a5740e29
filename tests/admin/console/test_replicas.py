"""The console of one of two gateways on one PostgreSQL."""

import re

import pytest
from playwright.sync_api import expect

from tests.admin.console.finding import button, card, link
from tests.support import Gateway, failure, memory
from tests.support.postgres import POSTGRES_URL, fresh_database

pytestmark = pytest.mark.skipif(not POSTGRES_URL, reason="needs TEST_POSTGRES_URL")


# Before the browser, whose event loop would be in the way of making a database.
@pytest.fixture(scope="module", autouse=True)
def pair(_guard, provider, tmp_path_factory):
    with fresh_database() as url:
        gateways = [Gateway(provider, tmp_path_factory.mktemp("replica"), storage={"url": url}) for _ in range(2)]
        try:
            yield [gateway.start() for gateway in gateways]
        finally:
            for gateway in gateways:
                gateway.stop()


@pytest.fixture
def gateway(pair):
    return pair[0]


def test_it_shows_what_both_served_and_what_went_wrong_on_the_other(console, pair):
    here, there = (gateway.user("ana") for gateway in pair)
    there.load([memory("My boat is called Wren.")])
    page = console.open("requests")
    expect(page.locator(".empty")).to_contain_text("No requests yet")
    expect(page.locator("#jobs")).to_have_text("Up to date")

    there.say("What is my boat called?")
    link(page, "What is my boat called?").click()
    button(page, "Thumbs up: My boat").click()
    for who in (here, there, here):
        who.say("Hello.", "b")
    there.say("Anyone?", "c", failure(500))
    pair[1].admin("GET", "/notices")
    page.locator("#jobs").get_by_role("link", name="1 warning").click()

    expect(page.locator(".notices")).to_contain_text("The provider failed 1 of 5 requests")
    expect(page.locator(".tiles")).to_contain_text(re.compile("5in 30 days; 1 failed.*memories: 1 up"))
    link(page, "See them").click()
    link(page, "Not stored: the provider failed").click()
    expect(page.locator(".facts")).to_contain_text("Provider500")
    console.open("playground", here, q="What is my boat called?")
    expect(card(page, "Memories").get_by_role("link")).to_have_text(["My boat is called Wren."])
