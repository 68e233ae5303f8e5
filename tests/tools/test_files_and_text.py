"""What `http.request` makes of answers that are not JSON, and what later steps do with a file."""

import base64
import email
import email.policy
import gzip
import json

import pytest

from casework.core.model import limits
from casework.core.workspace import uploads
from casework.features.settings import service as settings
from casework.tools.responses import retry_after
from support.documents import picture, saved
from support.listener import listening
from support.mail import Mailbox
from support.models import CLAUDE, GPT, scripted
from support.workflows import named

PDF = b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n"
PNG = saved(picture(size=(8, 8)))
FILE = "${{ steps.get.body }}"


@pytest.fixture
def service():
    def answer(request, body):
        service.posted.append((request.headers, body))
        return service.answer if request.command == "GET" else (200, {})

    with listening(answer) as url:
        service = type("Service", (), {"url": url, "posted": []})
        yield service


async def fetch(world, service, content, headers, *then, **arguments):
    service.answer = 200, content, headers
    get = {"id": "get", "uses": "http.request", "with": {"url": f"{service.url}/invoice", **arguments}}
    steps = [get, *({"id": f"then{n}", "uses": uses, "with": given} for n, (uses, given) in enumerate(then))]
    await world.load(
        {
            "casework.toml": "http.allowed_hosts = ['127.0.0.1']",
            "workflows/a.yaml": named(f"steps: {json.dumps(steps)}\noutput: {FILE}"),
        }
    )
    return await world.launch("subject")


@pytest.mark.parametrize(
    ("content_type", "text", "encoding"),
    [
        ("application/xml", '<?xml version="1.0" encoding="ISO-8859-1"?><n>Müller</n>', "latin1"),
        ("text/html", '<meta charset="gbk">发票', "gbk"),
        ("text/plain; charset=Windows-31J", "請求書①", "cp932"),
        ("text/csv", "name\nMüller €\n", "cp1252"),
        ("text/csv; charset=utf-8", "name\nMüller\n", "cp1252"),
        ("text/csv", "name\nŁódź\n", "utf-16"),
        ("text/csv; charset=no-such", "name\nŁódź\n", "utf-8-sig"),
        ("application/octet-stream", "Łódź", "utf-8"),
    ],
)
@pytest.mark.slow
async def test_text_is_decoded(lite, service, content_type, text, encoding):
    job = await fetch(lite, service, text.encode(encoding), {"content-type": content_type})

    assert job.result == text


async def test_compressed_json_with_a_byte_order_mark_is_parsed(lite, service):
    headers = {"content-type": "application/problem+json", "content-encoding": "gzip"}

    assert (await fetch(lite, service, gzip.compress('{"a": "é"}'.encode("utf-8-sig")), headers)).result == {
        "a": "é"
    }


@pytest.mark.parametrize(
    ("headers", "name"),
    [
        ({"content-type": "application/pdf; charset=UTF-8"}, "invoice.pdf"),
        (
            {
                "content-type": "application/octet-stream",
                "content-disposition": "inline; filename*=UTF-8''..%2FM%C3%BCller.pdf",
            },
            "Müller.pdf",
        ),
    ],
)
async def test_a_binary_answer_is_a_file_that_is_saved_and_sent_unchanged(lite, service, headers, name):
    with Mailbox() as mailbox:
        await by_mail(lite, mailbox)
        job = await fetch(
            lite,
            service,
            PDF,
            headers,
            ("output.add", {"content": FILE}),
            ("http.request", {"method": "PUT", "url": service.url, "body": FILE}),
            ("http.request", {"method": "POST", "url": service.url, "form": {"n": 7, "scan": FILE}}),
            (
                "email.send",
                {"to": "a@shop.example", "subject": "Invoice", "body": "Here", "attachments": [FILE]},
            ),
        )

    assert job.result | {"file_id": ""} == {
        "file_id": "",
        "name": name,
        "media_type": "application/pdf",
        "size": 15,
    }
    [output] = [it for step in await lite.steps() for it in step.outputs]
    assert (output.filename, output.media_type, output.size) == (name, "application/pdf", len(PDF))
    _, (put_headers, put), (form_headers, form) = service.posted
    assert (put_headers["content-type"], put) == ("application/pdf", PDF)
    parsed = email.message_from_bytes(f"Content-Type: {form_headers['content-type']}\r\n\r\n".encode() + form)
    assert [part.get_payload(decode=True) for part in parsed.get_payload()] == [b"7", PDF]
    [attached] = mailbox.messages[0].iter_attachments()
    assert (attached.get_filename(), attached.get_content()) == (name, PDF)


@pytest.mark.parametrize("model", [CLAUDE, GPT])
@pytest.mark.parametrize(
    ("content", "content_type", "sent"),
    [
        (PNG, "image/png", base64.b64encode(PNG).decode()),
        ("Total: 5 €".encode("cp1252"), "text/plain", "Total: 5 €"),
    ],
    ids=["picture", "text"],
)
async def test_a_file_is_given_to_a_model(lite, service, model, content, content_type, sent):
    generate = "llm.generate", {"prompt": "Read it", "model": model, "files": [FILE]}
    async with scripted(lite, ["Five"]) as provider:
        job = await fetch(lite, service, content, {"content-type": content_type}, generate, as_file=True)

    assert job.status == "completed"
    assert sent in json.dumps(provider.requests[0].body, ensure_ascii=False)


async def test_data_cannot_name_a_file_that_is_not_the_missions(lite, service):
    private = await uploads.upload(lite.owner, "salaries.csv", b"secret")

    job = await fetch(lite, service, private.model_dump(), {}, ("output.add", {"content": FILE}))

    assert (job.status, "There is no file" in job.error) == ("failed", True)


@pytest.mark.limit("DOWNLOAD_BYTES", "FILES_PER_CALL")
async def test_a_file_may_be_larger_than_text_but_has_limits(lite, service):
    headers = {"content-type": "application/pdf"}
    many = "llm.generate", {"prompt": "Read", "files": f"${{{{ [{', '.join(['steps.get.body'] * 21)}] }}}}"}

    large = await fetch(lite, service, PDF + bytes(limits.RESPONSE_BYTES), headers)
    too_large = await fetch(lite, service, PDF + bytes(limits.DOWNLOAD_BYTES), headers)
    too_many = await fetch(lite, service, PDF, headers, many)

    assert large.result["size"] > limits.RESPONSE_BYTES
    assert "over the limit of 64 MiB" in too_large.error
    assert f"at most {limits.FILES_PER_CALL}" in too_many.error


@pytest.mark.parametrize(
    ("asked", "seconds"),
    [
        (" 120 ", 120),
        ("1.5", 1.5),
        ("Sun, 06 Nov 1994 08:49:37 GMT", 37),
        ("Sunday, 06-Nov-94 08:49:37 GMT", 37),
        ("Sun Nov  6 08:49:37 1994", 37),
        ("Sun, 06 Nov 1994 08:00:00 GMT", 0),
        ("soon", 0),
        ("-5", 0),
    ],
)
def test_each_form_of_retry_after(asked, seconds):
    assert retry_after({"retry-after": asked, "date": "Sun, 06 Nov 1994 08:49:00 GMT"}) == seconds


async def by_mail(world, mailbox):
    smtp = {"smtp_host": "127.0.0.1", "smtp_port": mailbox.port, "smtp_security": "none"}
    await settings.change(world.owner, None, None, smtp | {"mail_from": "c@casework.example"})


class OldServer(Mailbox):
    """It has neither 8BITMIME nor SMTPUTF8, and fails when the client says goodbye."""

    async def handle_EHLO(self, server, session, envelope, hostname, responses):
        session.host_name = hostname
        return [it for it in responses if "8BITMIME" not in it and "SMTPUTF8" not in it]

    async def handle_DATA(self, server, session, envelope):
        self.envelope = envelope
        return await super().handle_DATA(server, session, envelope)

    async def handle_QUIT(self, server, session, envelope):
        return "421 Closing"


async def send_mail(world, mailbox, to):
    await by_mail(world, mailbox)
    step = {
        "id": "send",
        "uses": "email.send",
        "retries": 2,
        "with": {"to": to, "subject": "Grüße", "body": "Grüße"},
    }
    return await world.run_workflow(f"steps: [{json.dumps(step)}]")


async def test_an_old_mail_server_gets_one_message_in_seven_bits(lite):
    with OldServer() as mailbox:
        job = await send_mail(lite, mailbox, "info@müller.example")

    [message] = mailbox.messages
    assert (job.status, message["subject"], message.get_content().strip()) == ("completed", "Grüße", "Grüße")
    assert (mailbox.envelope.content.isascii(), mailbox.envelope.rcpt_tos) == (
        True,
        ["info@xn--mller-kva.example"],
    )


async def test_an_address_that_the_server_cannot_take_is_not_tried_again(lite):
    with OldServer() as mailbox:
        job = await send_mail(lite, mailbox, "jürgen@shop.example")

    assert (job.status, "SMTPUTF8" in job.error) == ("failed", True)
