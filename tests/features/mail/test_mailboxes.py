"""Mailboxes, on a real Dovecot."""

import asyncio
from datetime import UTC, datetime

import pytest

from casework.core.model import limits
from casework.core.model.clock import DAY
from casework.core.model.errors import Conflict, Invalid
from casework.features.files import service as files
from casework.features.jobs import service as jobs
from casework.features.launching import service as launching
from casework.features.mail import imap
from casework.features.mail.reader import MailboxReader
from casework.features.mail.trigger import Mailboxes, Readers, _declared
from casework.features.settings import service as settings
from casework.features.triggers import service as triggers
from support.dovecot import MAIL_PASSWORD, message, reply_to
from support.listener import listening
from support.mail import Mailbox
from support.waiting import eventually

AGENT = """
from casework import Agent, Case, Mail, Mailbox

agent = Agent("clerk")

@agent.case(on=Mailbox("invoices"))
async def read(case: Case, mail: Mail) -> str:
    if mail.subject == "Ask back":
        await case.send_mail("Ask", to=mail.sender, subject="Which order?", body="Say.", in_reply_to=mail)
        return (await case.wait_for_reply("Reply")).new_text
    return " ".join([mail.text, *[(await case.step("Read", it.read)).decode() for it in mail.attachments]])
"""


@pytest.fixture(autouse=True)
def _closing_connections(monkeypatch):
    opened, init = [], MailboxReader.__init__
    monkeypatch.setattr(MailboxReader, "__init__", lambda self, *it: opened.append(self) or init(self, *it))
    yield
    for reader in opened:
        reader.close()


@pytest.fixture
async def smtp(world):
    with Mailbox() as server:
        values = {"smtp_host": "127.0.0.1", "smtp_port": server.port, "smtp_security": "none"}
        await settings.change(world.owner, None, None, values | {"mail_from": "us@firm.example"})
        yield server


async def set_up(world, account, **changes):
    await world.load({"agents/clerk.py": AGENT, "casework.toml": account.toml(**changes)})
    assert world.workspace.registry.problems == []


async def poll(world):
    """Read the mailbox once, run what came, and return the trigger."""
    for reader in world.workspace.service(Readers).values():
        reader.due_at = 0
    await Mailboxes().run(world.workspace)
    await world.harness.settle()
    trigger = await triggers.get(world.owner, "mailbox", "invoices")
    world.job_id = trigger.arrivals[0].job_id if trigger.arrivals else None
    return trigger


async def results(world):
    return [it.result or it.error for it in await world.cases()]


async def test_each_message_is_a_case_of_the_days_job_and_stays_unread(world, account):
    await set_up(world, account)
    account.receive(message("First", "See", [("a.pdf", "application/octet-stream", b"it")]))
    await poll(world)
    assert (await world.settle()).status == "completed"
    first_job = world.job_id

    account.receive(message("<b>Second</b>\t", "Again"))
    assert (await poll(world)).health == "working"

    cases = await world.cases()
    assert [(it.title, it.result) for it in cases] == [("First", "See it"), ("<b>Second</b>", "Again")]
    assert cases[0].input["attachments"][0]["media_type"] == "application/pdf"
    assert (world.job_id, (await world.settle()).status) == (first_job, "completed")
    with account.client() as client:
        client.select_folder("INBOX")
        assert client.search("UNSEEN") == [1, 2]
    with pytest.raises(Conflict, match="no input to run again"):
        await launching.run_again(world.owner, first_job)
    with pytest.raises(Invalid, match="Only its triggers"):
        await world.launch("clerk")

    world.harness.clock.ahead += DAY
    account.receive(message("Third"))
    await poll(world)
    assert (world.job_id != first_job, await results(world)) == (True, ["Hello"])


async def test_a_message_is_one_case_however_often_it_comes(world, account):
    with account.client() as client:
        client.create_folder("Bills")
    await set_up(world, account, folder="Bills")
    one, same_id = (message(it, it, Message_ID="<reused@supplier.example>") for it in ("One", "Two"))
    without_id, broken = message("Three", "Three", Message_ID=None), b"\x01 broken\r\n"
    account.receive(
        one, same_id, without_id, broken, b"Received: by another.example\r\n" + one, folder="Bills"
    )

    [declared] = _declared(world.workspace)
    runners = [MailboxReader(world.workspace, declared.id, declared.settings) for _ in range(3)]
    await asyncio.gather(*(it.read(declared.handler) for it in runners))
    await poll(world)
    assert [it[:14] for it in await results(world)] == ["One", "Two", "Three", "UnreadableFile"]

    await jobs.delete(world.owner, world.job_id)
    with account.client() as client:
        client.delete_folder("Bills")
        client.create_folder("Bills")  # It gets another UIDVALIDITY, and its UIDs begin again.
    account.receive(message("Four", "Four"), without_id, broken, one, same_id, folder="Bills")
    await poll(world)
    assert await results(world) == ["Four"]


@pytest.mark.limit("MAIL_BYTES")
async def test_a_message_that_cannot_be_read_is_a_failed_case_and_blocks_nothing(lite, account, monkeypatch):
    await set_up(lite, account)
    monkeypatch.setattr(limits, "MAIL_BYTES", 5_000)
    torn = b"From: a@b.example\r\nSubject: Torn\r\nContent-Type: multipart/mixed; boundary=x\r\n\r\nLost"
    account.receive(torn, message("Large", "word\n" * 1_000), message("Fine"))

    await poll(lite)

    cases = await lite.cases()
    assert [(it.title, it.status) for it in cases] == [
        ("Torn", "failed"),
        ("Large", "failed"),
        ("Fine", "completed"),
    ]
    assert ("boundary" in cases[0].error, "over the limit" in cases[1].error) == (True, True)
    assert (await files.content(lite.owner, cases[0].input["original"]["file_id"])).read() == torn


async def test_a_message_that_the_server_keeps_refusing_is_given_up(lite, account, monkeypatch):
    fetch = imap.Folder.fetch

    def refusing_the_first(folder, uid):
        if uid == 1:
            raise imap.NotServed("It is damaged.")
        return fetch(folder, uid)

    await set_up(lite, account)
    monkeypatch.setattr(imap.Folder, "fetch", refusing_the_first)
    account.receive(message(), message("Fine"))

    assert [(await poll(lite)).health for _ in range(6)] == ["failing"] * 5 + ["working"]
    assert [it.status for it in await lite.cases()] == ["failed", "completed"]


async def test_messages_wait_while_the_mailbox_is_paused_or_its_agent_is_broken(lite, account):
    await set_up(lite, account)
    await triggers.pause(lite.owner, "mailbox", "invoices", True)
    account.receive(message(text="Paused"))
    assert ((trigger := await poll(lite)).health, trigger.arrivals) == ("paused", [])

    await triggers.pause(lite.owner, "mailbox", "invoices", False)
    await lite.load({"agents/clerk.py": "def broken("})
    account.receive(message(text="Broken"))
    assert (await poll(lite)).arrivals == []

    await set_up(lite, account)
    await poll(lite)
    assert await results(lite) == ["Paused", "Broken"]


async def test_after_a_stop_the_next_message_begins_another_job(world, account, smtp):
    await set_up(world, account)
    account.receive(message("Ask back"))
    await poll(world)
    stopped = await world.stop()
    account.receive(message())

    await poll(world)

    assert (world.job_id != stopped.id, await results(world)) == (True, ["Hello"])


async def test_a_reply_reaches_its_case_and_nothing_else_passes_for_one(world, account, smtp):
    await set_up(world, account)
    account.receive(*(message("Ask back", From=f"{it}@supplier.example") for it in ("a", "b", "c")))
    await poll(world)
    a, b, c = sorted(smtp.messages, key=lambda it: it["To"])
    assert a["In-Reply-To"].endswith("@supplier.example>")
    guessed = a["Message-ID"].replace("-0000001-", "-0000003-")
    account.receive(
        reply_to(a, "I am away.", Auto_Submitted="auto-replied"),
        message(
            "Re: Which order?", "Order 7", References=a["References"], In_Reply_To="<rewritten@relay.example>"
        ),
        message(
            "Undelivered", f"No such user.\n\nMessage-ID: {b['Message-ID']}", From="mailer-daemon@mx.example"
        ),
        message("Forged", "Forged", In_Reply_To=guessed),
        c.as_bytes().replace(b"Which order?", b"A copy of ours"),
    )

    trigger = await poll(world)

    answered, bounced, waiting, *others = await results(world)
    assert (answered, waiting, others) == ("Order 7", None, ["Forged", "Say."])
    assert bounced.startswith("MailBounced")
    assert {(it.outcome, it.is_taken) for it in trigger.arrivals[2:5]} == {
        ("automatic", False),
        ("reply", True),
        ("bounce", True),
    }

    account.receive(reply_to(a, "One more thing"), reply_to(a, "Away", Auto_Submitted="auto-replied"))
    await poll(world)
    assert (await results(world))[5:] == ["One more thing"]


async def test_a_workflow_takes_its_inputs_from_each_message(lite, account):
    workflow = """
        name: filing
        inputs: {subject: {type: string, maxLength: 10}, attachments: {type: array, items: {type: file}}}
        triggers: [{mailbox: invoices, mission: Filing}]
        steps: [{id: a, uses: data.set}]
        output: ${{ inputs.subject }} has ${{ inputs.attachments[0].name }}
    """
    await lite.load({"workflows/filing.yaml": workflow, "casework.toml": account.toml()})
    assert lite.workspace.registry.problems == []
    account.receive(
        message("Bill", files=[("a.pdf", "application/pdf", b"it")]), message("Far too long for it")
    )

    trigger = await poll(lite)

    done, failed = await results(lite)
    assert (done, "subject" in failed) == ("Bill has a.pdf", True)
    assert (await lite.owner.mission(trigger.mission_id)).name == "Filing"


async def test_older_messages_can_be_left_alone(lite, account):
    await set_up(lite, account, since="2020-02-01")
    account.receive(message(text="Old"), msg_time=datetime(2020, 1, 15, tzinfo=UTC))
    account.receive(message(text="New"))

    await poll(lite)

    assert await results(lite) == ["New"]


@pytest.mark.parametrize("security", ["tls", "starttls"])
async def test_tls_needs_a_certificate_that_is_trusted(lite, account, security, monkeypatch):
    port = account.server.tls_port if security == "tls" else account.server.port
    await set_up(lite, account, security=security, port=port)
    assert "CERTIFICATE_VERIFY_FAILED" in (await poll(lite)).problem

    monkeypatch.setenv("SSL_CERT_FILE", str(account.server.folder / "certificate.pem"))
    assert (await poll(lite)).health == "working"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"password_env": "WRONG"}, "Check the user and WRONG"),
        ({"password_env": "UNSET"}, "the variable UNSET"),
        ({"folder": "Rechnungen/März"}, "the folder 'Rechnungen/März'"),
        ({"name": "other"}, "Add [mailboxes.invoices]"),
    ],
)
async def test_a_mailbox_that_cannot_be_read_says_why(lite, account, changes, words, monkeypatch):
    monkeypatch.setenv("WRONG", "not the password")
    await set_up(lite, account, **changes)

    trigger = await poll(lite)

    assert (trigger.health, words in trigger.problem) == ("failing", True), trigger.problem


async def test_a_mailbox_signs_in_with_oauth_and_replaces_a_token_that_is_refused(lite, account, monkeypatch):
    tokens = iter(["revoked-token", "valid-token"])
    account.server.tokens["valid-token"] = account.user
    account.receive(message())
    monkeypatch.setenv("CLIENT", "client-secret")
    with listening(lambda *_: (200, {"access_token": next(tokens), "token_type": "Bearer"})) as url:
        toml = f"""{account.toml(password_env=None, connection="mail")}
            [connections.mail]
            base_url = "{url}"
            [connections.mail.auth]
            type = "oauth2"
            token_url = "{url}"
            client_id_env = "CLIENT"
            client_secret_env = "CLIENT"
        """
        await lite.load({"agents/clerk.py": AGENT, "casework.toml": toml})

        assert "the connection 'mail'" in (await poll(lite)).problem
        await poll(lite)

    assert await results(lite) == ["Hello"]


def test_a_server_that_is_killed_while_it_reads_makes_each_message_one_case(server, account):
    server.write("clerk", AGENT).environment["MAIL_PASSWORD"] = MAIL_PASSWORD
    (server.project / "casework.toml").write_text(account.toml())
    account.receive(*(message(text=str(it)) for it in range(120)))

    def cases():
        return [it for job in server.get("/jobs")["items"] for it in server.cases(job["id"])]

    server.start()
    eventually(cases)
    server.kill()
    server.start()

    eventually(lambda: sum(it["status"] == "completed" for it in cases()) >= 120)
    assert sorted(int(it["result"]) for it in cases()) == list(range(120))
