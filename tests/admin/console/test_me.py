"""A user's own page, in a browser."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.admin.console.finding import MARKUP, button, card, tab_to, texts
from tests.support import eventually, instruction, memory


@pytest.fixture
def open_page(console, user):
    def open_page(seconds=900):
        user.gateway.settle()
        console.page.goto(user.admin("POST", "/links", {"seconds": seconds}).json["url"])
        expect(card(console.page, "Pause")).to_be_visible()
        return console.page

    return open_page


def test_a_person_sees_where_a_memory_came_from_and_corrects_and_deletes_it(open_page, user):
    user.say("My dog is called Biscuit. Any toy ideas?")
    page = open_page()
    assert "#" not in page.url
    remembered = card(page, "What is remembered")
    button(remembered, "Where from?").click()
    expect(remembered).to_contain_text("Any toy ideas?")

    button(remembered, "Correct").click()
    page.get_by_label("What is right?").fill("My dog is called Pretzel.")
    button(page, "Save").click()
    expect(remembered).to_contain_text("Your own words")
    added = user.ask("What is my dog called?").added
    assert "Pretzel" in added and "Biscuit" not in added

    button(remembered, "Delete").click()
    expect(button(remembered, "Restore")).to_be_visible()
    assert "Pretzel" not in user.ask("What is my dog called?").added
    page.reload()
    page.get_by_label("Also old and deleted").check()
    button(remembered, "Erase for good").click()
    button(page.get_by_role("dialog"), "Erase for good").click()
    expect(remembered).to_contain_text("Nothing is remembered")
    assert "Pretzel" not in str(user.export())


def test_instructions_orders_and_conversations_are_there_but_not_the_operators(open_page, user):
    user.load(
        [instruction("Never offer a refund."), instruction("Be terse.", author="miner", enabled=False, offered=True)]
    )
    user.say("From now on, answer in French.")
    user.say('In 5 turns, say "Bingo".')
    user.say("Which glue suits an ocarina?", "b", reply="Tessibond epoxy.")
    page = open_page()
    expect(page.locator("main")).not_to_contain_text("refund")
    standing = card(page, "What you asked it always to do")
    button(standing, "Where from?").click()
    expect(standing.locator(".told")).to_contain_text("From now on, answer in French.")
    button(page, "Switch on: Be terse.").click()
    button(standing, "Delete: From now on").click()
    button(page, "Withdraw: In 5 turns").click()
    button(page.get_by_role("dialog"), "Withdraw").click()
    expect(page.locator("main")).to_contain_text("Nothing is waiting")
    button(page, "Read: Which glue").click()
    expect(page.locator("main")).to_contain_text("Tessibond")
    button(page, "Delete: Which glue").click()
    expect(button(page, "Restore: Which glue")).to_be_visible()
    added = user.ask("Which glue was it for the ocarina?").added
    assert "Be terse." in added and "French" not in added and "Tessibond" not in added


def test_by_keyboard_on_a_phone_a_person_pauses_downloads_and_erases(open_page, console, user):
    user.load([memory(MARKUP + " https://example.org/" + "x" * 200)])
    console.page.set_viewport_size({"width": 320, "height": 640})
    page = open_page()
    expect(page.locator("main")).to_contain_text(MARKUP)
    assert page.evaluate("[document.documentElement.scrollWidth, window.ran]") == [320, None]

    def press(target, key="Enter"):
        tab_to(page, target)
        page.keyboard.press(key)

    press(button(page, "Pause memory"))
    expect(button(page, "Resume memory")).to_be_focused()
    assert user.say("I play the tuba.").memory_status == "off"
    with page.expect_download() as download:
        press(button(page, "Download everything"))
    saved = [json.loads(line) for line in Path(download.value.path()).read_text().splitlines()]
    assert texts(saved) == texts(user.memories())

    press(button(page, "Erase everything"))
    press(page.get_by_label("I want everything erased"), "Space")
    press(button(page.get_by_role("dialog"), "Erase for good"))
    expect(page.get_by_role("heading", name="Everything is erased")).to_be_focused()
    assert not user.export()


def test_a_link_that_has_expired_or_is_cut_short_says_so_and_shows_nothing(open_page, user):
    user.load([memory("I keep bees.")])
    page = open_page()
    link = user.admin("POST", "/links", {"seconds": 1}).json
    eventually(
        lambda: user.gateway.request("GET", "/me/v1", None, {"Authorization": f"Bearer {link['token']}"}).status == 401
    )
    for url in (link["url"], user.admin("POST", "/links").json["url"][:-1]):
        page.goto(url)
        expect(page.locator("main")).to_contain_text("This link does not work")
        expect(page.locator("main")).not_to_contain_text("bees")


def test_what_was_replaced_cannot_come_back_and_an_erased_chat_takes_its_memories(open_page, user):
    user.say("I live in Tartu.", "a")
    user.say("I moved to Porto.", "b")
    user.load([memory("The tests run on Fridays.", project="/srv/constructor")])
    page = open_page()
    remembered = card(page, "What is remembered")
    expect(remembered).to_contain_text("constructor")
    page.get_by_label("Also old and deleted").check()
    expect(remembered.locator("li", has_text="Tartu").get_by_role("button")).to_have_text(
        ["Erase for good", "Where from?"]
    )
    chats = card(page, "Your conversations")
    button(chats, "Delete: I moved").click()
    button(chats, "Erase for good").click()
    expect(page.get_by_role("dialog")).to_contain_text("What was learned from it alone goes too")
    button(page.get_by_role("dialog"), "Erase for good").click()
    expect(page.locator("main")).not_to_contain_text("Porto")
