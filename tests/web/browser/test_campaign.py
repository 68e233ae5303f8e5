"""The interview example, from an empty workspace to its report, as a team would do it."""

import re

from playwright.sync_api import expect

from support.browser import press
from support.dovecot import reply_to
from support.mail import Mailbox
from support.server import PASSWORD, ROOT
from support.waiting import eventually


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=name, exact=True).first.click()


def test_a_team_runs_an_interview_campaign(visit, browser, server, account):
    (server.project / "casework.toml").write_text(account.toml("replies"))
    server.add("interviews", "_mail").start()
    admin = visit("/", server)
    follow(admin, "People", "Invite a person")
    admin.get_by_label("Email").fill("reviewer@casework.example")
    admin.get_by_label("Reviewer").check()
    admin.get_by_label("General").check()
    press(admin, "Make invitation")
    reviewer = browser.new_page()
    reviewer.goto(admin.locator("#secret").input_value())
    reviewer.get_by_label("Choose a password").fill(PASSWORD)
    press(reviewer, "Save and sign in")
    follow(reviewer, "Inbox")

    follow(admin, "Missions", "General", "Contacts", "Import")
    admin.get_by_label("CSV, TSV or Excel file").set_input_files(ROOT / "examples/contacts.csv")
    press(admin, "Preview")
    press(admin, "Import 5 rows")
    follow(admin, "General", "Configure a job")
    expect(admin.locator(".note")).to_contain_text("sender, smtp_host")

    with Mailbox() as mailbox:
        follow(admin, "Fill them in")
        for label, text in (
            ("Sender's address", "us@casework.example"),
            ("SMTP host", "127.0.0.1"),
            ("SMTP port", str(mailbox.port)),
        ):
            admin.get_by_label(label).fill(text)
        press(admin, "Save settings")
        follow(admin, "Missions", "General", "Configure a job")
        admin.get_by_label("Topic").fill("Ordering")
        admin.locator('[name="file.attachment"]').set_input_files(
            {"name": "guide.txt", "mimeType": "text/plain", "buffer": b"Guide"}
        )
        press(admin, "Save draft")
        expect(admin.locator("form .note")).to_contain_text("Questions: Field required")

        admin.get_by_label("Questions").fill("What works?")
        admin.get_by_label("Segment").fill("Industry")
        press(admin, "Save and preview")
        expect(admin.locator("#preview .stats b")).to_have_text("2")
        follow(admin, "Send a test")
        admin.get_by_label("Email").fill("me@casework.example")
        press(admin, "Send a test")
        expect(admin.locator("h1")).to_contain_text("Completed")
        follow(admin, "Interview campaign", "Configure")
        press(admin, "Start job")
        expect(admin.locator("#lane-work")).to_contain_text(
            re.compile("(Wait for the reply.*){2}", re.DOTALL)
        )

        follow(admin, "Shipyard lead", "Send a reminder")
        press(admin, "Send a reminder")
        eventually(lambda: len(mailbox.messages) == 4)
    assert [part.get_content() for part in mailbox.messages[1].iter_attachments()] == ["Guide"]

    follow(admin, "Open that case")
    for invitation in mailbox.messages[1:3]:
        text = "Slow. 4/10" if "foundry" in invitation["To"] else "It is quick. Really. 9 out of 10"
        account.receive(reply_to(invitation, text))

    expect(reviewer.locator("article")).to_have_count(2)
    expect(reviewer.get_by_role("link", name="Settings")).to_have_count(0)
    question = reviewer.locator("article", has_text="Shipyard lead")
    expect(question.get_by_role("textbox", name="Summary")).to_have_value("- It is quick.\n")
    question.get_by_role("textbox", name="Summary").fill("- Ordering is **quick**.")
    for within in (question, reviewer):
        within.get_by_label("Yes").first.check()
        with reviewer.expect_navigation():
            press(within, "Send answer")

    follow(admin, "Interview campaign")
    expect(admin.locator("#delivered .prose li")).to_have_text(["Ordering is quick.", "Slow."])
    follow(admin, "Campaign results")
    expect(admin.locator(".stats b")).to_have_text(["2", "2", "6.5"])
    assert admin.locator(".panel img").evaluate("image => image.naturalWidth") > 300
    follow(admin, "Audit log")
    expect(admin.locator("tbody tr").first).to_contain_text(
        re.compile("reviewer@casework.example.*question.answer", re.DOTALL)
    )
