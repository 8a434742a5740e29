from playwright.sync_api import expect

from tests.admin.console.finding import MARKUP, button, card, link
from tests.support import eventually
from tests.transfer.exports import claude, claude_export, mem0, saved


def choose(page, files):
    chosen = [{"name": name, "mimeType": "application/octet-stream", "buffer": body} for name, body in files.items()]
    page.get_by_label("Files").set_input_files(chosen)
    button(page, "Import").click()


def figure(box, name):
    return box.locator(f"dt:text-is('{name}') + dd")


def test_an_import_shows_what_came_and_what_awaits_review(console, user):
    page = console.open("import", user)
    chats = saved([claude("a", "I keep bees.", "Good.", "From now on, answer in French.")])
    choose(page, {"conversations.json": chats, "memories-000.zip": claude_export()["memories-000.zip"]})

    expect(card(page, "Mining and indexing")).to_contain_text("Done. What was imported can be recalled.")
    expect(figure(card(page, "conversations.json"), "Messages")).to_have_text("3")
    expect(figure(card(page, "memories-000.zip"), "Memories")).to_have_text("3")
    link(page, "Review 1 instruction").click()
    expect(page.get_by_text("From now on, answer in French.")).to_be_visible()

    choose(console.open("import", user), {"conversations.json": chats})
    expect(card(page, "conversations.json")).to_contain_text("Nothing new")
    expect(figure(card(page, "conversations.json"), "Already there")).to_have_text("4")


def test_progress_is_shown_until_no_work_is_left(console, user):
    page, held = console.open("import", user), []
    expect(button(page, "Import")).to_be_visible()
    page.route("**/import?*", lambda route: held.append(route))
    page.route("**/status?*", lambda route: route.fulfill(json={"pending_jobs": 7, "failed_jobs": 0}))
    choose(page, {"mem0.json": saved([mem0("Has a dog")])})
    expect(page.get_by_role("progressbar", name="Uploading")).to_be_visible()
    expect(button(page, "Import")).to_be_disabled()
    # Playwright calls the handler only while it is being called itself.
    eventually(lambda: page.evaluate("1") and held)
    held[0].continue_()
    expect(page.get_by_role("progressbar", name="7 jobs to go")).to_be_visible()
    page.unroute("**/status?*")
    expect(card(page, "Mining and indexing")).to_contain_text("Done.")
    expect(page.get_by_role("progressbar")).to_have_count(0)


def test_a_refused_file_says_why_and_the_others_are_imported(console, user):
    page = console.open("import", user)
    choose(page, {MARKUP: saved([claude("empty")]), "mem0.json": saved([mem0("Has a dog")])})
    expect(card(page, MARKUP).get_by_role("alert")).to_contain_text("Looked for")
    expect(card(page, "Mining and indexing")).to_contain_text("Done.")
    assert [found["text"] for found in user.memories()] == ["Has a dog"]


def test_a_user_who_does_not_exist_yet_is_asked_for(console, user):
    page = console.open("import")
    page.get_by_label("User id").fill(user.id)
    choose(page, {"mem0.json": saved([mem0("Has a dog")])})
    link(page, "See the memories").click()
    expect(page.get_by_text("Has a dog")).to_be_visible()


def test_each_user_of_a_file_gets_their_own(console, gateway):
    ana, bo, page = gateway.user(), gateway.user(), console.open("import")
    page.get_by_label("several users").check()
    choose(page, {"mem0.json": saved([mem0("Has a cat", ana.id), mem0("Has a dog", bo.id)])})
    expect(link(card(page, "mem0.json"), bo.id)).to_be_visible()
    assert [[found["text"] for found in one.memories()] for one in (ana, bo)] == [["Has a cat"], ["Has a dog"]]
