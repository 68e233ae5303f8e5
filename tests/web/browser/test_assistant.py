"""The assistant in the editor, in Chromium."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support.assisting import HOLD, calling, doubling, submitting
from support.browser import press


def test_from_an_instruction_to_a_published_workflow(visit, shared_server):
    model, spec = shared_server.model, doubling(name="doubler", more="# </pre> <b>\n")
    summary = "It **doubles**. <img src=x onerror=alert(1)> ![a](https://shop.example/pixel)"
    model.says("Double", calling("search_catalog", query="data"), HOLD, submitting(spec, summary))
    page = visit("/workflows")
    page.get_by_label("New workflow's name").fill("doubler")
    press(page, "Create")
    page.get_by_text("Assistant", exact=True).click()

    page.get_by_label("Instruction").fill("Double a number")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#session")).to_contain_text("Searched the catalog for “data”")
    page.reload()
    page.get_by_text("Assistant", exact=True).click()
    expect(page.locator("#session")).to_contain_text("Working…")
    press(page, "Stop")
    expect(page.locator("#session")).to_contain_text("It was stopped")
    page.get_by_label("Instruction").fill("Go on")
    press(page, "Send")

    expect(page.locator("#proposal")).to_contain_text("1 of 1 test passed")
    expect(page.locator("#proposal .diff")).to_contain_text("inputs.n * 2")
    expect(page.locator("#session .prose strong")).to_have_text("doubles")
    assert (page.locator("#session img").count(), "existing test" in page.inner_text("#proposal")) == (
        0,
        False,
    )
    assert [
        it["id"] for it in Axe().run(page).response["violations"] if it["impact"] in ("serious", "critical")
    ] == []
    [(key, session_id)] = page.evaluate("Object.entries(localStorage)")
    assert (key, len(shared_server.get(f"/workflows/assist/{session_id}")["exchanges"])) == (
        "casework.assist.doubler.owner",
        2,
    )
    assert "a taxi" in shared_server.get("/workflows/named/doubler/draft")["source"]

    press(page, "Put in the editor")
    press(page, "Publish")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Version 1")
    assert shared_server.get("/workflows/named/doubler/versions/1")["source"] == spec
    assert shared_server.at_rest(shared_server.launch("doubler", {"n": 21}))["result"] == 42
