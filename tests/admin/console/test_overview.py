"""The overview, its notices and an empty console, in a browser. Each test has an app of its own."""

import json
import shlex
from datetime import UTC, datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.admin.console.finding import card, link, listed, tab_to
from tests.mining.review.scripted import Model, Raw, reviewed
from tests.support import GatewayProcess, eventually, failure, human

KEYS = {app: f"the-key-of-the-app-{app}" for app in ("empty", "unnamed", "finder", "found", "mined", "unmined")}
MINING = {"model": "upstream", "quiet_seconds": 0, "daily_tokens": 900_000, "daily_tokens_per_user": 7500}


@pytest.fixture(scope="module")
def provider():
    model = Model()
    yield model
    model.close()


@pytest.fixture(scope="module")
def gateway(_guard, provider, tmp_path_factory):
    gateway = GatewayProcess(provider, tmp_path_factory.mktemp("watched"), auth={"keys": KEYS}, mining=MINING)
    yield gateway.start()
    gateway.stop()


def say(gateway, app, text, user="ana", **headers):
    return gateway.chat([human(text)], headers={"X-Gateway-Key": KEYS[app], "X-User-Id": user, **headers})


def notices(page):
    return page.get_by_role("list", name="Notices")


def test_an_empty_consoles_example_works_with_keys_and_its_request_appears_by_itself(console, gateway):
    page = console.open("overview", app="empty")
    expect(card(page, "Base URL for an SDK, as the user ana")).to_have_text(f"{gateway.url}/u/ana/v1")
    words = shlex.split(card(page, "Example request").text_content().replace("$GATEWAY_KEY", KEYS["empty"]))
    headers = dict(word.split(": ") for flag, word in pairwise(words) if flag == "-H")

    assert gateway.request("POST", words[1].removeprefix(gateway.url), words[-1].encode(), headers).status == 200

    expect(page.locator(".tiles strong").first).to_have_text("1")


def test_requests_without_memory_are_counted_in_the_browsers_days_and_warned_of(console, gateway):
    # One of the two has another date than UTC, at any hour.
    zone = ZoneInfo("Pacific/Kiritimati" if datetime.now(UTC).hour >= 10 else "Pacific/Pago_Pago")
    session = console.page.context.new_cdp_session(console.page)
    session.send("Emulation.setTimezoneOverride", {"timezoneId": zone.key})
    say(gateway, "unnamed", "Hello.", user=None)
    say(gateway, "unnamed", "Hello.", **{"X-Memory": "off"})
    today = datetime.now(zone)

    page = console.open("overview", app="unnamed")
    tab_to(page, link(page, "90 days"))
    page.keyboard.press("Enter")
    expect(page.locator(".tiles")).to_contain_text("2in 90 days; 1 with no user; 1 with memory off")
    expect(notices(page)).to_contain_text("1 request named no user in unnamed")
    tab_to(page, card(page, "Requests").get_by_text("Show the figures"))
    page.keyboard.press("Enter")
    expect(card(page, "Requests").locator("tbody tr").filter(has_text=f"{today:%b} {today.day}20")).to_be_visible()
    link(page, "All requests").click()
    expect(page.locator("#view")).to_contain_text("not listed: 1 with no user, 1 with memory off")


def test_a_request_of_another_app_is_found_by_its_id(console, gateway):
    id = say(gateway, "found", "Where is this?").headers["X-Memory-Request-Id"]
    page = console.open("requests", app="finder")
    page.get_by_label("Request id").fill(id)
    page.keyboard.press("Enter")
    expect(page.get_by_role("navigation").get_by_role("combobox")).to_have_value("found")
    expect(page.locator(".lead")).to_have_text("Where is this?")
    assert "in this app" in gateway.admin("GET", f"/requests/{id}", app="finder").error


def test_what_mining_cost_is_shown_by_user_against_the_caps(console, gateway):
    for user in ("ana", "bo", "ana"):
        say(gateway, "mined", "I keep bees.", user)
        gateway.settle()
    cost = card(console.open("overview", app="mined"), "Mining cost")
    expect(cost).to_contain_text("2,250 tokens in 3 calls")
    expect(cost).to_contain_text("of 900,000 tokens")
    expect(listed(cost)).to_have_text(["ana", "bo"])
    expect(cost.locator("tbody .gauge")).to_have_text(["20%", "10%"])


def test_a_typo_in_the_settings_and_a_failing_mining_model_show_by_themselves(console, gateway, provider):
    page, config = console.open("overview", app="unmined"), gateway.folder / "config.yaml"
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    provider.play(Raw(failure(401, "Wrong key.")))
    say(gateway, "unmined", "I keep bees.")
    config.write_text(json.dumps(gateway.settings | {"recall": {"memoreis": 1}}))

    expect(notices(page)).to_contain_text("recall.memoreis: unknown key; did you mean memories?")
    expect(notices(page).get_by_role("listitem").filter(has_text="Mining model failed")).to_contain_text("401")
    expect(page.locator("#jobs")).to_contain_text("problems")

    provider.play(reviewed())
    say(gateway, "unmined", "I keep goats.")
    config.write_text(json.dumps(gateway.settings))
    eventually(lambda: gateway.health()["status"] == "ok")
    expect(page.locator("#jobs")).not_to_contain_text("problem")
