"""Pages say what is so, in the words that operators know."""

import base64
import re

import openpyxl
from playwright.sync_api import expect

from support.browser import MIRROR, press
from support.waiting import eventually


def test_a_paused_job_has_its_own_filter_and_its_cases_are_not_active(visit, scene):
    server, job_id = scene.server, scene.job
    server.post(f"/jobs/{job_id}/pause")
    server.post(f"/steps/{scene.step}/answer", {"approved": True})
    server.at_rest(server.launch("greeter", {"names": ["A"]}, mission_id=scene.mission))

    page = visit(f"/missions/{scene.mission}")
    for chip in ("Awaiting", "Paused"):
        page.get_by_role("link", name=f"{chip} 1").click()
        expect(page.locator("tbody .pill")).to_have_text([chip])

    expect(visit(f"/jobs/{job_id}").locator("tbody .pill")).to_have_text(["Paused"])


def test_search_finds_the_error_that_the_list_shows_and_the_export_follows_it(visit, scene, tmp_path):
    launch = {"paths": [str(tmp_path), "/missing"]}
    job_id = scene.server.at_rest(scene.server.launch("staged", launch, mission_id=scene.mission))["id"]
    page = visit(f"/jobs/{job_id}?search=customer_id")
    expect(page.locator("tbody tr")).to_have_count(1)

    page.get_by_text("More", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as Excel").click()

    headings, [row] = (
        (rows := list(openpyxl.load_workbook(download.value.path().open("rb")).active))[0],
        rows[1:],
    )
    assert row[[it.value for it in headings].index("started_at")].is_date
    expect(visit(f"/jobs/{job_id}/analytics").locator("#failures")).to_contain_text("KeyError: 'customer_id'")


def test_charts_are_in_the_readers_time_and_count_in_whole_numbers(visit, scene):
    chart = visit(f"/jobs/{scene.failed}/analytics").locator(".panel img").first

    def texts():
        return re.findall(
            r">([^<]+)</text>", base64.b64decode(chart.get_attribute("src").partition(",")[2]).decode()
        )

    eventually(lambda: "Europe/Paris" in texts())
    assert ("1" in texts(), [it for it in texts() if "." in it]) == (True, [])


def test_a_schedule_shows_its_input(visit, scene):
    expect(visit(f"/schedules/{scene.schedule}").locator("#input")).to_contain_text("First letter")


def test_the_audit_log_names_people_shows_old_values_and_is_searched_by_words(visit, scene):
    scene.server.patch(f"/people/{scene.person}", {"role": "operator", "mission_ids": [scene.mission]})
    page = visit("/audit")
    page.get_by_label("What").fill("edit")
    page.get_by_label("About").fill(scene.fresh)
    press(page, "Show")

    for words in (f"{scene.fresh}@casework.example", "Role: viewer → operator", "None → Mission"):
        expect(page.locator("tbody tr")).to_contain_text(words)
    assert page.locator(".scroll").evaluate("it => it.scrollWidth <= it.clientWidth")


def test_messages_use_the_forms_own_words(visit, stranger, scene):
    stranger.goto(f"{scene.server.url}/api/outputs/{scene.output}")
    expect(stranger.locator("h1")).to_have_text("Sign in")

    page = visit(f"/budgets/missions/{scene.mission}")
    page.get_by_label("Limit").fill("2000000000")
    press(page, "Save")
    expect(page.get_by_label("Limit").locator("..").get_by_role("alert")).to_have_text(
        "Limit must be at most 1,000,000,000"
    )

    page = visit(f"/workflows/{scene.own_workflow}")
    page.evaluate(f"{MIRROR}.setValue({MIRROR}.getValue().replace('name: ', 'name: other'))")
    expect(page.locator("#faults")).to_contain_text("Change that back")


def test_only_those_who_can_raise_a_budget_get_its_form_and_its_figures(visit, sign_in, scene):
    server, scope = scene.server, "/api/budgets/agents/office"
    server.http.put(scope, json={"limit": 0}).raise_for_status()
    try:
        path, operator = f"/inbox?job_id={scene.job}", server.person("operator", scene.mission)
        theirs = sign_in(operator, path)

        expect(theirs.locator("article")).to_contain_text("Only an admin can raise it")
        expect(theirs.get_by_label("New limit")).to_have_count(0)
        for address in (f"/api{path}", f"/api/cases/{scene.case}", f"/api/jobs/{scene.job}/state"):
            assert "budget of" not in operator.get(address).text
        expect(visit(path).locator("article")).to_contain_text("The agent office's budget of $0.00")
    finally:
        server.http.delete(scope)
