"""Questions for people without an account. Their page is asked over HTTP, in this process."""

import json
import re

import httpx2
import pytest
from pydantic import BaseModel, Field

from casework import AgentError, File, current_step, testing
from casework.app.web import create_app
from casework.core.model import limits
from casework.core.model.clock import DAY
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.core.workspace.principal import Principal
from casework.features.approvals.hooks import FollowUps
from casework.features.inbox import service as inbox
from casework.features.outside import service
from casework.features.settings import service as settings
from support.documents import pdf
from support.mail import Mailbox
from support.notifying import by_mail, invite, send_all
from support.world import over

pytestmark = pytest.mark.slow

THEM = "billing@supplier.example"


class Details(BaseModel):
    order: int = Field(gt=0)
    proof: list[File] = []


def make_files() -> list[File]:
    return [current_step().add_file(f"{it}.pdf", pdf(it)) for it in ("Document", "Shown", "Private")]


def asking(outside="Billing@Supplier.example"):
    async def ask(case, item):
        document, shown, _ = await case.step("Make", make_files)
        show = {"note": "<script>x</script>", "terms": shown}
        given = await case.ask("Which order?", Details, outside=outside, document=document, show=show)
        contents = [(await case.step("Read", it.read)).decode() for it in given.proof]
        return [given.order, contents, case.answered_by("Which order?")]

    return over(["Internal title"], ask)


@pytest.fixture
async def guest(world):
    world.workspace.url = "http://127.0.0.1"
    transport = httpx2.ASGITransport(create_app(world.workspace))
    async with httpx2.AsyncClient(
        transport=transport, base_url="http://127.0.0.1", follow_redirects=True
    ) as client:
        yield client


@pytest.fixture
async def mailbox(world):
    with Mailbox() as opened:
        await settings.change(world.owner, None, None, by_mail(opened))
        await invite(world, r="reviewer")
        yield opened


async def asked(world):
    await world.run(asking())
    return (await world.questions())[0]


async def pass_days(world, days):
    world.harness.clock.ahead += days * DAY
    await FollowUps().run(world.workspace)
    await send_all(world)


async def test_the_link_is_mailed_shows_one_question_and_takes_one_answer(world, guest, mailbox):
    question = await asked(world)
    await send_all(world)
    [mail] = mailbox.messages
    assert (mail["To"], question.link in mail.get_content()) == (THEM, True)

    before = await world.questions()
    assert (await guest.head(question.link)).status_code == 200
    page = (await guest.get(question.link)).text
    assert await world.questions() == before
    for text in ("Internal title", "<script>x", "/api/", "/jobs", "/inbox"):
        assert text not in page + mail.as_string()
    shown = {(await guest.get(it)).headers["content-type"] for it in re.findall('"(/ask/[^"]+)"', page)}
    assert shown == {"application/pdf", "image/jpeg"}
    private = (await world.steps())[0].result[2]
    assert (await guest.get(f"{question.link}/files/{private['file_id']}")).status_code == 404

    forged = await guest.post(question.link, data={"v.order": "7", "v.proof": json.dumps(private)})
    refused = await guest.post(
        question.link, data={"v.order": "0"}, files={"file.proof": ("a.txt", b"Proof")}
    )
    assert (forged.status_code, refused.status_code) == (422, 422)
    kept = re.search('name="v.proof" value="(.*?)"', refused.text)[1].replace("&#34;", '"')
    done = await guest.post(question.link, data={"v.order": "7", "v.proof": kept})
    again = await guest.post(question.link, data={"v.order": "8"})

    assert ("Thank you" in done.text, again.status_code) == (True, 409)
    assert (await world.settle()).result == [[7, ["Proof"], THEM]]
    assert (await guest.get(f"{question.link}/files/{question.document_id}")).status_code == 404


@pytest.mark.limit("LINK_DAYS")
async def test_reminders_go_out_until_the_link_runs_out_and_then_the_team_hears(world, guest, mailbox):
    question = await asked(world)
    for days in (0, 3, limits.LINK_DAYS - 4):
        await pass_days(world, days)
    assert (await guest.get(question.link)).status_code == 200

    await pass_days(world, 3)

    assert [(it["To"], it["Subject"][:9]) for it in mailbox.messages] == [
        (THEM, "Which ord"),
        (THEM, "Reminder:"),
        (THEM, "Reminder:"),
        ("r@casework.example", "Reminder:"),
    ]
    assert (await guest.post(question.link, data={"v.order": "7"})).status_code == 404
    assert (await world.questions())[0].link is None


async def test_an_operator_resends_and_revokes_the_link(world, guest, mailbox):
    question = await asked(world)
    await send_all(world)
    assert (await service.resend(world.owner, question.step_id)).link == question.link
    await send_all(world)

    await service.resend(world.owner, question.step_id)
    assert (await service.revoke(world.owner, question.step_id)).link is None
    await send_all(world)
    assert (await guest.get(question.link)).status_code == 404

    new = await service.resend(world.owner, question.step_id)
    await send_all(world)
    assert [(await guest.get(it.link)).status_code for it in (question, new)] == [404, 200]
    assert [new.link in it.get_content() for it in mailbox.messages if it["To"] == THEM] == [
        False,
        False,
        True,
    ]
    reviewer = Actor(world.workspace, Principal("r", "r", "r", Role.REVIEWER, None))
    assert (await inbox.get(reviewer, question.step_id)).link is None


@pytest.mark.limit("LINK_UPLOADS", "LINK_UPLOAD_BYTES")
async def test_the_uploads_of_a_link(world, guest, monkeypatch):
    question = await asked(world)
    monkeypatch.setattr(limits, "LINK_UPLOAD_BYTES", 100)

    async def send(number, size):
        files = [("file.proof", ("a.txt", b"x" * size))] * number
        return (await guest.post(question.link, data={"v.order": "0"}, files=files)).status_code

    assert [await send(*it) for it in [(1, 101), (limits.LINK_UPLOADS, 1), (1, 1)]] == [413, 422, 413]


def test_an_address_that_is_none_is_refused():
    assert AgentError.__name__ in testing.run(asking("a@b.example\r\nBcc: c@d.example")).error
