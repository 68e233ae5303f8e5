"""The assistant in the editor, in Chromium."""

from playwright.sync_api import expect

from support.assisting import HOLD, calling, doubling, submitting
from support.browser import press, serious_violations


def instruct(visit, name, instruction):
    page = visit("/workflows")
    page.get_by_label("New workflow's name").fill(name)
    press(page, "Create")
    page.get_by_text("Assistant", exact=True).click()
    page.get_by_label("Instruction").fill(instruction)
    page.keyboard.press("Control+Enter")
    return page


def test_an_exchange_outlives_a_reload_and_can_be_stopped_and_continued(visit, shared_server):
    shared_server.model.says("Triple", calling("search_catalog", query="data"), HOLD, "Here I am again.")
    page = instruct(visit, "tripler", "Triple a number")
    expect(page.locator("#session")).to_contain_text("Searched the catalog for “data”")

    page.reload()
    page.get_by_text("Assistant", exact=True).click()
    expect(page.locator("#session")).to_contain_text("Working…")
    press(page, "Stop")
    expect(page.locator("#session")).to_contain_text("It was stopped")
    page.get_by_label("Instruction").fill("Go on")
    press(page, "Send")

    expect(page.locator("#session")).to_contain_text("Here I am again.")
    [(key, session_id)] = page.evaluate("Object.entries(localStorage)")
    assert key == "casework.assist.tripler.owner"
    assert len(shared_server.get(f"/workflows/assist/{session_id}")["exchanges"]) == 2


def test_a_proposal_changes_nothing_until_it_is_put_in_the_editor_and_published(visit, shared_server):
    spec = doubling(name="doubler", more="# </pre> <b>\n")
    summary = "It **doubles**. <img src=x onerror=alert(1)> ![a](https://shop.example/pixel)"
    shared_server.model.says("Double", submitting(spec, summary))

    page = instruct(visit, "doubler", "Double a number")

    expect(page.locator("#proposal")).to_contain_text("1 of 1 test passed")
    expect(page.locator("#proposal .diff")).to_contain_text("inputs.n * 2")
    expect(page.locator("#session .prose strong")).to_have_text("doubles")
    assert page.locator("#session img").count() == 0
    assert "existing test" not in page.inner_text("#proposal")
    assert serious_violations(page) == []
    assert "a taxi" in shared_server.get("/workflows/named/doubler/draft")["source"]

    press(page, "Put in the editor")
    press(page, "Publish")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Version 1")
    assert shared_server.get("/workflows/named/doubler/versions/1")["source"] == spec
    assert shared_server.at_rest(shared_server.launch("doubler", {"n": 21}))["result"] == 42
