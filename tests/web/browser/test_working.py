"""The inbox, drafts, selections and settings, in Chromium."""

from playwright.sync_api import expect

from support.browser import press


def greet(scene, *names):
    return scene.server.at_rest(scene.server.launch("greeter", {"names": names}, mission_id=scene.mission))[
        "id"
    ]


def upload(name, content):
    return {"name": name, "mimeType": "text/plain", "buffer": content}


def test_the_inbox_by_keyboard_alone(visit, scene):
    job_id = greet(scene, "A", "B", "C", "D")
    page = visit(f"/inbox?job_id={job_id}")

    def keys(*names):
        for name in names:
            page.keyboard.press(name)

    keys("j", "j", "j", "k", "Enter", "Space", "Tab", "j", "k", "Control+Enter")
    expect(page.locator("article")).to_have_count(3)
    expect(page.locator("article", has_text="Hello C")).to_be_focused()
    keys("x", "Enter", "Escape", "j", "x")
    page.get_by_role("button", name="Answer selected").press("Enter")
    page.wait_for_url("**/answers?*")
    page.get_by_label("No", exact=True).press("Space")
    keys("Control+Enter")
    expect(page.locator("article")).to_have_count(1)

    answers = [case["steps"][1]["result"] for case in scene.server.cases(job_id)]
    assert answers == [None, {"approved": True, "note": "jk"}, *[{"approved": False, "note": ""}] * 2]


def test_filtering_assigning_and_answering_all_alike(visit, scene):
    job_id, _ = greet(scene, "A", "B", "C"), scene.job
    page = visit(f"/inbox?mission_id={scene.mission}")
    page.locator("article", has_text="Hello B").get_by_role("link", name="Assign").click()
    press(page, "Assign")

    for label, option, found in (("Assigned to", "For me", "Hello B"), ("Due", "Overdue", "Overdue since")):
        visit(f"/inbox?mission_id={scene.mission}").get_by_label(label, exact=True).select_option(
            label=option
        )
        press(page, "Show")
        expect(page.locator("article")).to_have_count(1)
        expect(page.locator("article")).to_contain_text(found)

    visit(f"/inbox?job_id={job_id}").get_by_text("Answer all like this").first.click()
    page.get_by_label("Select Hello C").uncheck()
    page.get_by_label("Yes").check()
    scene.server.post(f"/steps/{job_id}-0000001-00002/answer", {"approved": False})
    press(page, "Send to those ticked")
    expect(page.get_by_role("alert")).to_contain_text("1 got your answer")
    assert [question["case_title"] for question in scene.server.inbox(job_id)] == ["Hello C"]


def test_an_edited_document_and_its_uploads_outlive_a_refusal(visit, scene):
    page = visit(f"/cases/{scene.case}")
    expect(page.locator("iframe")).to_have_attribute("src", f"/api/outputs/{scene.case}-00001-001")
    page.get_by_role("textbox", name="Letter").fill("\nEdited\ntwice")
    page.get_by_label("Scans").set_input_files([upload("one.txt", b"1"), upload("two.txt", b"2")])
    press(page, "Send answer")

    expect(page.get_by_role("alert")).to_have_text("This is required.")
    page.get_by_label("Use one.txt").uncheck()
    page.get_by_label("Yes").check()
    press(page, "Send answer")

    expect(page.locator(".answered").get_by_role("link")).to_have_text("two.txt")
    assert scene.server.at_rest(scene.job)["result"] == [{"letter": "\nEdited\ntwice", "scans": ["2"]}]


def test_an_ambiguous_date_in_an_upload_gets_a_question(visit, scene):
    page = visit(f"/missions/{scene.mission}/launch/plan")
    page.get_by_label("Or upload").set_input_files(upload("tasks.csv", b"name;due\nFile;01/02/2027"))
    press(page, "Start job")
    page.get_by_label("The day, as in").check()
    press(page, "Preview")
    expect(page.locator("#preview")).to_contain_text("2027-02-01")
    press(page, "Start job")

    expect(page.locator("#result")).to_contain_text("2027-02-01")


def test_an_import_is_matched_questioned_and_previewed(visit, scene):
    page = visit(f"/missions/{scene.mission}/resources/parts/import")
    page.get_by_label("Or paste").fill("Article\tDue\n007\t03/04/2027")
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("no column 'code'")
    page.get_by_label("Article").select_option("code")
    press(page, "Check again")
    page.get_by_label("The month, as in").check()
    press(page, "Check again")
    press(page, "Import 1 row")
    page.get_by_text("Back to Parts").click()

    expect(page.locator("tbody td")).to_have_text(["007", "", "0", "2027-03-04"])


def test_a_stale_edit_of_a_draft_loses_neither_persons_work(visit, scene):
    page = visit(f"/jobs/{scene.draft}/configure")
    page.get_by_label("Letters").fill("Mine")
    scene.server.http.put(
        f"/api/jobs/{scene.draft}/input", json={"revision": 1, "input": {"letters": ["Theirs"]}}
    )

    with page.expect_response("**/configure") as refused:
        press(page, "Start job")

    assert refused.value.status == 409
    expect(page.locator("form details")).to_contain_text("Theirs")
    expect(page.get_by_label("Letters")).to_have_value("Mine")
    page.get_by_label("At a set time").check()
    page.get_by_label("Day and time").fill("2030-07-01T09:00")
    press(page, "Start job")
    expect(page.locator("h1")).to_contain_text("Scheduled")
    assert (
        scene.server.get(f"/jobs/{scene.draft}")["start_at"] == "2030-07-01T07:00:00Z"
    )  # the browser is in Paris
    assert scene.server.get(f"/jobs/{scene.draft}/input")["input"]["letters"] == ["Mine"]


def test_a_draft_that_is_saved_untouched_keeps_its_values_exactly(visit, scene):
    order = {
        "customer": " Two\r\nlines ",
        "tags": [" a", ""],
        "lines": [{"sku": "Total", "price": "1.234"}],
        "copies": 0,
    }
    job_id = scene.server.launch("echo", order, draft=True)

    page = visit(f"/jobs/{job_id}/configure")
    press(page, "Save draft")

    expect(page.locator("#toast")).to_have_text("The draft was saved.")
    assert scene.server.get(f"/jobs/{job_id}/input")["input"].items() >= order.items()


def test_a_schedule_is_made_from_the_launch_form(visit, scene):
    page = visit(f"/missions/{scene.mission}/launch/slow")
    page.get_by_label("On a schedule").check()
    page.get_by_label("Schedule", exact=True).fill("0 7 1 6 *")
    press(page, "Start job")

    expect(page.locator("tbody tr")).to_contain_text("Europe/Paris")


def test_a_selection_is_stopped_a_job_paused_and_a_cause_retried(visit, scene, tmp_path):
    page = visit(f"/jobs/{greet(scene, 'Ann', 'Anna', 'Bo')}")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Search cases").fill("ann")
    press(page, "Show")
    expect(page.locator("tbody tr")).to_have_count(2)
    page.get_by_label("Select all").check()
    press(page, "Stop selected")
    expect(page.locator("tbody .pill")).to_have_text(["Cancelled"] * 2)
    press(page, "Pause")
    expect(page.locator("h1")).to_contain_text("Paused")

    job_id = scene.server.launch("fragile", {"paths": [str(tmp_path / name) for name in "ab"]})
    scene.server.at_rest(job_id)
    visit(f"/jobs/{job_id}/analytics")
    expect(page.locator("#failures tbody tr")).to_have_count(1)
    for name in "ab":
        (tmp_path / name).touch()
    press(page, "Retry these")
    expect(page.locator("#failures")).to_have_count(0)
    page.get_by_text("More", exact=True).click()
    scene.server.at_rest(job_id)
    press(page, "Delete job")
    expect(page.locator("h1")).to_have_text("General")


def test_a_secret_is_kept_when_left_blank_and_never_shown(visit, scene):
    def save(**options):
        page = visit(f"/settings/agents/office?mission_id={scene.mission}")
        assert "hunter2" not in page.content()
        for label, text in options.items():
            page.get_by_label(label).check() if text is True else page.get_by_label(label).fill(text)
        with page.expect_navigation():
            press(page, "Save settings")
        return scene.server.get("/agents/office/settings", mission_id=scene.mission)["sources"]

    assert save(key="hunter2") == {"api_key": "mission"}
    assert save(Greeting="Hi") == {"api_key": "mission", "greeting": "mission"}
    assert save(Greeting="", Remove=True) == {}
