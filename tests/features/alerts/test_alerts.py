"""People hear of a failure once, and hear when it is over."""

import json
from datetime import timedelta

from sqlalchemy import select

from casework import Agent
from casework.core.ledger.queries.common import PageRequest
from casework.core.model.clock import SECOND, to_datetime
from casework.features.alerts import service
from casework.features.alerts.models import Subscription
from casework.features.alerts.store import subscribe
from casework.features.alerts.watching import WatchForTrouble
from casework.features.jobs import service as jobs
from casework.features.missions import service as missions
from casework.features.notifications.tables import messages
from casework.features.schedules import service as schedules
from casework.features.schedules.hooks import Schedules
from casework.features.settings import service as settings
from support.listener import listening
from support.notifying import invite, send_all
from support.waiting import eventually
from support.world import Review, over, single

MAIL = {"smtp_host": "127.0.0.1", "mail_from": "c@casework.example"}
MINUTE = 60 * SECOND


def fragile(trouble):
    agent = Agent("fragile")

    def call():
        if trouble:
            raise ConnectionError(trouble[0])

    @agent.job
    async def run(job):
        await job.step("Call", call)

    return agent


async def watch(world, after=0):
    """Return the kind and the count of each open alert."""
    world.harness.skip_to(world.ledger.clock.now() + after)
    await WatchForTrouble().run(world.workspace)
    return [(it.kind, it.count) for it in (await service.listing(world.owner, True, PageRequest())).items]


async def queued(world):
    rows = await world.ledger.read(lambda db: db.execute(select(messages).order_by(messages.c.id)).all())
    return sorted((it.recipient.partition("@")[0], json.loads(it.body)[1]["subject"]) for it in rows)


async def test_jobs_that_fail_for_one_cause_are_one_alert_until_they_are_retried(world):
    await invite(world, olga="operator", rita="reviewer", outsider="operator")
    await settings.change(world.owner, None, None, MAIL)
    agent, failed = fragile(trouble := [""]), []
    for number in range(3):
        trouble[0] = f"Order {number} is lost"
        failed.append((await world.run(agent)).id)
        assert await watch(world) == [("job_failed", number + 1)]

    trouble.clear()
    for job_id in failed:
        assert await watch(world)
        await jobs.retry(world.owner, job_id)
        await world.settle()

    assert await watch(world) == []
    assert await queued(world) == [
        ("olga", "A job of fragile has failed"),
        ("olga", "Over: 3 jobs of fragile have failed"),
    ]


async def test_a_later_success_ends_an_alert_and_so_does_dismissing_it(lite):
    agent = fragile(trouble := ["Down"])
    await lite.run(agent)
    trouble.clear()
    await lite.run(agent)
    assert (await watch(lite), await watch(lite, 6 * MINUTE)) == ([("job_failed", 1)], [])

    trouble.append("Down")
    await lite.run(agent)
    await watch(lite)
    await service.dismiss(lite.owner, (await service.listing(lite.owner, True, PageRequest())).items[0].id)

    assert await watch(lite) == []


async def test_people_and_channels_get_the_kinds_that_they_chose(lite):
    await lite.ledger.write(subscribe, await invite(lite, rita="reviewer"), ["job_failed"])
    await lite.ledger.write(subscribe, await invite(lite, olga="operator"), ["work_overdue"])
    hook = {"webhook_url": "http://127.0.0.1:9", "webhook_secret": "hush hush", "webhook_events": "leave out"}
    await settings.change(lite.owner, None, None, MAIL | hook)
    await service.subscribe(lite.owner, "webhook", Subscription(kinds=[]))

    await lite.run(fragile(["Down"]))
    await watch(lite)

    assert await queued(lite) == [("rita", "A job of fragile has failed")]


async def test_a_high_rate_of_failed_cases_is_an_alert_for_an_hour(world):
    async def work(case, item):
        return 1 / (item % 4)

    await world.run(over(range(9), work))
    assert await watch(world) == []
    await world.run(over(range(3), work))

    assert (await watch(world), await watch(world, 61 * MINUTE)) == ([("failure_rate", 4)], [])


async def test_overdue_questions_work_and_broken_schedules(world):
    async def work(case, item):
        await case.ask("Fine?", Review, due=timedelta(minutes=1))

    await world.run(over([1, 2], work))
    assert (await watch(world), await watch(world, 2 * MINUTE)) == ([], [("question_overdue", 2)])
    await world.answer()
    assert await watch(world) == []

    await world.start(single(work), start_at=to_datetime(world.ledger.clock.now() + MINUTE))
    await world.settle()
    world.harness.deploy([])
    assert await watch(world, 17 * MINUTE) == [("work_overdue", 1)]
    await world.stop()
    world.harness.deploy([single(work)])
    made = await schedules.create(world.owner, schedules.NewSchedule(agent="subject", cron="* * * * *"))
    await missions.edit(world.owner, made.mission_id, missions.MissionEdit(agents=[]))
    await watch(world, 2 * MINUTE)
    await Schedules().run(world.workspace)
    assert await watch(world) == [("trigger_broken", 1)]
    await schedules.delete(world.owner, made.id)
    assert await watch(world) == []


async def test_the_webhook_gets_each_ended_job_and_failed_case_once(world):
    async def work(case, item):
        return 1 / item

    got = []
    with listening(lambda _, body: (got.append(json.loads(body)), (200, {}))[1]) as url:
        await settings.change(world.owner, None, None, {"webhook_url": url, "webhook_secret": "hush hush"})
        completed, failed = await world.run(over([0, 1], work)), await world.run(fragile(["Down"]))
        await watch(world)
        await watch(world)
        await send_all(world)

    assert sorted((it["type"], it["data"].get("id"), it["data"].get("error")) for it in got) == [
        ("alert.opened", None, None),
        ("case.failed", f"{completed.id}-0000001", "ZeroDivisionError: division by zero"),
        ("job.completed", completed.id, None),
        ("job.failed", failed.id, "ConnectionError: Down"),
    ]


def test_a_mailbox_that_does_not_work_is_an_alert_and_metrics_name_the_agent(server, account):
    (server.project / "casework.toml").write_text(account.toml())
    server.environment["MAIL_PASSWORD"] = "not the password"
    server.add("accounts_payable", "_invoices", "_sample_invoices", "assorted").start()
    server.patch("/settings", {"alert_overdue_minutes": 0})
    eventually(lambda: server.get("/triggers")["items"][0]["problem"])

    server.at_rest(server.launch("fragile", {"paths": ["/nowhere"]}))

    eventually(
        lambda: (
            {it["kind"] for it in server.get("/alerts", open=True)["items"]}
            == {"job_failed", "trigger_broken"}
        )
    )
    assert "The mailbox invoices does not work" in server.http.get("/").text
    metrics = server.http.get("/metrics").text
    assert 'casework_agent_ended_total{agent="fragile",level="case",status="failed"} 1.0' in metrics
    assert 'casework_open_alerts{agent="fragile",kind="job_failed"} 1.0' in metrics
