import httpx2
import pytest
from playwright.sync_api import expect

from support.server import TOKEN


def test_signing_in_and_out(stranger, shared_server):
    stranger.goto(f"{shared_server.url}/inbox")
    stranger.get_by_text("I have the workspace's token").click()
    for token, then in (("wrong", "not this workspace's token"), (TOKEN, "Inbox")):
        stranger.get_by_label("Token").fill(token)
        stranger.get_by_role("button", name="Enter as owner").click()
        expect(stranger.locator("body")).to_contain_text(then)
    assert stranger.url == f"{shared_server.url}/inbox"
    assert stranger.evaluate("document.cookie") == ""

    stranger.get_by_role("button", name="Sign out").click()

    expect(stranger.get_by_label("Password")).to_be_visible()
    assert stranger.goto(f"{shared_server.url}/inbox").status == 401


@pytest.mark.parametrize("elsewhere", ["//elsewhere.test", "https://elsewhere.test", "/\\elsewhere.test"])
def test_a_sign_in_link_leads_only_into_the_console(shared_server, elsewhere):
    response = shared_server.http.get("/signin", params={"token": TOKEN, "next": elsewhere})
    shared_server.http.cookies.clear()

    assert response.headers["location"] == "/"


@pytest.mark.parametrize("sign", [{"sec-fetch-site": "same-site"}, {"origin": "http://127.0.0.1:1"}])
def test_another_site_cannot_act_with_the_browsers_session(shared_server, sign):
    with httpx2.Client(base_url=shared_server.url, trust_env=False) as browser:
        browser.get("/signin", params={"token": TOKEN})

        assert browser.post("/api/missions", json={"name": "Forged"}, headers=sign).status_code == 403
        assert browser.post("/missions", data={"name": "Ours"}).status_code == 303


def test_nothing_that_an_agent_writes_runs_as_script(visit, stranger, shared_server):
    job = shared_server.at_rest(shared_server.launch("hostile"))
    case_id, dialogs = f"{job['id']}-0000001", []
    stranger.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))

    for path in ("/", f"/missions/{job['mission_id']}", f"/jobs/{job['id']}", "/inbox", f"/cases/{case_id}"):
        page = visit(path)
        assert page.locator("body :is(script, img[onerror], a[href^=javascript])").count() == 0
    expect(page.locator("h1")).to_contain_text("<script>localStorage")
    expect(page.frame_locator("iframe").locator("h1")).to_have_text("Invoice")
    for number in (1, 2):  # the HTML and the SVG, each opened in the tab itself
        page.goto(f"{shared_server.url}/api/outputs/{case_id}-00001-00{number}")
        assert page.evaluate("origin") == "null"

    assert (dialogs, visit("/").evaluate("localStorage.length")) == ([], 0)
