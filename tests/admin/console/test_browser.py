"""The console, as an operator uses it."""

import json
import re

from playwright.sync_api import expect

from tests.admin.console.conftest import Console
from tests.admin.console.finding import MARKUP, button, card, link, listed, tab_to, texts
from tests.support import instruction, memory


def test_a_wrong_key_is_refused_and_the_right_one_lasts_until_sign_out(console, gateway):
    page = console.page
    page.goto(f"{gateway.url}/console#/users")
    page.get_by_label("Admin key").fill("wrong")
    button(page, "Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("not this gateway's admin key")

    page.get_by_label("Admin key").fill(gateway.admin_key)
    button(page, "Sign in").click()
    expect(page.get_by_role("heading", name="Users")).to_be_visible()
    page.reload()
    expect(page.get_by_role("heading", name="Users")).to_be_visible()
    assert page.evaluate("[sessionStorage.length, localStorage.length, document.cookie]") == [1, 0, ""]

    button(page, "Sign out").click()
    expect(page.get_by_label("Admin key")).to_be_focused()
    assert page.evaluate("sessionStorage.length") == 0


def test_an_empty_gateway_says_what_to_do_and_then_lists_its_first_user(console, start_gateway):
    console.gateway = gateway = start_gateway()
    page = console.open("overview")
    for name, title in [("Overview", "No requests in"), ("All requests", "No requests yet"), ("Users", "No users yet")]:
        link(page, name).click()
        expect(page.locator(".empty")).to_contain_text(title)
        expect(page.locator(".empty")).to_contain_text(f"curl {gateway.url}/v1/chat/completions")

    gateway.user("Zoë & co/#1?").load([memory("I keep bees.")])
    link(page, "Users").click()
    link(page, "Zoë & co/#1?").click()
    expect(listed(page)).to_have_text(["I keep bees."])


def test_memories_are_paged_searched_edited_deleted_and_restored(console, user):
    user.load([memory(f"Locker {number} is mine.") for number in range(55)] + [memory("I keep bees.")])
    page = console.open("memories", user)
    expect(listed(page)).to_have_count(50)
    button(page, "Show more").click()
    expect(listed(page)).to_have_count(56)
    page.get_by_label("Search memories").fill("bees")
    expect(listed(page)).to_have_text(["I keep bees."])

    button(page, "Edit").click()
    page.get_by_label("Text").fill("I keep bees and hens.")
    page.get_by_label("Category").select_option("identity")
    button(page, "Save").click()
    expect(listed(page)).to_have_text(["I keep bees and hens."])
    assert [one["category"] for one in user.memories(q="hens")] == ["identity"]

    button(page, "Delete").click()
    expect(button(page, "Restore")).to_be_focused()
    assert user.memories(q="hens") == []
    page.get_by_label("Status").select_option("deleted")
    expect(page).to_have_url(re.compile("status=deleted"))
    page.reload()
    button(page, "Restore").click()
    expect(button(page, "Delete")).to_be_visible()
    assert texts(user.memories(q="hens")) == ["I keep bees and hens."]


def test_a_memory_leads_to_what_it_replaced_and_to_its_source(console, user):
    user.say("I live in Porto.", chat="2025/spring")
    user.gateway.settle()
    user.say("I live in Lisbon now.", chat="later")
    [current] = user.memories()
    page = console.open("memories", user)
    link(page, current["text"]).click()
    card(page, "History").get_by_role("link", name="Porto").click()
    expect(card(page, "Source")).to_contain_text("I live in Porto.")
    link(page, "Open conversation").click()
    expect(page.locator(".messages li:focus")).to_contain_text("I live in Porto.")


def test_instructions_are_added_and_paused_and_an_order_is_withdrawn(console, user):
    user.say('In 5 turns, say "Bingo".')
    user.gateway.settle()
    page = console.open("instructions", user)
    button(page, "Add instruction").click()
    page.get_by_label("Text").fill("Cite your sources.")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(button(page, "Pause")).to_be_visible()
    assert "Cite your sources." in user.ask("Hello").added
    button(page, "Pause").click()
    expect(button(page, "Resume")).to_be_visible()
    assert "Cite your sources." not in user.ask("Hello").added

    button(page, "Withdraw: ").click()
    page.get_by_role("dialog").get_by_role("button", name="Withdraw").click()
    expect(button(page, "Withdraw: ")).to_have_count(0)
    assert [one["status"] for one in user.admin("GET", "/orders", status="all").json["data"]] == ["cancelled"]


def test_a_user_is_exported_and_erased_only_when_confirmed(console, user):
    user.load([memory("I keep bees.")])
    page = console.open("data", user)
    with page.expect_download() as download:
        button(page, "Download export").click()
    assert [json.loads(line) for line in download.value.path().read_text().splitlines()] == user.export()

    button(page, "Erase this user").click()
    page.get_by_label("Type the user's id").fill("someone else")
    button(page, "Erase for good").click()
    expect(page.get_by_role("alert")).to_contain_text("not this user's id")
    assert texts(user.memories()) == ["I keep bees."]

    page.get_by_label("Type the user's id").fill(user.id)
    button(page, "Erase for good").click()
    expect(page.get_by_role("heading", name="Users")).to_be_visible()
    assert user.export() == []


def test_html_and_script_stay_text_on_every_page(console, gateway):
    user = gateway.user(f"<i>{gateway.user().id}</i>")
    user.load([memory(MARKUP, category="priority"), instruction(MARKUP)])
    request = user.say(MARKUP, reply=MARKUP).headers["X-Memory-Request-Id"]
    stored = next(one for one in user.memories() if one["category"] == "priority")
    pages = [
        ("memories", "Memories", {}),
        ("memory", "Memory", {"id": stored["id"]}),
        ("instructions", "Instructions", {}),
        ("requests", "Requests", {}),
        ("request", "Request", {"id": request}),
        ("playground", "Playground", {}),
        ("overview", "Usage", {}),
        ("conversation", re.compile("^(a$|<b>)"), {"id": "a"}),
    ]
    for name, title, query in pages:
        page = console.open(name, user, **query)
        expect(page.locator("#view h1")).to_have_text(title)
        expect(page.locator("#view")).to_contain_text(MARKUP)
        expect(page.locator("#view, nav").locator("b, img, script, i:not(:empty)")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_it_works_by_keyboard_alone(console, user):
    page, keys = console.page, console.page.keyboard
    page.goto(f"{user.gateway.url}/console")
    expect(page.get_by_label("Admin key")).to_be_focused()
    keys.insert_text(user.gateway.admin_key)
    keys.press("Enter")
    expect(page.get_by_role("heading", name="Overview")).to_be_focused()
    tab_to(page, link(page, "Users"))
    keys.press("Enter")
    tab_to(page, page.get_by_label("User id"))
    keys.insert_text(user.id)
    keys.press("Enter")
    expect(page.get_by_text("No memories yet")).to_be_visible()

    tab_to(page, button(page, "Add memory"))
    keys.press("Enter")
    keys.insert_text("I keep bees.")
    tab_to(page, page.get_by_role("button", name="Add", exact=True))
    keys.press("Enter")
    expect(listed(page)).to_have_text(["I keep bees."])

    tab_to(page, button(page, "Edit"))
    keys.press("Enter")
    expect(page.get_by_label("Text")).to_be_focused()
    keys.press("Escape")
    expect(button(page, "Edit")).to_be_focused()
    keys.press("Tab")
    keys.press("Enter")
    expect(button(page, "Restore")).to_be_focused()
    assert texts(user.memories(status="deleted")) == ["I keep bees."]

    tab_to(page, link(page, "Playground"))
    keys.press("Enter")
    tab_to(page, page.get_by_role("slider", name="recency"))
    keys.press("End")
    expect(card(page, "YAML")).to_contain_text("recency: 1")


def test_every_page_draws_with_nothing_from_another_origin(console, user):
    user.say("I live in Lisbon.")
    user.gateway.settle()
    page = console.open("data", user)
    for name in ("Memories", "Instructions", "Conversations", "Requests", "Playground", "Users", "Overview", "Usage"):
        page.get_by_role("navigation").get_by_role("link", name=name, exact=True).click()
        expect(page.locator("#view h1")).to_have_text(name)
    expect(page.get_by_role("img", name="by day")).to_have_count(4)
    card(page, "Requests").get_by_text("Show the figures").click()
    expect(card(page, "Requests").get_by_role("cell", name="1", exact=True)).to_be_visible()
    assert console.origins == {f"127.0.0.1:{user.gateway.port}"}


def test_with_keys_an_app_is_picked_and_shows_only_its_own_users(browser, start_gateway):
    gateway = start_gateway(auth={"keys": {"shop": "s" * 16, "clinic": "c" * 16}})
    gateway.user("buyer").say("I keep bees.", headers={"X-Gateway-Key": "s" * 16})
    gateway.user("patient").say("I keep goats.", headers={"X-Gateway-Key": "c" * 16})
    with browser.new_page() as page:
        Console(page, gateway).open("users")
        expect(page.get_by_role("link", name="buyer")).to_be_visible()
        page.get_by_label("App").select_option("clinic")
        expect(page.get_by_role("heading", name="Overview")).to_be_visible()
        page.get_by_role("link", name="Users", exact=True).click()
        page.get_by_role("link", name="patient").click()
        expect(page.get_by_text("I keep goats.")).to_be_visible()
