"""The screens that a controller describes, used in a browser against the real `supervaizer` package."""

import pytest
from playwright.sync_api import expect

from support.browser import serious_violations
from support.controllers import running
from support.server import ROOT
from support.waiting import eventually


@pytest.fixture(scope="module")
def welcomer(supervaizer, shared_server, tmp_path_factory):
    script, folder = ROOT / "tests/support/welcomer.py", tmp_path_factory.mktemp("welcomer")
    with running(
        supervaizer, [script], folder, SUPERVAIZER_LOCAL_MODE="true", SUPERVAIZER_API_KEY="key"
    ) as url:
        new = {"url": url, "api_key": "key"}
        added = eventually(
            lambda: (it := shared_server.http.post("/api/controllers", json=new)).is_success and it
        )
        yield added.json()["id"]
        for job in shared_server.get("/jobs", agent="welcomer")["items"]:
            shared_server.http.post(f"/api/jobs/{job['id']}/stop")
        shared_server.http.delete(f"/api/controllers/{added.json()['id']}")


@pytest.fixture
def job(welcomer, shared_server):
    job_id = shared_server.launch("welcomer", {"count": 3}, mission_id=shared_server.mission())
    eventually(lambda: shared_server.inbox(job_id))
    return shared_server.get(f"/jobs/{job_id}")


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def check_looks(page):
    """The page has no serious finding, and fits a phone."""
    assert serious_violations(page) == []
    page.set_viewport_size({"width": 360, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.set_viewport_size({"width": 1280, "height": 800})


def test_a_setup_plan_gives_the_launch_form_its_estimate_its_help_and_its_test_run(
    welcomer, shared_server, visit
):
    mission = shared_server.mission()
    page = visit(f"/missions/{mission}/launch/welcomer")
    expect(page.locator("#preview")).to_contain_text("0.1 to 0.9 USD")
    page.get_by_label("Job title").fill("Week")

    press(page, "Suggest: Count")
    expect(page.locator("#preview")).to_contain_text("One for each day")
    press(page, "Test run")
    expect(page.locator("#preview")).to_contain_text("7 would go")
    check_looks(page)
    assert shared_server.get("/jobs", mission_id=mission)["items"] == []
    press(page, "Start job")

    expect(page.get_by_role("heading", level=1)).to_contain_text("Week")
    assert (
        shared_server.http.post("/api/jobs", json={"agent": "welcomer", "input": {"count": 10}}).status_code
        == 422
    )


def test_two_people_configure_a_job_and_neither_overwrites_the_other(job, shared_server, visit):
    page = visit(f"/jobs/{job['id']}")
    press(page, "Configure", "link")
    expect(page.locator("main")).to_contain_text("https://a.example/join")
    assert [
        page.get_by_text(it, exact=True).count() for it in ("Secret", "Change Locked", "Send", "Tidy")
    ] == [0, 0, 0, 1]
    check_looks(page)
    press(page, "Change Wording", "link")
    page.get_by_label("Greeting").fill("Bonjour")
    theirs = {"revision": '"0"', "v.greeting": "Hello", "v.signature": "Grace"}
    assert shared_server.http.post(page.url, data=theirs).is_redirect

    press(page, "Save")
    expect(page.locator("main")).to_contain_text("Signature is now: Grace")
    press(page, "Save")
    press(page, "Send", "link")
    expect(page.locator("main")).to_contain_text("Send now? It cannot be undone.")
    press(page, "Send")

    expect(page.get_by_role("link", name="Change Wording")).to_be_visible()
    assert shared_server.cases(job["id"])[-1]["result"][0]["message"] == "Bonjour from Grace"


def test_a_draft_is_configured_before_it_starts(welcomer, shared_server, visit):
    page = visit(f"/missions/{shared_server.mission()}/launch/welcomer")
    press(page, "Save draft")
    press(page, "Configure", "link")
    press(page, "Change Wording", "link")
    page.get_by_label("Greeting").fill("Bonjour")
    press(page, "Save")
    expect(page.get_by_role("link", name="Change Wording")).to_be_visible()
    job_id = page.url.split("/")[-2]
    assert shared_server.get(f"/jobs/{job_id}")["status"] == "pending"

    press(page, "Input", "link")
    press(page, "Start job")

    eventually(lambda: shared_server.inbox(job_id))
    assert "Bonjour" in shared_server.http.get(f"/jobs/{job_id}/configurator/form?command=wording.save").text


def test_a_conflict_that_only_the_controller_sees_keeps_what_was_typed(job, shared_server):
    sent = {"revision": '"0"', "v.greeting": "Raced"}

    answer = shared_server.http.post(f"/jobs/{job['id']}/configurator/form?command=wording.save", data=sent)

    assert (answer.status_code, "Load it again" in answer.text, 'value="Raced"' in answer.text) == (
        409,
        True,
        True,
    )


def test_a_configurators_action_passes_the_rules(job, shared_server):
    rule = {"name": "Hold", "when": "step.effect == 'guests.add'", "decision": "pause"}
    shared_server.http.put(
        f"/api/missions/{job['mission_id']}/rules", json={"rules": [rule]}
    ).raise_for_status()

    form = f"/jobs/{job['id']}/configurator/form?command=guests"
    answer = shared_server.http.post(f"{form}.create", data={"revision": '"0"', "v.name": "Hedy"})

    [held] = [it for it in shared_server.inbox(job["id"]) if it["kind"] == "rule"]
    assert answer.headers["location"] == f"/cases/{held['case_id']}"
    assert "Hedy" not in shared_server.http.get(f"{form}.delete").text
    shared_server.post(f"/steps/{held['step_id']}/answer", {"approved": True})
    eventually(lambda: "Hedy" in shared_server.http.get(f"{form}.delete").text)


def test_an_action_with_a_surface_of_its_own_is_still_a_button(job, shared_server):
    case_id = shared_server.post(f"/jobs/{job['id']}/actions/job.rename", {"name": "New"})["case_id"]

    assert eventually(lambda: shared_server.get(f"/cases/{case_id}")["result"])[0]["message"] == "New"


def test_a_dashboard_has_its_figures_and_its_filter(job, shared_server, visit):
    page = visit(f"/jobs/{job['id']}")
    press(page, "Job analytics", "link")
    expect(page.locator(".stats b")).to_have_text(["4", "3 / 4", "2"])
    check_looks(page)

    page.get_by_label("Status").select_option("Awaiting")
    press(page, "Apply")

    expect(page.locator(".stats b")).to_have_text(["1", "0 / 1", "1"])
    assert "Job analytics" not in shared_server.http.get(f"/missions/{job['mission_id']}").text
    path = f"/missions/{job['mission_id']}/agents/welcomer/dashboards/job.analytics"
    assert (
        shared_server.get(path, job_id=job["id"], **{"filter.status": "awaiting"})["blocks"][0]["value"] == 1
    )


def test_an_import_arrives_and_a_row_is_edited_in_its_mounted_view(job, shared_server, visit):
    people = f"/missions/{job['mission_id']}/resources/welcomer.people"
    done = shared_server.post(f"{people}/import", {"text": "name\nLinus\nAlan"})
    assert done["message"] == "It imported 2 rows."

    page = visit(f"{people}/row?key=1")
    expect(page.get_by_label("Motto")).to_have_value("Count on")
    page.get_by_label("Motto").fill("Loop")
    press(page, "Save")

    expect(page.locator("main")).to_contain_text("Linus")
    expect(visit(f"{people}/row?key=1").get_by_label("Motto")).to_have_value("Loop")


def test_an_answer_is_changed_after_its_job_has_ended(job, shared_server, visit):
    [question] = shared_server.inbox(job["id"])
    assert shared_server.http.get(f"/steps/{question['step_id']}/reopen").status_code == 409
    shared_server.post(f"/steps/{question['step_id']}/answer", {"approved": True})
    eventually(lambda: shared_server.get(f"/jobs/{job['id']}")["ended_at"])

    page = visit(f"/cases/{question['case_id']}")
    press(page, "Change the answer", "link")
    page.get_by_label("No", exact=True).check()
    press(page, "Send the new answer")

    expect(page.get_by_role("link", name="Change the answer")).to_be_visible()
    assert shared_server.get(f"/cases/{question['case_id']}")["metadata"] == {
        "approved": False,
        "step": "review",
    }


def test_an_admin_binds_the_workspace_to_a_record_or_to_a_new_one(welcomer, shared_server, visit):
    page = visit(f"/settings/controllers/{welcomer}")
    press(page, "Bind a record", "link")
    page.get_by_label("Paris").check()
    press(page, "Bind")
    expect(page.get_by_label("Agent workspace reference")).to_have_value("w1")

    press(visit(f"/settings/controllers/{welcomer}"), "Create and bind", "link")
    page.get_by_label("Name").fill("Lyon")
    press(page, "Create and bind")

    expect(page.get_by_label("Agent workspace reference")).to_have_value("new-Lyon")
