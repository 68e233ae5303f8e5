"""The workflow editor, in Chromium."""

import secrets

import pytest
from playwright.sync_api import expect

from support.browser import MIRROR, press
from support.server import TOKEN
from support.workflows import named


def retype(page, old, new):
    """Select the first `old`, and type over it."""
    select = f"""old => {{
        const mirror = {MIRROR}, at = mirror.getValue().indexOf(old);
        mirror.focus();
        mirror.setSelection(mirror.posFromIndex(at), mirror.posFromIndex(at + old.length));
    }}"""
    page.evaluate(select, old)
    page.keyboard.insert_text(new)


@pytest.fixture
def name():
    return f"w-{secrets.token_hex(4)}"


@pytest.fixture
def page(visit, name):
    page = visit("/workflows")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("New workflow's name").fill(name)
    press(page, "Create")
    return page


def publish(page, version):
    press(page, "Publish")
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"Version {version}")


def test_a_fault_is_marked_as_it_is_typed_and_blocks_publishing(page):
    retype(page, "human.ask", "human.aks")

    expect(page.locator("#faults")).to_contain_text("Did you mean 'human.ask'?")
    expect(page.locator(".CodeMirror-lint-mark-error")).to_have_text("human.aks")
    press(page, "Publish")
    expect(page.get_by_role("alert")).to_contain_text("1 fault")


def test_the_report_of_a_drafts_tests_outlives_a_reload_and_goes_stale_with_an_edit(
    page, name, shared_server
):
    retype(page, "amount > 100 }", "amount > 10 }")
    expect(page.locator("#graph .clause").first).to_have_text("if inputs.amount > 10")
    press(page, "Run tests")
    expect(page.locator("#report")).to_contain_text("1 of 2 tests passed")
    press(page, "Save draft")
    expect(page.locator("#unsaved")).to_be_hidden()

    page.reload()

    page.get_by_text("Tests", exact=True).click()
    expect(page.locator("#report")).to_contain_text("'review' uses human.ask")
    [(key, run_id)] = page.evaluate("Object.entries(localStorage)")
    assert (name in key, shared_server.get(f"/workflows/tests/{run_id}")["status"]) == (True, "completed")
    assert shared_server.http.get(f"/api/agents/{name}").status_code == 404
    expect(page.locator("#stale")).to_be_hidden()
    retype(page, "amount > 10", "amount > 50")
    expect(page.locator("#stale")).to_be_visible()


def test_a_real_case_becomes_a_test_of_its_workflow(page, name, shared_server):
    publish(page, 1)
    job = shared_server.at_rest(shared_server.launch(name, {"purpose": "<b>a desk</b>", "amount": 170}))
    shared_server.approve_all(job["id"])
    page.goto(f"{shared_server.url}/cases/{job['id']}-0000001")

    press(page, "Make a test")

    expect(page.locator("#changes")).to_contain_text("purpose: <b>a desk</b>")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#report")).to_contain_text("3 of 3 tests passed")
    publish(page, 2)


def test_rolling_back_publishes_a_copy_of_an_earlier_version(page):
    publish(page, 1)
    retype(page, "a taxi", "a tram")
    publish(page, 2)
    page.get_by_role("link", name="Versions").click()
    page.get_by_role("link", name="Version 1").click()

    press(page, "Roll back to this")

    expect(page.get_by_role("row", name="Version 3")).to_contain_text("a copy of version 1")


def test_a_text_outlives_being_overtaken_and_a_lost_connection(page, name, shared_server):
    other = named("steps: [{id: a, uses: data.set}]\ntests: [{name: t, expect: {ran: [a]}}]", name)
    shared_server.post(f"/workflows/named/{name}/versions", {"spec": other, "base": None})
    page.context.set_offline(True)
    retype(page, "a taxi", "a tram")
    page.keyboard.press("Control+s")
    expect(page.locator("#offline")).to_be_visible()
    expect(page.locator("#unsaved")).to_be_visible()
    page.context.set_offline(False)

    press(page, "Publish")
    expect(page.get_by_role("alert")).to_contain_text("version 1 has been published")
    press(page, "Keep this text")
    expect(page.locator("#overtaken")).to_be_hidden()
    press(page, "Publish")

    expect(page.get_by_role("heading", level=1)).to_contain_text("Version 2")
    assert "a tram" in shared_server.get(f"/workflows/named/{name}/versions/2")["source"]


def test_it_works_without_script(browser, page, name, shared_server):
    with browser.new_context(java_script_enabled=False) as context:
        plain = context.new_page()
        plain.goto(f"{shared_server.url}/signin?token={TOKEN}&next=/workflows/{name}")
        text = plain.get_by_label("The workflow")
        text.fill(typed := "\n# </textarea>\n" + text.input_value())
        press(plain, "Run tests")
        expect(plain.get_by_role("link", name="Open the report")).to_be_visible()
        press(plain, "Save draft")

    assert shared_server.get(f"/workflows/named/{name}/draft")["source"] == typed


def test_keys_tools_and_arguments_are_completed(page):
    page.locator("[data-completes]").wait_for()
    text = "name: any\nsteps:\n  - id: call\n    "
    page.evaluate(f"text => {{ const it = {MIRROR}; it.setValue(text); it.focus(); it.setCursor(9); }}", text)

    for typed, then in (("us", ""), ("http", "\n    "), ("wit", "\n      "), ("conn", "")):
        page.keyboard.type(typed)
        expect(page.get_by_role("option")).to_have_count(1)
        page.keyboard.press("Enter")
        page.evaluate(f"text => {MIRROR}.replaceSelection(text)", then)

    assert (
        page.evaluate(f"{MIRROR}.getValue()") == f"{text}uses: http.request\n    with: \n      connection: "
    )
