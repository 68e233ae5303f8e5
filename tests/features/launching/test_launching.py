"""Drafts, previews, set times and schedules."""

import asyncio
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from casework.core.ledger.queries.common import PageRequest
from casework.core.ledger.queries.jobs import JobFilter
from casework.core.model.clock import DAY, to_datetime, to_micros
from casework.core.model.cron import next_run
from casework.core.model.errors import Conflict, Invalid
from casework.core.workspace.launch import Plan
from casework.features.jobs import cases
from casework.features.jobs import service as jobs
from casework.features.launching import service as launching
from casework.features.launching.service import Configuration, Start
from casework.features.missions import service as missions
from casework.features.missions.service import MissionEdit
from casework.features.resources import service as resources
from casework.features.schedules import service as schedules
from casework.features.schedules.hooks import Schedules
from casework.features.screens import actions
from casework.features.screens import service as screens
from support.agents import office


async def all_jobs(world):
    return (await jobs.listing(world.owner, JobFilter(), PageRequest())).items


async def test_a_draft_is_edited_set_up_and_then_started(world, mission_id):
    job = await world.run(office.agent, {"letters": 7})
    assert (job.status, job.draft, job.revision) == ("pending", True, 1)
    assert (await launching.input_of(world.owner, job.id)).errors[0]["field"] == "letters"
    with pytest.raises(Invalid, match="letters"):
        await launching.start(world.owner, job.id, Start())

    await launching.configure(
        world.owner, job.id, Configuration(revision=1, input={"letters": ["A"]}, title="Mail")
    )
    await actions.act(world.owner, "job", job.id, "stock_up", {}, None)
    job = await world.settle()
    assert (job.status, job.title, job.lanes["setup"]["completed"], job.started_at) == (
        "pending",
        "Mail",
        1,
        None,
    )
    assert [it.rows for it in await resources.listing(world.owner, mission_id)] == [1]

    with pytest.raises(Conflict, match="revision 2"):
        await launching.start(world.owner, job.id, Start(revision=1))
    await launching.start(world.owner, job.id, Start(revision=2))
    await world.settle()
    assert (await world.answer()).result == [{"letter": "Hello, A", "scans": []}]
    with pytest.raises(Conflict, match="no longer pending"):
        await launching.configure(world.owner, job.id, Configuration(revision=2, input={}))
    with pytest.raises(Conflict, match="does not have the action"):
        await actions.act(world.owner, "job", job.id, "stock_up", {}, None)


async def test_a_discarded_draft_cannot_be_started_by_a_retry(world):
    await world.start(office.agent)
    job = await world.stop()

    with pytest.raises(Conflict):
        await cases.retry(world.owner, job.id, cases.Retry(case_ids=[f"{job.id}-0000000"]))


async def test_of_two_edits_of_one_revision_the_second_is_refused_and_changes_nothing(world):
    await world.start(office.agent)
    edits = [Configuration(revision=1, input={"letters": [name]}) for name in "AB"]

    outcomes = await asyncio.gather(
        *(launching.configure(world.owner, world.job_id, e) for e in edits), return_exceptions=True
    )

    [saved] = [
        edit for edit, outcome in zip(edits, outcomes, strict=True) if not isinstance(outcome, Conflict)
    ]
    draft = await launching.input_of(world.owner, world.job_id)
    assert (draft.revision, draft.input) == (2, saved.input)


async def test_a_preview_checks_the_input_and_starts_nothing(world, mission_id):
    shown = await screens.preview(world.owner, Plan(agent="office", input={"letters": ["A", "B"]}))

    assert (shown.blocks[0].value, shown.blocks[1].rows) == (2, [{"item": "A"}, {"item": "B"}])
    with pytest.raises(Invalid, match="letters"):
        await screens.preview(world.owner, Plan(agent="office", input={"letters": 1}))
    assert await all_jobs(world) == []


async def test_running_again_makes_a_new_job_with_the_same_input(world):
    old = await world.run(office.agent, {"letters": ["A"]}, draft=False, title="Mail")

    new = await world.owner.job((await launching.run_again(world.owner, old.id)).id)

    assert (new.id != old.id, new.title, new.draft) == (True, "Mail", True)
    assert (await launching.input_of(world.owner, new.id)).input["letters"] == ["A"]


@pytest.mark.parametrize("hurried", [False, True])
async def test_a_job_waits_for_its_time_unless_it_is_started_sooner(world, hurried):
    later = datetime.now(UTC) + timedelta(days=3)
    job = await world.run(office.agent, start_at=later)
    assert (job.status, job.draft, job.start_at, world.next_timer) == (
        "pending",
        False,
        later,
        to_micros(later),
    )

    if hurried:
        await launching.start(world.owner, job.id, Start())
    job = await (world.settle() if hurried else world.skip_timer())

    assert (job.status, job.started_at >= later) == ("awaiting", not hurried)


async def test_missed_runs_happen_once_and_a_schedule_that_is_off_runs_never(world, mission_id):
    new = schedules.NewSchedule(agent="office", cron="0 7 * * *", timezone="Asia/Tokyo")
    schedule = await schedules.create(world.owner, new)
    assert await Schedules().run(world.workspace) == to_micros(schedule.next_at)
    assert (schedule.next_at.hour, await all_jobs(world)) == (22, [])

    world.harness.clock.ahead += 10 * DAY
    soonest, _ = await asyncio.gather(Schedules().run(world.workspace), Schedules().run(world.workspace))

    [job] = await all_jobs(world)
    assert (job.draft, (await schedules.get(world.owner, schedule.id)).last_job_id) == (False, job.id)
    assert 0 < soonest - world.harness.clock.now() <= DAY

    await schedules.edit(world.owner, schedule.id, schedules.ScheduleEdit(enabled=False))
    world.harness.clock.ahead += 10 * DAY
    assert (await Schedules().run(world.workspace), len(await all_jobs(world))) == (None, 1)


async def test_a_schedule_is_turned_off_when_its_agent_has_left_the_mission(world, mission_id):
    await schedules.create(world.owner, schedules.NewSchedule(agent="office", cron="* * * * *"))
    await missions.edit(world.owner, mission_id, MissionEdit(agents=[]))
    world.harness.clock.ahead += DAY

    assert (await Schedules().run(world.workspace), await all_jobs(world)) == (None, [])
    [schedule] = (await schedules.listing(world.owner, mission_id, PageRequest())).items
    assert "not one of the agents of the mission 'General'" in schedule.trouble
    with pytest.raises(Invalid, match="Add it to the mission"):
        await schedules.edit(world.owner, schedule.id, schedules.ScheduleEdit(enabled=True))


@pytest.mark.parametrize(
    "zone", ["Europe/Paris", "America/New_York", "Australia/Lord_Howe", "America/Santiago"]
)
@pytest.mark.parametrize("cron", ["30 2 * * *", "45 1 * * *", "0 0 * * *", "30 23 * * *"])
@pytest.mark.parametrize("late_minutes", [0, 40])
def test_a_daily_schedule_runs_once_each_day_across_daylight_saving(zone, cron, late_minutes):
    """Also when the server was late, and so looks for the next run from within the repeated hour."""
    runs = [next_run(cron, zone, to_micros(datetime(2027, 1, 1, 12, tzinfo=UTC)))]
    for _ in range(366):
        runs.append(next_run(cron, zone, runs[-1] + late_minutes * 60_000_000))

    days = [to_datetime(run).astimezone(ZoneInfo(zone)).date() for run in runs]
    assert {later - earlier for earlier, later in pairwise(days)} == {timedelta(days=1)}


@pytest.mark.parametrize(
    ("cron", "zone", "words"),
    [
        ("daily", "UTC", "Write five fields"),
        ("* * * * * *", "UTC", "Write five fields"),
        ("0 0 30 2 *", "UTC", "day-of-month"),
        pytest.param("9" * 5_000 + " * * * *", "UTC", "over 300 characters", id="digits"),
        ("0 7 * * *", "Europe/Pariss", "Did you mean 'Europe/Paris'"),
        ("0 7 * * *", "../../etc/passwd", "There is no zone"),
        ("0 7 * * *", "Europe", "There is no zone"),
    ],
)
def test_a_bad_schedule_says_what_to_write(cron, zone, words):
    with pytest.raises(Invalid, match=words):
        next_run(cron, zone, 0)
