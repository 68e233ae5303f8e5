"""An action does what the operator meant, and no more."""

import pytest
from playwright.sync_api import expect

from support.browser import press
from support.waiting import eventually


def staged(scene, *paths):
    job_id = scene.server.launch("staged", {"paths": list(map(str, paths))}, mission_id=scene.mission)
    return scene.server.at_rest(job_id)["id"]


def test_a_stop_holds_through_retries_until_somebody_resumes_the_job(visit, scene, tmp_path):
    server, job_id = scene.server, staged(scene, tmp_path / "a", "ask")
    server.post(f"/jobs/{job_id}/stop")
    (tmp_path / "a").touch()
    page = visit(f"/missions/{scene.mission}/analytics")
    press(page, "Retry these")
    expect(page.get_by_role("alert")).to_contain_text("stopped")

    press(visit(f"/jobs/{job_id}"), "Retry 1 failed case")
    expect(page.locator("#lane-work .pill")).to_have_text(["Completed", "Cancelled"])
    expect(page.locator("#error")).to_contain_text("stopped the job")
    job = server.get(f"/jobs/{job_id}")
    assert (job["status"], list(job["lanes"])) == ("cancelled", ["work"])

    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Resume stopped job")
    eventually(lambda: server.inbox(job_id))
    assert server.approve_all(job_id)["result"] == 2


def test_a_retried_case_reaches_the_later_stage_and_the_new_report_is_delivered(visit, scene, tmp_path):
    page = visit(f"/jobs/{(job_id := staged(scene, tmp_path / 'late', tmp_path))}")
    expect(page.locator("h1 .pill")).to_have_text("Completed, 1 failed")
    (tmp_path / "late").touch()

    press(page, "Retry 1 failed case")

    expect(page.locator("#delivered .content")).to_have_text(["Paid 2", "Paid 1"])
    expect(page.locator("h1 .pill")).to_have_text("Completed")
    assert [it["input"] for it in scene.server.cases(job_id) if it["function"] == "pay"] == [
        str(tmp_path),
        str(tmp_path / "late"),
    ]


def conditions(scene):
    return [it["when"] for it in scene.server.get(f"/missions/{scene.mission}/rules")["rules"]]


def open_rule(visit, scene, when):
    rules = {"rules": [{"name": "Large", "when": when, "decision": "pause"}]}
    scene.server.http.put(f"/api/missions/{scene.mission}/rules", json=rules).raise_for_status()
    return visit(f"/rules/edit?mission_id={scene.mission}&name=Large")


def test_the_menus_show_a_rule_and_change_it_and_enter_saves(visit, scene, tmp_path):
    staged(scene, tmp_path)
    page = open_rule(visit, scene, "step.effect == 'refund' && step.args.amount > 100")
    expect(page.get_by_label("Its name")).to_have_value("amount")
    expect(page.get_by_label("Value")).to_have_value("100")

    page.get_by_label("Value").fill("50")
    page.keyboard.press("Enter")

    page.wait_for_url("**/rules")
    assert conditions(scene) == ['step.effect == "refund" && step.args.amount > 50']
    assert [it["kind"] for it in scene.server.inbox(staged(scene, tmp_path))] == ["rule"]


def test_the_menus_do_not_guess_what_to_do_with_a_condition_that_they_cannot_show(visit, scene):
    page = open_rule(visit, scene, when := "case.cost > 1.0 || step.estimate > 1.0")
    page.get_by_label("What to compare").select_option(label="If its estimate")
    page.get_by_label("Value").fill("2")

    press(page, "Save rule")
    expect(page.get_by_role("alert")).to_contain_text("replace it or add to it")
    assert conditions(scene) == [when]
    press(page, "Replace the condition")
    press(page, "Save rule")

    page.wait_for_url("**/rules")
    assert conditions(scene) == ["step.estimate > 2"]


@pytest.mark.parametrize(
    ("steps", "named", "warning"),
    [
        ("step.effect", "Refund", None),
        ("job.agent", "Payouts", None),
        ("step.effect", "Refnud", "Did you mean 'refund'"),
    ],
)
def test_a_name_matches_as_the_console_spells_it_or_gets_a_warning(
    visit, scene, tmp_path, steps, named, warning
):
    staged(scene, tmp_path)
    page = visit(f"/rules/edit?mission_id={scene.mission}")
    page.get_by_label("Name", exact=True).fill("Large")
    page.get_by_label("Which steps").select_option(steps)
    page.get_by_label("Effect, title or agent").fill(named)
    page.get_by_label("What to compare").select_option("step.args")
    page.get_by_label("Its name").fill("Amount")
    page.get_by_label("Value").fill("50")

    press(page, "Save rule")

    if warning:
        expect(page.locator("form .note")).to_contain_text(warning)
    else:
        page.wait_for_url("**/rules")
    assert len(scene.server.inbox(staged(scene, tmp_path))) == (not warning)


def test_nothing_starts_at_once_by_accident_and_a_start_can_be_moved(visit, scene):
    page, questions = visit(f"/missions/{scene.mission}/launch/slow"), []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    page.get_by_label("At a set time").check()
    page.get_by_label("Day and time").fill("2020-01-01T09:00")
    press(page, "Start job")
    expect(page.get_by_role("alert")).to_contain_text("That start time has passed")
    page.get_by_label("Day and time").fill("2035-01-01T09:00")
    press(page, "Start job")
    expect(page.locator("#head")).to_contain_text("Scheduled by")

    page.get_by_text("More", exact=True).click()
    press(page, "Run again")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Change the time").click()
    page.get_by_label("Day and time").fill("2035-02-01T09:00")
    press(page, "Save")

    expect(visit(f"/missions/{scene.mission}").locator("tbody tr")).to_contain_text("Due Feb 1, 2035")
    [job] = scene.server.get("/jobs", mission_id=scene.mission)["items"]
    assert (job["start_at"], "has not run yet" in questions[0]) == ("2035-02-01T08:00:00Z", True)


@pytest.mark.parametrize(("choice", "name"), [(None, "Bolt"), ("Clears it", "")])
def test_an_import_shows_old_beside_new_and_keeps_stored_values_by_default(visit, scene, choice, name):
    rows = f"/missions/{scene.mission}/resources/parts/rows"
    scene.server.post(rows, {"values": {"code": "7", "name": "Bolt", "price": 1}})
    page = visit(f"/missions/{scene.mission}/resources/parts/import")
    page.get_by_label("Or paste").fill("code,name,price\n7,,2")
    press(page, "Preview")
    expect(page.locator("#changes tbody td")).to_have_text(["7", "Price", "1", "2"])
    if choice:
        page.get_by_label(choice).click()
        expect(page.locator("#changes")).to_contain_text("Bolt")

    press(page, "Import 1 row")

    expect(page.locator("h1")).to_have_text("Imported")
    assert scene.server.get(f"{rows}/7")["values"] == {"code": "7", "name": name, "price": "2", "due": None}
