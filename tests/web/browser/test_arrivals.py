"""From a mailbox to a payment, and a question for somebody outside, as people see them."""

from agents._sample_invoices import SAMPLES, as_pdf
from playwright.sync_api import expect

from support.browser import press
from support.documents import picture, saved
from support.dovecot import message


def test_an_invoice_comes_by_mail_and_is_checked_beside_its_document(visit, server, account):
    (server.project / "casework.toml").write_text(account.toml())
    server.add("accounts_payable", "_invoices", "_sample_invoices").start()
    page = visit("/triggers", server)
    press(page, "Pause")
    account.receive(message("<i>Bill</i>", files=[("a.pdf", "application/pdf", as_pdf(SAMPLES[0]))]))
    expect(page.locator("h2")).to_have_text("Mailbox invoices Paused")
    press(page, "Resume")
    page.get_by_role("link", name="<i>Bill</i>").click()

    expect(page.get_by_label("Total")).to_have_value("1088.85")
    case_url = page.url
    page.goto(f"{server.url}/inbox")
    document, form = page.locator("iframe.pdf").bounding_box(), page.get_by_label("Total").bounding_box()
    assert document["x"] + document["width"] < form["x"]
    page.goto(case_url)
    page.get_by_label("IBAN").fill("DE89370400440532013001")
    press(page, "Send answer")
    expect(page.locator(".fault")).to_contain_text("not a valid IBAN")
    page.get_by_label("IBAN").fill(SAMPLES[0].iban)
    press(page, "Send answer")

    expect(page.locator("h1")).to_have_text("Example Paper GmbH 2031-0417 Completed")


def test_somebody_outside_answers_on_a_phone(visit, browser, scene):
    operator = visit(f"/steps/{scene.outside_step}")
    with browser.new_context(viewport={"width": 360, "height": 700}) as phone:
        guest, second_tab = phone.new_page(), phone.new_page()
        for tab in (guest, second_tab):
            tab.goto(operator.get_by_label("Link for").input_value())
        expect(guest.get_by_alt_text("The first page of note.pdf")).to_have_js_property(
            "naturalHeight", 1_400
        )

        guest.get_by_label("Photo").set_input_files(
            {"name": "a.png", "mimeType": "image/png", "buffer": saved(picture())}
        )
        press(guest, "Send answer")
        expect(guest.locator("h1")).to_have_text("Thank you")
        guest.reload()
        press(second_tab, "Send answer")
        expect(second_tab.get_by_role("status").first).to_contain_text("the first one counts")

    operator.reload()
    expect(operator.locator(".answered")).to_contain_text("Answered by driver@carrier.example")
    expect(operator.locator(".answered").get_by_role("link")).to_have_text("a.png")
