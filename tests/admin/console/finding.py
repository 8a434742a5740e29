"""Finding things on a page as a person would."""

from playwright.sync_api import expect

MARKUP = '<b>Tea</b> <img src="x" onerror="window.ran = 1"><script>window.ran = 1</script>'


def button(page, name):
    return page.get_by_role("button", name=name)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def card(page, name):
    return page.get_by_role("region", name=name, exact=True).first


def listed(page):
    return page.locator("tbody td:first-child")


def texts(records):
    return [record["text"] for record in records]


def tab_to(page, target):
    expect(target).to_be_visible()
    focused = target.and_(page.locator(":focus"))
    for _ in range(30):
        if focused.count():
            break
        page.keyboard.press("Tab")
    expect(target).to_be_focused()
