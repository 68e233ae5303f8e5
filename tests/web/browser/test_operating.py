"""An operator's day, in Chromium."""

from playwright.sync_api import expect

from support.browser import press
from support.server import ROOT
from support.waiting import eventually


def test_from_a_new_mission_to_the_report(visit):
    page = visit("/")
    page.get_by_label("New mission's name").fill("Compliance")
    press(page, "Create")
    page.locator("#agent-licence-audit").get_by_text("Start a job").click()
    page.get_by_label("Or upload").set_input_files(ROOT / "examples/packages.csv")
    press(page, "Start job")

    expect(page.locator("#questions")).to_contain_text("3 questions wait for a person")
    expect(page.locator("#lane-work tbody tr")).to_have_count(6)
    page.get_by_role("link", name="Answer").click()
    for package, answer in (("Qt", "Yes"), ("Ghostscript", "No"), ("in-house-tools", "Yes")):
        question = page.locator("article", has_text=package)
        question.get_by_label(answer, exact=True).check()
        question.get_by_label("Note").fill(f"About {package}")
        press(question, "Send answer")
        expect(question).to_have_count(0)
    page.get_by_text("Back to the job").click()

    expect(page.locator("h1")).to_contain_text("Completed")
    expect(page.locator("#lane-deliverable")).to_contain_text("Licence report")
    expect(page.locator("#delivered .prose table").first).to_contain_text("About Ghostscript")
    with page.expect_download() as download:
        page.locator("figure", has_text="Every package").get_by_text("Download").click()
    assert download.value.suggested_filename == "licences.csv"
    assert "Ghostscript,10.04,AGPL-3.0-or-later,copyleft,rejected" in download.value.path().read_text()


def test_a_case_shows_its_steps_costs_and_outputs_and_follows_them_live(visit, shared_server):
    job_id = shared_server.at_rest(shared_server.launch("greeter", {"names": ["Ada"]}))["id"]
    page = visit(f"/jobs/{job_id}")
    page.get_by_role("link", name="Hello Ada").click()

    expect(page.locator(".step").first).to_contain_text("$0.10")
    expect(page.locator(".output .content")).to_have_text("Hello, Ada!")
    shared_server.approve_all(job_id)

    expect(page.locator(".step h3")).to_have_text(["Write card", "Send it?", "Send"])
    expect(page.locator(".answered")).to_contain_text("Answered by owner")


def test_a_live_update_keeps_what_is_being_typed(visit, shared_server):
    job_id = shared_server.at_rest(shared_server.launch("greeter", {"names": ["Ada", "Grace"]}))["id"]
    page = visit(f"/inbox?job_id={job_id}")
    note = page.locator("article", has_text="Grace").get_by_label("Note")
    note.fill("Half a thou")

    shared_server.post(f"/steps/{shared_server.inbox(job_id)[0]['step_id']}/answer", {"approved": True})

    expect(page.locator("article")).to_have_count(1)
    expect(note).to_have_value("Half a thou")
    expect(note).to_be_focused()


def test_the_second_person_to_answer_is_told_and_keeps_their_text(visit, stranger, shared_server):
    job_id = shared_server.at_rest(shared_server.launch("greeter", {"names": ["Ada"]}))["id"]
    stranger.route("**/live*", lambda route: route.abort())
    page = visit(f"/inbox?job_id={job_id}")
    page.get_by_label("No", exact=True).check()
    page.get_by_label("Note").fill("Too late")
    shared_server.approve_all(job_id)

    press(page, "Send answer")

    expect(page.get_by_role("alert")).to_contain_text("already answered, by owner")
    expect(page.get_by_label("Note")).to_have_value("Too late")
    expect(page.locator("#toast")).to_be_hidden()


def test_stop_asks_first(visit, shared_server):
    page = visit(f"/jobs/{shared_server.launch('slow')}")
    expect(page.locator("tbody .pill")).to_have_text(["Active"] * 3)

    press(page, "Stop job")  # with no listener, Playwright dismisses the dialog
    expect(page.locator("h1")).to_contain_text("Active")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Stop job")

    expect(page.locator("tbody .pill")).to_have_text(["Cancelled"] * 3)
    expect(page.locator("#error")).to_contain_text("owner stopped the job")


def test_a_failure_is_found_read_and_retried(visit, shared_server, tmp_path):
    job_id = shared_server.launch("fragile", {"paths": [__file__, str(tmp_path / "late.txt")]})
    page = visit(f"/jobs/{job_id}")

    page.get_by_role("link", name="Failed 1").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="late.txt").click()
    page.get_by_text("Traceback", exact=True).click()
    expect(page.locator("pre")).to_contain_text("in needs")
    (tmp_path / "late.txt").write_text("here now")
    page.get_by_role("link", name="Fragile").click()
    press(page, "Retry 1 failed case")

    expect(page.locator("#result")).to_contain_text("here now")


def test_an_open_page_goes_on_after_the_server_is_killed_and_started_again(visit, server):
    job_id = server.add("greeter").start().launch("greeter", {"names": ["Ada"]})
    page = visit(f"/jobs/{job_id}", server)
    expect(page.locator("h1")).to_contain_text("Awaiting")

    server.kill()
    expect(page.locator("#offline")).to_be_visible()
    server.port = server.url.rpartition(":")[2]
    server.start().approve_all(job_id)

    expect(page.locator("h1")).to_contain_text("Completed")
    expect(page.locator("#offline")).to_be_hidden()

    server.write("broken", "import nothing_like_this")
    eventually(lambda: "broken.py" in server.log())
    expect(page.get_by_role("alert")).to_contain_text("agents/broken.py:1 could not be loaded")
