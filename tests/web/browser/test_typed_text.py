"""What a person has typed or saved is not lost."""

import secrets

import pytest
from playwright.sync_api import expect

from casework.core.model import limits
from support.assisting import HOLD
from support.browser import MIRROR, press
from support.chatting import begin_at
from support.waiting import eventually

SCAN = {"name": "scan.txt", "mimeType": "text/plain", "buffer": b"scan"}


@pytest.fixture
def inbox(visit, scene):
    """This is the inbox with three letters to review, of which the second has been edited."""
    launch = {"letters": ["One", "Two", "Three"]}
    scene.job = scene.server.at_rest(
        scene.server.launch("office", launch, mission_id=scene.mission, draft=False)
    )["id"]
    page = visit(f"/inbox?job_id={scene.job}")
    letter(card(page, "Two")).fill("Edited")
    return page


def card(page, title):
    return page.get_by_role("article", name=f"{title}: Review")


def letter(within):
    return within.get_by_role("textbox", name="Letter")


def test_one_answer_a_refusal_and_a_reload_leave_the_other_cards_alone(inbox, scene):
    card(inbox, "Two").get_by_label("Scans").set_input_files(SCAN)
    press(card(inbox, "One"), "Send answer")
    expect(card(inbox, "One").get_by_role("alert")).to_have_text("This is required.")
    card(inbox, "One").get_by_label("Yes").check()
    press(card(inbox, "One"), "Send answer")
    expect(card(inbox, "One")).to_have_count(0)
    card(inbox, "Two").get_by_label("Yes").check()
    letter(card(inbox, "Three")).fill("Also edited")
    press(card(inbox, "Two"), "Send answer")
    expect(card(inbox, "Two")).to_have_count(0)

    inbox.reload()

    expect(letter(card(inbox, "Three"))).to_have_value("Also edited")
    expect(inbox.locator("#unsent")).to_be_empty()
    assert scene.server.approve_all(scene.job)["result"][1] == {"letter": "Edited", "scans": ["scan"]}


def test_an_answer_for_many_shows_their_documents_and_leaves_out_an_edited_one(inbox, scene):
    for title in ("One", "Two"):
        inbox.get_by_label(f"Select {title}").check()
    press(inbox, "Answer selected")
    expect(inbox.get_by_role("row", name="Select One")).to_contain_text("Hello, One")
    expect(inbox.get_by_role("row", name="Select Two").get_by_text("You have edited")).to_be_visible()
    inbox.get_by_label("Yes").check()

    press(inbox, "Send to those ticked")

    expect(letter(card(inbox, "Two"))).to_have_value("Edited")
    assert sorted(it["case_title"] for it in scene.server.inbox(scene.job)) == ["Three", "Two"]


def test_the_text_stays_when_somebody_else_answers_first(inbox, scene):
    scene.server.approve_all(scene.job)

    expect(inbox.locator("#unsent")).to_contain_text("somebody else has answered")
    expect(letter(inbox)).to_have_count(1)  # The other cards go with a later update.
    expect(letter(inbox)).to_have_value("Edited")
    inbox.get_by_label("Yes").check()
    press(inbox, "Send answer")
    expect(inbox.locator("#unsent")).to_contain_text("already answered, by owner")
    press(inbox, "Dismiss")
    expect(inbox.locator("#unsent")).to_be_empty()


def test_a_draft_keeps_its_start_time_and_its_schedule(visit, scene):
    page = visit(f"/missions/{scene.mission}/launch/office")
    page.get_by_label("At a set time").check()
    page.get_by_label("Day and time").fill("2035-07-01T09:00")
    press(page, "Save draft")
    page.wait_for_url("**/configure")
    expect(page.get_by_label("At a set time")).to_be_checked()
    expect(page.get_by_label("Day and time")).to_have_value("2035-07-01T09:00")
    page.get_by_label("On a schedule").check()
    page.get_by_label("Schedule", exact=True).fill("0 7 1 6 *")
    with page.expect_navigation():
        press(page, "Save draft")

    press(page, "Start job")

    expect(page.locator("#schedules")).to_contain_text("0 7 1 6 *")
    assert [it["status"] for it in scene.server.get("/jobs", mission_id=scene.mission)["items"]] == [
        "cancelled"
    ]


def test_a_refused_form_keeps_a_typed_password_without_showing_it(visit, server):
    page = visit("/settings/workspace", server.start())
    page.get_by_label("SMTP host").fill("mail.example")
    page.get_by_label("SMTP password").fill("hunter2222")
    press(page, "Save settings")

    sender = page.get_by_label("Sender's address")
    expect(sender.locator("..").get_by_role("alert")).to_have_text("email needs the sender's address")
    assert "hunter2222" not in page.content()
    sender.fill("casework@mail.example")
    press(page, "Save settings")

    page.wait_for_url("**/settings")
    assert "smtp_password" in server.get("/settings")["sources"]


@pytest.mark.parametrize(
    ("typed", "changed"),
    [
        ({}, {}),
        ({"Days": "30", "Note": "Mine"}, {"reminder": {"days": 30}, "style": {"note": "Mine"}}),
        ({"City": ""}, {"home": None}),
    ],
)
def test_a_job_gets_the_optional_groups_that_its_form_shows(visit, scene, typed, changed):
    page = visit(f"/missions/{scene.mission}/launch/groups")
    assert [it.input_value() for it in page.locator("[name^='v.']").all()] == [
        "",
        "class default",
        "",
        "Leeds",
    ]
    for label, text in typed.items():
        page.get_by_label(label).last.fill(text)

    press(page, "Start job")

    page.wait_for_url("**/jobs/*")
    shown = {"reminder": None, "style": {"note": "class default"}, "address": None, "home": {"city": "Leeds"}}
    assert scene.server.at_rest(page.url.rpartition("/")[2])["result"] == shown | changed


def test_stop_and_a_file_that_is_too_large_leave_a_message_being_written_alone(
    visit, shared_server, tmp_path
):
    word, thread = f"Hold{secrets.token_hex(4)}", begin_at(shared_server)
    shared_server.model.says(word, HOLD)
    shared_server.post(f"/threads/{thread}/messages", {"text": word})
    (tmp_path / "large.bin").write_bytes(bytes(limits.REQUEST_BYTES + 1))
    page = visit(f"/chat/{thread}")
    message, files = page.get_by_label("Message", exact=True), page.get_by_label("Files to upload")
    message.fill("Half typed")

    files.set_input_files(tmp_path / "large.bin")
    press(page, "Send")
    assert "over the limit of 32 MiB" in files.evaluate("input => input.validationMessage")
    files.set_input_files(SCAN)
    press(page, "Stop")

    expect(page.locator("#turns")).to_contain_text("stopped the reply")
    expect(message).to_have_value("Half typed")
    expect(page.locator("#attached")).to_have_text("scan.txt")
    shared_server.model.let_go(word)


def test_a_turn_can_be_stopped_after_its_agent_is_deleted(visit, shared_server):
    word, thread = f"Hold{secrets.token_hex(4)}", begin_at(shared_server)
    shared_server.model.says(word, HOLD)
    shared_server.post(f"/threads/{thread}/messages", {"text": word})
    eventually(lambda: shared_server.model.requests[word])
    shared_server.http.delete(f"/api/chat-agents/{shared_server.get(f'/threads/{thread}')['agent']}")

    press(page := visit(f"/chat/{thread}"), "Stop")

    expect(page.locator("#turns")).to_contain_text("stopped the reply")
    shared_server.model.let_go(word)


def new_workflow(page, name):
    page.get_by_role("link", name="Workflows").first.click()
    page.get_by_label("New workflow's name").fill(name)
    press(page, "Create")


def test_the_editor_keeps_its_text_and_its_assistant_through_a_reload_but_not_for_a_new_workflow(
    visit, shared_server
):
    page, name = visit("/"), f"w{secrets.token_hex(4)}"
    page.on("dialog", lambda dialog: dialog.accept())
    shared_server.model.says(name, HOLD)
    new_workflow(page, name)
    page.wait_for_selector(".CodeMirror")
    page.evaluate(f"{MIRROR}.replaceRange('# Mine\\n', {{line: 1, ch: 0}})")
    page.get_by_text("Assistant", exact=True).click()
    page.get_by_label("Instruction").fill(name)
    press(page, "Send")
    eventually(lambda: shared_server.model.requests[name])

    page.reload()

    expect(page.get_by_text("Working…")).to_be_visible()
    expect(page.locator(".CodeMirror")).to_contain_text("# Mine")
    assert all(it in shared_server.model.sent(name) for it in ("# Mine", "a taxi"))
    shared_server.model.let_go(name)
    press(page, "Discard draft")
    page.wait_for_url("**/workflows")
    new_workflow(page, name)
    expect(page.locator("#session")).to_contain_text("Say what the workflow is to do")
    expect(page.locator(".CodeMirror")).not_to_contain_text("# Mine")


def test_publishing_or_discarding_a_colleagues_draft_leaves_the_admins_own(visit, scene):
    server, path = scene.server, f"/api/workflows/named/{scene.own_workflow}/draft"
    colleague = server.person("operator")
    server.http.put(path, json={"spec": "# Mine", "base": 1}).raise_for_status()
    for base, button in ((1, "Publish"), (2, "Discard their draft")):
        colleague.put(path, json={"spec": f"{scene.spec} # {button}", "base": base}).raise_for_status()
        page = visit(f"/workflows/{scene.own_workflow}?author={colleague.person['email']}")
        if button != "Publish":
            page.once("dialog", lambda dialog: dialog.accept())
        press(page, button)
        eventually(lambda: colleague.get(path).status_code == 404)

    assert server.http.get(path).json()["source"] == "# Mine"
