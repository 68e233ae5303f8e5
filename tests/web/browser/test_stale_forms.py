"""A form that is stale, or is sent twice, does not act again."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from support.browser import MIRROR, press


def test_a_stale_form_of_a_person_does_not_enable_them_again(visit, scene):
    page = visit(f"/people/{scene.person}")
    page.get_by_label("Name").fill("Renamed")
    scene.server.patch(f"/people/{scene.person}", {"disabled": True})

    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Disabled is now: Yes.")
    assert scene.server.get(f"/people/{scene.person}")["name"] != "Renamed"
    press(page, "Save")

    page.wait_for_url("**/people")
    person = scene.server.get(f"/people/{scene.person}")
    assert (person["name"], person["status"]) == ("Renamed", "disabled")


@pytest.mark.parametrize(
    ("page_path", "method", "api_path", "theirs"),
    [
        ("/budgets/missions/{mission}", "PUT", "/budgets/missions/{mission}", {"limit": 7}),
        ("/missions/{mission}/edit", "PATCH", "/missions/{mission}", {"name": "Theirs"}),
        ("/schedules/{schedule}", "PATCH", "/schedules/{schedule}", {"cron": "1 2 3 4 *"}),
        (
            "/settings/agents/office?mission_id={mission}",
            "PATCH",
            "/agents/office/settings?mission_id={mission}",
            {"greeting": "Theirs"},
        ),
    ],
)
def test_every_stale_form_gets_a_conflict(visit, scene, page_path, method, api_path, theirs):
    page = visit(page_path.format_map(scene))
    scene.server.http.request(method, f"/api{api_path.format_map(scene)}", json=theirs).raise_for_status()

    press(page, "Save")

    expect(page.get_by_role("alert")).to_contain_text(f"is now: {next(iter(theirs.values()))}")


@pytest.mark.parametrize(
    ("path", "button", "action"),
    [
        ("/account/tokens", "Make token", "token.issue"),
        ("/settings/controllers", "Connect", "controller.key"),
        ("/settings/controllers/{controller}", "New key", "controller.key"),
        ("/people/{person}", "New invitation link", "person.link"),
    ],
)
def test_a_reload_makes_no_second_secret(visit, scene, path, button, action):
    page = visit(path.format_map(scene))
    page.on("dialog", lambda dialog: dialog.accept())
    if button in ("Make token", "Connect"):
        page.get_by_label("Name").fill("Once")
    press(page, button)
    expect(page.locator("#secret")).to_be_visible()
    newest = scene.server.get("/audit", action=action, limit=1)

    page.reload()

    expect(page.locator("h1")).to_have_text("Done already")
    assert scene.server.get("/audit", action=action, limit=1) == newest


def test_a_form_that_arrives_several_times_at_once_acts_once(scene):
    http = scene.server.http
    form = {"once": re.search('name="once" value="(\\w+)"', http.get("/").text)[1], "name": scene.fresh}

    with ThreadPoolExecutor(4) as pool:
        places = set(pool.map(lambda _: http.post("/missions", data=form).headers["location"], range(4)))

    made = [it for it in scene.server.get("/missions", limit=1000)["items"] if it["name"] == scene.fresh]
    assert places == {f"/missions/{it['id']}" for it in made}
    assert len(made) == 1


def test_a_double_click_on_publish_makes_one_version(visit, scene):
    page = visit(f"/workflows/{scene.own_workflow}")
    page.evaluate(f"{MIRROR}.replaceRange('# New\\n', {{line: 0, ch: 0}})")

    page.get_by_role("button", name="Publish").dblclick()
    with page.expect_request("**intent=save"):  # The editor sends its requests one after another.
        press(page, "Save draft")

    assert scene.server.get(f"/workflows/named/{scene.own_workflow}")["current"]["number"] == 2


def test_a_workflows_name_is_taken_for_everybody_in_any_letter_case(scene):
    first, second = scene.server.person("operator"), scene.server.person("operator")
    assert first.post("/workflows", data={"name": f"travel-{scene.fresh}"}).status_code == 303

    for name in ("travel", "Travel"):
        refused = second.post("/workflows", data={"name": f"{name}-{scene.fresh}"})
        assert (refused.status_code, first.person["email"] in refused.text) == (409, True)
