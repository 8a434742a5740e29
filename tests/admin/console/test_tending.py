"""Looking after users, memories, instructions and conversations in the console."""

import re

import pytest
from playwright.sync_api import expect

from tests.admin.console.conftest import Console
from tests.admin.console.finding import button, card, link, listed, tab_to, texts
from tests.support import instruction, memory, message, tool_call

PHONE = {"width": 390, "height": 800}


def confirm(page, verb):
    page.get_by_role("dialog").get_by_role("button", name=verb).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def bubble(page, text):
    return page.locator(".messages > li:not(.fork)").filter(has_text=text)


def test_a_mistyped_user_is_no_such_user_and_leads_to_the_right_one(console, gateway, user):
    user.load([memory("I keep bees.")])
    gateway.user().load([memory("I keep hens.")])
    page = console.open("data", gateway.user(f"{user.id} "))
    expect(page.locator(".empty")).to_contain_text("No such user")
    expect(page.locator("#view button")).to_have_count(0)

    link(page, "Look for a similar id").click()
    expect(listed(page)).to_have_text([user.id])
    page.get_by_label("Search by user id").fill(f"{user.id}x")
    expect(page.locator(".empty")).to_contain_text("No such user")
    page.get_by_label("Search by user id").fill(user.id[5:].upper())
    page.keyboard.press("Enter")
    expect(listed(page)).to_have_text(["I keep bees."])


def test_a_link_to_the_users_page_is_made_and_their_pause_is_shown(console, gateway, user):
    user.load([memory("I keep bees.")])
    page = console.open("data", user)
    expect(page.get_by_text("Memory is on")).to_be_visible()
    button(page, "Make a link").click()
    token = card(page, "Link").inner_text().partition("/me#")[2]

    gateway.request("PATCH", "/me/v1", {"paused": True}, {"Authorization": f"Bearer {token}"})

    page.reload()
    expect(page.get_by_text("Memory paused by the user")).to_be_visible()


def test_the_app_is_named_wherever_it_matters_and_its_instructions_have_a_page(browser, start_gateway):
    gateway = start_gateway(auth={"keys": {"shop": "s" * 16, "clinic": "c" * 16}})
    ana = gateway.user("ana")
    for app in ("shop", "clinic"):
        ana.admin("POST", "/memories", {"text": f"I use the {app}."}, app=app)
    with browser.new_page() as page:
        console = Console(page, gateway)
        console.open("data", ana, app="clinc")
        expect(page.locator("#view")).to_contain_text("No app has that name")
        expect(page.get_by_label("App")).to_have_value("clinc")

        console.open("data", ana, app="clinic")
        with page.expect_download() as download:
            button(page, "Download export").click()
        assert download.value.suggested_filename == "memory-clinic-ana.jsonl"
        button(page, "Erase this user").click()
        expect(page.get_by_role("dialog")).to_contain_text("ana of the app clinic goes for good, with 1 current memory")
        page.keyboard.press("Escape")

        link(page, "App instructions").click()
        button(page, "Add instruction").click()
        page.get_by_label("Text").fill("Give no diagnosis.")
        confirm(page, "Add")
        expect(listed(page)).to_contain_text(["Give no diagnosis."])
    assert ["diagnosis" in ana.ask("Hi", {"X-Gateway-Key": key * 16}).added for key in "cs"] == [True, False]


def test_a_double_click_or_a_held_key_deletes_once(console, user):
    user.load([memory("I keep bees.")])
    page = console.open("memories", user)
    button(page, "Delete").click()
    # The second half of a double click, on the button that has taken the first one's place.
    button(page, "Restore").hover()
    changes = []
    page.on("request", lambda request: changes.append(request.post_data_json) if request.method == "PATCH" else None)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert (texts(user.memories(status="deleted")), changes) == (["I keep bees."], [])

    page.keyboard.down("Enter")
    expect(button(page, "Delete")).to_be_focused()
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.get_by_label("Status").select_option("deleted")
    expect(page.get_by_text("No memory matches")).to_be_visible()
    assert changes == [{"status": "active"}]


def test_an_edit_is_undone_and_any_earlier_wording_brought_back(console, user):
    user.load([memory("I keep bees.", wordings=["I keep wasps."], author="agent")])
    page = console.open("memories", user)
    expect(page.get_by_role("cell", name="An agent")).to_be_visible()
    button(page, "Edit: I keep").first.click()
    page.get_by_label("Text").fill("asdf")
    confirm(page, "Save")
    expect(listed(page)).to_have_text(["asdf"])

    button(page, "Undo").click()
    link(page, "I keep bees.").click()
    expect(listed(card(page, "Earlier wordings"))).to_have_text(["asdf", "I keep wasps."])
    button(page, "Go back to this: I keep wasps.").click()
    expect(page.locator(".lead")).to_have_text("I keep wasps.")

    button(page, "Erase").click()
    confirm(page, "Erase for good")
    expect(page.get_by_text("No memories yet")).to_be_visible()


def test_restoring_a_superseded_memory_warns_and_the_newer_steps_back(console, user):
    user.load([memory("I live in Porto.", status="superseded", superseded_by="new"), memory("In Leeds.", id="new")])
    page = console.open("memories", user, status="all")
    button(page, "Restore").click()
    expect(page.get_by_role("dialog")).to_contain_text("will step back")
    confirm(page, "Restore")
    expect(page.locator("tbody tr")).to_contain_text([re.compile("Leeds.*superseded"), re.compile("Porto.*active")])


def test_people_projects_and_sensitive_facts_lead_to_their_memories(console, user):
    user.say("My sister Inês lives in Porto.")
    user.load([memory("We use pnpm.", project="/src/shop", scope="work"), memory("I have asthma.", sensitive="health")])
    page = console.open("people", user)
    expect(listed(page).filter(has_text=re.compile("^Inês"))).to_contain_text("My sister Inês lives in Porto.")

    link(page, "Projects").click()
    link(page, "shop").click()
    expect(listed(page)).to_have_text(["We use pnpm.Only in scope work, project shop"])
    page.get_by_label("Project").select_option("")
    page.get_by_label("Sensitive only").check()
    expect(listed(page)).to_have_text(["I have asthma.sensitive: health"])
    page.reload()
    expect(page.get_by_label("Sensitive only")).to_be_checked()


def test_what_was_forgotten_and_what_the_model_changed_are_undone(console, user):
    user.say("My locker is number 214.")
    user.gateway.settle()
    user.say("Forget my locker number.")
    edit = {"type": "edit", "id": "e", "message": "m", "quote": "my Gaggia", "action": "reworded", "item": "gaggia"}
    mined = memory("I have a Gaggia.", id="gaggia", source="extracted_from_chat")
    user.load([mined, edit | {"earlier": {"text": "Descale my Gaggia."}}])
    page = console.open("changes", user)

    for name, words in (("Forgotten or removed", "Forget my locker"), ("Changed by the mining model", "Descale")):
        expect(card(page, name)).to_contain_text(words)
        button(card(page, name), "Undo").click()
        expect(card(page, name)).to_contain_text("undone")

    assert texts(user.memories()) == ["My locker is number 214.", "Descale my Gaggia."]


def test_offered_instructions_are_reviewed_apart_and_each_item_leads_to_its_source(console, user):
    user.say('In 5 turns, say "Bingo".')
    offers = [instruction(text, offered=True, enabled=False, messages=["m"]) for text in ("Be brief.", "Use rhyme.")]
    user.load([message("Be brief. Use rhyme.", id="m", mined=True), *offers])
    page = console.open("instructions", user)
    expect(card(page, "Orders")).to_contain_text("Only in one conversation")
    expect(listed(card(page, "To review"))).to_have_count(2)

    button(page, "Accept: Be brief.").click()
    expect(listed(card(page, "To review"))).to_have_count(1)
    button(page, "Dismiss").click()
    expect(card(page, "To review")).to_have_count(0)
    assert user.ask("Hello").section("STANDING INSTRUCTIONS") == "1. Be brief."

    link(card(page, "Orders"), "Where it was said").click()
    expect(page.locator(".messages li:focus")).to_contain_text("Bingo")


def test_a_conversation_shows_its_branches_apart_and_names_its_tools(console, user):
    user.say("Hi")
    user.say("Name a colour.", reply="Ochre.")
    user.say("Name a colour.", reply="Teal.", again=True)
    user.say("Will it rain?", reply="Yes.", tool=(tool_call("get_weather", city="Porto"), "Showers"))
    user.gateway.settle()
    page = console.open("conversation", user, id="a")
    expect(page.locator(".card > div > .messages > li:not(.fork)")).to_contain_text(
        ["Name a colour.", "Teal.", "Will it rain?", re.compile("get_weather.*Porto"), "Showers", "Yes."]
    )
    expect(bubble(page, "Ochre.")).to_be_hidden()
    tab_to(page, page.get_by_text("1 other version"))
    page.keyboard.press("Enter")
    expect(bubble(page, "Ochre.")).to_be_visible()


def test_a_message_and_a_conversation_are_deleted_restored_and_erased(console, user):
    for text in ("My therapist is Dr Quince.", "Name a colour."):
        user.say(text)
    user.gateway.settle()
    page = console.open("conversation", user, id="a")
    button(page, "Delete: My therapist").click()
    expect(bubble(page, "hidden from recall")).to_have_count(2)
    button(page, "Restore").click()
    expect(bubble(page, "hidden from recall")).to_have_count(0)
    button(page, "Erase: My therapist").click()
    confirm(page, "Erase for good")
    expect(page.locator("#view")).not_to_contain_text("Quince")

    button(page, "Delete: this conversation").click()
    expect(bubble(page, "hidden from recall")).to_have_count(2)
    link(page, "Conversations").click()
    page.get_by_label("Status").select_option("deleted")
    button(page, "Restore").click()
    link(page, "a").click()
    button(page, "Erase: this conversation").click()
    confirm(page, "Erase for good")
    expect(page.get_by_text("No conversations yet")).to_be_visible()
    assert user.stored() == []


def test_a_conversation_opens_whatever_its_id(console, user):
    ids = ["..", "a/messages", "50% off? #1 & more+", "two\nlines", "日本語/", " "]
    user.load([message(f"Number {number}", conversation=id, mined=True) for number, id in enumerate(ids)])
    page = console.open("conversations", user)
    for number in range(len(ids)):
        listed(page).get_by_role("link").nth(len(ids) - 1 - number).click()
        expect(page.locator(".messages .said")).to_have_text([f"Number {number}"])
        page.go_back()


@pytest.mark.parametrize("width", [390, 1200])
def test_no_page_scrolls_sideways(console, gateway, width):
    long = "Llanfair" * 12
    user = gateway.user(gateway.user().id + long)
    user.say(f'My sister Inês lives in {long}. In 5 turns, say "Bingo".', long, tool=(tool_call(long, at=long), long))
    user.load([memory(long, id="m", project=long, wordings=[f"{long}!"]), instruction(long, scope=long)])
    console.page.set_viewport_size(PHONE | {"width": width})
    ids = {"memory": "m", "conversation": long}
    for name in ("users", "memories", "instructions", "conversations", "people", "projects", "changes", "data", *ids):
        page = console.open(name, user, id=ids.get(name, ""))
        expect(page.locator("#view:not([aria-busy]) h1")).to_be_focused()
        wider = "all => all.filter(one => one.scrollWidth > one.clientWidth).length"
        assert (name, page.locator("html, .scroll").evaluate_all(wider)) == (name, 0)


def test_on_a_phone_the_menu_is_folded_and_opens_by_keyboard(console, user):
    console.page.set_viewport_size(PHONE)
    page = console.open("memories", user)
    expect(page.get_by_role("heading", name="Memories")).to_be_in_viewport()
    expect(page.get_by_role("navigation")).to_be_hidden()
    tab_to(page, button(page, "Menu"))
    page.keyboard.press("Enter")
    tab_to(page, link(page, "Projects"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Projects")).to_be_focused()
    expect(page.get_by_role("navigation")).to_be_hidden()
