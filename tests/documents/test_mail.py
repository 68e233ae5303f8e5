"""Messages in the shapes that mail programs and mail servers give them."""

import base64
from datetime import UTC, datetime

import pytest

from casework.core.model import limits
from casework.core.model.errors import Invalid
from casework.documents.mail import parse
from casework.tools.smtp import SmtpSettings, new_mail
from support.dovecot import message

PDF = base64.b64encode(b"%PDF-1.7 content").decode()


def raw(*headers, body="Hello"):
    return "\r\n".join(["From: a@supplier.example", *headers, "", body]).encode(errors="surrogateescape")


def part(*headers, body=""):
    return "\r\n".join([*headers, "", body])


def multipart(subtype, *parts):
    boundary = f"edge-{subtype.partition(';')[0]}"
    body = "".join(f"--{boundary}\r\n{it}\r\n" for it in parts) + f"--{boundary}--"
    return part(f"Content-Type: multipart/{subtype}; boundary={boundary}", body=body)


def whole(content, *headers):
    return "\r\n".join([*headers, "From: a@supplier.example", content]).encode()


def attached(media_type="application/pdf", disposition='attachment; filename="a.pdf"', *more, body=PDF):
    headers = (
        f"Content-Type: {media_type}",
        f"Content-Disposition: {disposition}",
        "Content-Transfer-Encoding: base64",
    )
    return part(*headers, *more, body=body)


def test_the_headers():
    mail = parse(
        b'From: =?iso-8859-1?q?Ren=E9?= <Billing@Supplier.example>\nTo: "Firm, AP" <ap@firm.example>,\n'
        b" boss@firm.example\nCc: undisclosed-recipients:;\nSubject: Rechnung f\xc3\xbcr\n M\xc3\xa4rz\n"
        b"Date: Mon, 3 Mar 2031 10:00:00 -0000\nMessage-ID: <1@supplier.example> (added)\n\nHello\n"
    )

    assert (mail.sender, mail.sender_name) == ("billing@supplier.example", "René")
    assert (mail.to, mail.cc, mail.subject) == (
        ["ap@firm.example", "boss@firm.example"],
        [],
        "Rechnung für März",
    )
    assert (mail.date, mail.message_id) == (datetime(2031, 3, 3, 10, tzinfo=UTC), "<1@supplier.example>")


@pytest.mark.parametrize(
    ("charset", "encoding"), [("iso-8859-1", "cp1252"), ("us-ascii", "utf-8"), ("unknown-8bit", "utf-8")]
)
def test_text_is_read_as_its_sender_meant_it(charset, encoding):
    content = raw(f"Content-Type: text/plain; charset={charset}", body="") + "5 € für\r\nsie".encode(encoding)

    assert parse(content).text == "5 € für\nsie"


def test_a_logo_is_no_attachment_and_html_becomes_text():
    logo = attached("image/png", 'inline; filename="logo.png"', "Content-ID: <logo>")
    html = part("Content-Type: text/html", body='<p>Total <b>5</b></p><img src="cid:logo"><script>x</script>')
    name = "attachment; filename*=utf-8''M%C3%A4rz.pdf"

    mail = parse(whole(multipart("mixed", multipart("related", html, logo), attached(disposition=name))))

    assert (mail.text, [it.name for it in mail.pictures]) == ("Total **5**", ["logo.png"])
    assert mail.attachments == [("März.pdf", "application/pdf", b"%PDF-1.7 content")]


def test_a_pdf_between_two_texts_of_the_html_alternative_is_found():
    inline, html = (
        attached(disposition='inline; filename="a.pdf"'),
        part("Content-Type: text/html", body="Hi"),
    )

    mail = parse(
        whole(multipart("alternative", part(body="Hi\r\nBye"), multipart("mixed", html, inline, html)))
    )

    assert (mail.text, [it.name for it in mail.attachments]) == ("Hi\nBye", ["a.pdf"])


def test_the_invoice_in_a_forwarded_and_signed_message_comes_first():
    inner = whole(multipart("related", part(body="Inner"), attached())).decode()
    forwarded = multipart("mixed", part(body="See this"), part("Content-Type: message/rfc822", body=inner))

    mail = parse(whole(multipart("signed", forwarded, attached("application/pkcs7-signature"))))

    assert (mail.text, [it.name for it in mail.attachments]) == ("See this", ["a.pdf", "attachment.eml"])
    assert parse(mail.attachments[1].content).text == "Inner"


def test_the_new_text_leaves_out_the_quoted_mail():
    quoted = "On Mon, 3 Mar 2031 at 10:00, Firm <ap@firm.example> wrote:\r\n> Is it right?"

    assert parse(raw(body=f"Yes, it is.\r\n\r\n{quoted}")).new_text == "Yes, it is."


def report(action):
    status = part(
        "Content-Type: message/delivery-status", body=f"Reporting-MTA: dns; mx\r\n\r\nAction: {action}"
    )
    returned = part("Content-Type: text/rfc822-headers", body="Message-ID: <ours@firm.example>")
    return whole(multipart("report; report-type=delivery-status", part(body="Sorry"), status, returned))


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (report("failed"), "bounce"),
        (report("delayed"), "automatic"),
        (
            b"From: MAILER-DAEMON@mx.example\r\n\r\nNo such user.\r\n\r\nMessage-ID: <ours@firm.example>",
            "bounce",
        ),
        (raw("Auto-Submitted: auto-replied", "In-Reply-To: <ours@firm.example>"), "automatic"),
        (raw("Subject: Automatische Antwort: Hi", "References: <ours@firm.example>"), "automatic"),
        (raw("Auto-Submitted: auto-generated", "In-Reply-To: <ours@firm.example>"), "automatic"),
        (raw("Subject: Re: Out of office cover", "In-Reply-To: <ours@firm.example>"), "message"),
    ],
)
def test_bounces_and_automatic_replies_are_told_from_answers(content, kind):
    assert (parse(content).kind, parse(content).references) == (kind, ["<ours@firm.example>"])


def test_an_invoice_that_a_program_sends_is_a_message():
    assert parse(raw("Auto-Submitted: auto-generated", "Precedence: bulk")).kind == "message"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"\x00\x01 not a mail", "none of the headers"),
        (raw("Content-Type: multipart/mixed; boundary=lost"), "boundary"),
        (whole(multipart("mixed", attached(body=PDF[:5]))), "'a.pdf' is damaged"),
        (whole(attached("application/pkcs7-mime")), "encrypted"),
    ],
)
def test_a_message_of_which_something_would_be_lost_is_refused(content, words):
    with pytest.raises(Invalid, match=words):
        parse(content)


@pytest.mark.limit("ATTACHMENTS", "MAIL_TEXT_CHARS")
def test_the_attachments_and_the_text_of_a_message():
    assert (
        len(parse(whole(multipart("mixed", *[attached()] * limits.ATTACHMENTS))).attachments)
        == limits.ATTACHMENTS
    )
    with pytest.raises(Invalid, match="over 200 attachments"):
        parse(whole(multipart("mixed", *[attached()] * (limits.ATTACHMENTS + 1))))
    assert len(parse(message(text="word " * limits.MAIL_TEXT_CHARS)).text) == limits.MAIL_TEXT_CHARS


def test_an_id_that_is_longer_than_a_line_is_written_whole_and_read_in_any_form():
    long_id = f"<{'a' * 70}@casework.example>"
    ours = new_mail(SmtpSettings(mail_from="c@casework.example"), "key", "Subject", "Text")
    ours["References"] = f"{long_id} <b@casework.example>"

    assert long_id.encode() in ours.as_bytes()
    assert parse(ours.as_bytes()).references == ["<b@casework.example>", long_id]
    assert parse(message(In_Reply_To=long_id)).references == [long_id]
