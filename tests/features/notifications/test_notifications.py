import base64
import hmac
import json
from datetime import UTC, datetime, timedelta

import pytest

from casework import current_step
from casework.core.ledger.queries.common import PageRequest
from casework.core.model.clock import DAY
from casework.core.model.errors import Invalid
from casework.features.approvals.hooks import FollowUps
from casework.features.budgets import service as budgets
from casework.features.budgets.models import Allowance, period_at
from casework.features.inbox import service as inbox
from casework.features.notifications import service as notifications
from casework.features.notifications import webhook
from casework.features.notifications.sending import SendNotifications
from casework.features.people import service as people
from casework.features.settings import service as settings
from support.listener import listening
from support.mail import Mailbox
from support.notifying import by_mail, invite, send_all
from support.waiting import eventually
from support.world import Review, over


@pytest.fixture
def mailbox():
    with Mailbox() as opened:
        yield opened


async def ask(case, assignee):
    await case.ask("Pay?\r\nBcc: x@casework.example", Review, assignee=assignee)


def heard(mailbox):
    return sorted((mail["To"].partition("@")[0], mail["Subject"]) for mail in mailbox.messages)


@pytest.mark.slow
async def test_a_thousand_questions_are_one_message_to_each_person_who_can_answer(world, mailbox):
    await settings.change(world.owner, None, None, by_mail(mailbox))
    await invite(world, r="reviewer", o="operator", v="viewer", a="admin", outsider="reviewer")
    await world.run(over([None] * 999 + ["r@casework.example"], ask))

    await send_all(world)

    assert heard(mailbox) == [("o", "999 questions wait for you"), ("r", "1,000 questions wait for you")]
    assert mailbox.messages[0].get_content().count("/steps/") == 20


async def test_later_questions_wait_for_the_next_digest_and_answered_ones_drop_out(world, mailbox):
    await settings.change(world.owner, None, None, by_mail(mailbox))
    await invite(world, a="admin")
    await world.run(over([None], ask, title="First"))
    await send_all(world)
    sent_at = world.harness.clock.now()
    for title in ("Answered", "Second", "Third"):
        await world.run(over([None], ask, title=title))
        if title == "Answered":
            await world.answer()

    assert await SendNotifications().run(world.workspace) > sent_at + 200_000_000
    await send_all(world)
    assert heard(mailbox) == [("a", "2 questions wait for you"), ("a", "First: Pay? Bcc: x@casework.example")]

    await invite(world, r="reviewer")
    await inbox.assign(world.owner, (await world.questions())[0].step_id, "r@casework.example")
    await send_all(world)
    assert heard(mailbox)[2][0] == "r"


@pytest.mark.slow
async def test_a_webhook_is_signed_and_tried_again_with_the_same_id(world, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    calls, key = [], b"0123456789abcdef"
    with listening(
        lambda request, body: (calls.append((request.headers, body)) or (500 if len(calls) < 3 else 200), {})
    ) as url:
        with pytest.raises(Invalid, match="needs its secret"):
            await settings.change(world.owner, None, None, {"webhook_url": url})
        secret = f"whsec_{base64.b64encode(key).decode()}"
        await settings.change(world.owner, None, None, {"webhook_url": url, "webhook_secret": secret})
        await world.run(over([None] * 3, ask))
        await send_all(world)

    headers, body = calls[-1]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert (
        headers["webhook-signature"] == f"v1,{base64.b64encode(hmac.digest(key, signed, 'sha256')).decode()}"
    )
    assert [sent["webhook-id"] for sent, _ in calls] == [headers["webhook-id"]] * 3
    assert json.loads(body)["data"]["count"] == 3
    assert json.loads(body)["text"].startswith("3 questions wait for you")


async def test_slack_is_shown_a_title_as_text_and_teams_gets_a_card(lite, monkeypatch):
    async def shout(case, item):
        await case.ask("<!channel> [pay](x)", Review)

    monkeypatch.setenv("no_proxy", "*")
    calls = []
    with listening(lambda _, body: (calls.append(json.loads(body)) or 200, {})) as url:
        await settings.change(lite.owner, None, None, {"webhook_url": url, "webhook_secret": "a" * 32})
        for teams_hosts in ((), ("127.0.0.1",)):
            monkeypatch.setattr(webhook, "_TEAMS_HOSTS", teams_hosts)
            await lite.run(over([None], shout))
            await send_all(lite)

    slack, teams = calls
    assert "&lt;!channel&gt;" in slack["text"]
    [run] = teams["attachments"][0]["content"]["body"][0]["inlines"]
    assert (teams["type"], run["type"], run["text"].endswith("<!channel> [pay](x)")) == (
        "message",
        "TextRun",
        True,
    )


async def test_a_budget_warns_its_people_once_in_each_period_at_80_percent(world, mailbox, monkeypatch):
    async def spend(case, amount):
        await case.step("Spend", lambda: current_step().add_cost(amount))

    monkeypatch.setenv("no_proxy", "*")
    calls, daily = [], Allowance(limit=10, period="day")
    world.harness.skip_to(period_at("day", world.harness.clock.now())[1])
    await invite(world, o="operator", a="admin")
    await budgets.put(world.owner, f"missions/{world.workspace.default_mission_id}", daily)
    with listening(lambda _, body: (calls.append(json.loads(body)) or 200, {})) as url:
        await settings.change(
            world.owner, None, None, by_mail(mailbox) | {"webhook_url": url, "webhook_secret": "secret"}
        )
        for amount, days in (("7.99", 0), ("0.01", 0), (1, 1), (9, 0)):
            await world.run(over([amount], spend))
            await send_all(world)
            world.harness.clock.ahead += days * DAY

    assert heard(mailbox) == [
        ("o", f"The mission General has spent ${spent}.00 of $10.00 a day") for spent in (8, 9)
    ]
    assert [(call["type"], call["data"]["spent"]) for call in calls] == [
        ("budget.warning", 8),
        ("budget.warning", 9),
    ]


async def test_a_message_that_cannot_be_sent_is_given_up_with_the_reason(world, mailbox):
    mailbox.refusing = True
    await settings.change(world.owner, None, None, by_mail(mailbox))
    await invite(world, a="admin")
    await world.run(over([None], ask))

    await send_all(world)

    [message] = (await notifications.listing(world.owner, PageRequest())).items
    assert (message.attempts, message.sent_at, message.due_at) == (35, None, None)
    assert "Try later" in message.error


def test_a_message_and_a_start_time_outlive_a_kill(server, mailbox):
    mailbox.refusing = True
    server.add("greeter").start().patch("/settings", by_mail(mailbox))
    server.person("admin")
    server.launch("greeter", {"names": ["Ada"]})
    eventually(lambda: server.get("/notifications")["items"][0]["error"], ignoring=IndexError)
    later = server.launch(
        "greeter", {"names": []}, start_at=(datetime.now(UTC) + timedelta(seconds=4)).isoformat()
    )

    server.kill()
    mailbox.refusing = False
    job = server.start().at_rest(later)

    assert eventually(lambda: mailbox.messages)[0]["Subject"] == "Hello Ada: Send it?"
    assert (job["status"], job["started_at"] >= job["start_at"]) == ("completed", True)


@pytest.mark.parametrize(
    ("scope", "told"), [("workspace", "a"), ("agents/subject", "a"), ("missions/{}", "o")]
)
async def test_a_budget_that_stops_work_is_named_to_those_who_can_raise_it(world, mailbox, scope, told):
    async def spend(case, item):
        await case.step("Spend", int, estimate=2)

    await settings.change(world.owner, None, None, by_mail(mailbox))
    await invite(world, r="reviewer", o="operator", a="admin")
    world.harness.deploy([agent := over([None], spend)])
    await budgets.put(world.owner, scope.format(world.workspace.default_mission_id), Allowance(limit=1))
    await world.run(agent)

    await send_all(world)

    [(recipient, subject)] = heard(mailbox)
    assert (recipient, scope[:5] in subject, "budget holds up 1 step" in subject) == (told, True, True)
    assert "budget of $1.00" in mailbox.messages[0].get_content()


async def test_a_budget_that_is_nearly_spent_when_it_is_set_warns_once(lite, mailbox):
    async def spend(case, amount):
        await case.step("Spend", lambda: current_step().add_cost(amount))

    await settings.change(lite.owner, None, None, by_mail(mailbox))
    await invite(lite, a="admin")
    await lite.run(over([9], spend))

    for limit in (10, 11):
        await budgets.put(lite.owner, "workspace", Allowance(limit=limit))
        await send_all(lite)

    assert heard(mailbox) == [("a", "The workspace has spent $9.00 of $10.00")]


@pytest.mark.parametrize("change", [None, {"notify": False}, {"disabled": True}, {"mission_ids": []}])
async def test_the_admins_hear_of_a_question_that_its_only_reviewer_will_not_see(world, mailbox, change):
    await settings.change(world.owner, None, None, by_mail(mailbox))
    await invite(world, a="admin")
    reviewer = await invite(world, joined=change is not None, r="reviewer")
    await world.run(over(["r@casework.example"], ask))
    await send_all(world)

    await people.edit(world.owner, reviewer, people.PersonEdit(**change or {}))
    await send_all(world)

    assert [name for name, _ in heard(mailbox)] == ["a", "r"]


async def test_questions_from_before_mail_was_set_up_are_told_of(world, mailbox):
    await invite(world, a="admin")
    await world.run(over([None] * 2, ask))
    await send_all(world)

    await settings.change(world.owner, None, None, by_mail(mailbox))
    await send_all(world)

    assert heard(mailbox) == [("a", "2 questions wait for you")]


async def test_queued_mail_does_not_go_to_somebody_who_has_left_the_mission(world, mailbox):
    mailbox.refusing = True
    await settings.change(world.owner, None, None, by_mail(mailbox))
    reviewer = await invite(world, r="reviewer")
    await world.run(over([None], ask))
    await send_all(world, 3)

    await people.set_member(world.owner, world.workspace.default_mission_id, reviewer, False)
    mailbox.refusing = False
    await send_all(world)

    [message] = (await notifications.listing(world.owner, PageRequest())).items
    assert (mailbox.messages, message.error) == ([], "Its recipient may no longer see this.")


async def test_reminders_and_an_escalation_reach_those_who_may_answer(lite, mailbox):
    await settings.change(lite.owner, None, None, by_mail(mailbox))
    await invite(lite, r="reviewer", d="reviewer", other="reviewer")

    async def approve(case, item):
        later = {"remind": 86_400, "escalate_after": 100_000, "escalate_to": "d@casework.example"}
        await case.approve("Pay?", by="r@casework.example", **later)

    await lite.run(over([None], approve, title="Invoice"))
    for told in (["r"], ["r", "r"], ["d", "r", "r", "r"]):
        await send_all(lite)
        assert [name for name, _ in heard(mailbox)] == told
        lite.harness.skip_to(await FollowUps().run(lite.workspace))
        await FollowUps().run(lite.workspace)
    assert ("r", "Reminder: Invoice: Pay?") in heard(mailbox)


@pytest.mark.slow
async def test_apprise_tells_each_of_its_services_once_and_keeps_its_urls_secret(lite):
    heard_by = []

    def answer(request, body):
        heard_by.append((request.path, json.loads(body)))
        return 500 if "broken" in request.path else 200, {}

    with pytest.raises(Invalid, match="URL 1 is not one that Apprise knows"):
        await settings.change(lite.owner, None, None, {"apprise_urls": "nonsense://token"})
    with listening(answer) as url:
        base = url.replace("http", "json")
        saved = await settings.change(lite.owner, None, None, {"apprise_urls": f"{base}/good {base}/broken"})
        await lite.run(over([None], ask, title="<b>Bill</b>"))
        await send_all(lite)

    [question], [sent] = (
        await lite.questions(),
        (await notifications.listing(lite.owner, PageRequest())).items,
    )
    assert [path for path, _ in heard_by] == ["/good", "/broken"]
    assert heard_by[0][1]["title"].startswith("<b>Bill</b>: Pay?")
    assert heard_by[0][1]["message"].endswith(f"/steps/{question.step_id}")
    assert ("did not take" in sent.error, base in f"{saved.values}{sent}") == (True, False)
