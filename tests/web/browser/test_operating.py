"""An admin hears of a failure, finds a case and erases its person."""

from playwright.sync_api import expect

from support.browser import press


def test_from_an_alert_to_a_search_to_an_erasure(visit, server):
    page = visit("/", server.add("assorted").start())
    server.launch("fragile", {"paths": ["/<b>ada@shop.example"]})
    expect(page.locator("#attention")).to_contain_text("A job of fragile has failed")
    press(page, "Dismiss")
    expect(page.locator("#attention")).to_have_count(0)

    page.get_by_label("Find a case").fill("ada shop")
    page.keyboard.press("Enter")
    expect(page.locator("#cases")).to_contain_text("<b>ada@shop.example")

    page.goto(f"{server.url}/erasure")
    page.get_by_label("Identifying text").fill("Ada@shop.example")
    press(page, "Find")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export as ZIP").click()
    assert download.value.suggested_filename == "personal-data.zip"
    page.on("dialog", lambda it: it.accept())
    press(page, "Erase")
    expect(page.locator("#found h2")).to_have_text("This was erased")

    page.goto(f"{server.url}/search?search=ada")
    expect(page.get_by_text("No case matches.")).to_be_visible()
