"""Budgets on running steps."""

import asyncio
import random
import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from casework import current_step
from casework.core.ledger.queries.common import PageRequest
from casework.core.model.clock import to_datetime, to_micros
from casework.core.model.errors import Forbidden, Invalid
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.core.workspace.principal import Principal
from casework.features.budgets import service as budgets
from casework.features.budgets.models import Allowance, period_at
from casework.features.inbox import service as inbox
from casework.features.jobs import cases
from casework.features.jobs import service as jobs
from casework.features.launching import service as launching
from casework.features.missions import service as missions
from casework.features.missions.service import NewMission
from support.waiting import soon
from support.world import open_world, over, single

pytestmark = pytest.mark.anyio


def spending(count, ran, cost="0.1", estimate="0.1", **options):
    async def buy(item):
        ran.append(item)
        await asyncio.sleep(0)
        current_step().add_cost(cost)

    async def work(case, item):
        await case.step("Buy", buy, item, estimate=estimate)

    return over(range(count), work, **{"concurrency": count} | options)


async def limit(world, scope, amount, **more):
    return await budgets.put(
        world.owner,
        scope.replace("MISSION", world.workspace.default_mission_id),
        Allowance(limit=amount, **more),
    )


@pytest.mark.parametrize("scope", ["workspace", "agents/subject", "missions/MISSION", "job"])
@pytest.mark.slow
async def test_200_cases_of_ten_cents_under_five_dollars_run_exactly_50_steps(world, scope):
    ran = []
    world.harness.deploy([agent := spending(200, ran)])
    budget = None if scope == "job" else await limit(world, scope, 5)

    job = await world.run(agent, budget={"limit": 5} if scope == "job" else None)

    budget = await budgets.get(world.owner, budget.scope if budget else f"jobs/{job.id}")
    assert (len(ran), job.cost, job.status, job.counts["awaiting"]) == (50, 5, "awaiting", 150)
    assert (budget.spent, budget.reserved, budget.waiting, budget.warning) == (5, 0, 150, True)
    assert {question.kind for question in await world.questions()} == {"budget"}


async def test_the_same_holds_with_several_runner_processes_on_postgresql(postgres, tmp_path):
    url, program = postgres.new_database(), Path(__file__).parents[2] / "support/spender.py"
    async with open_world(url, tmp_path) as world:
        world.harness.deploy([spending(0, [], concurrency=1)])
        job = await launching.create(
            world.owner, launching.Launch(agent="subject", budget={"limit": 5}, draft=True)
        )
        world.harness.runner.draining, world.job_id = True, job.id
        runners = [
            await asyncio.to_thread(
                subprocess.Popen,
                [sys.executable, program, url, job.id, tmp_path, str(number)],
                stdout=subprocess.PIPE,
                text=True,
            )
            for number in range(4)
        ]
        try:
            await soon(lambda: len(list(tmp_path.glob("ready-*"))) == 4)
            await launching.start(world.owner, job.id, launching.Start())
            ran = [int((await asyncio.to_thread(runner.communicate, timeout=90))[0]) for runner in runners]
        finally:
            for runner in runners:
                runner.kill()
        job = await world.owner.job(job.id)

    assert (sum(ran), job.cost, job.counts["awaiting"]) == (50, 5, 150)
    assert sum(count > 0 for count in ran) > 1


async def test_a_step_waits_for_others_reservations_without_asking_anybody(world):
    ran = []

    job = await world.run(spending(60, ran, cost="0.01", estimate="1"), budget={"limit": 3})

    assert (job.status, job.cost, len(ran)) == ("completed", Decimal("0.6"), 60)
    assert all(case.steps[0].question is None and case.steps[0].attempts == 1 for case in await world.cases())


async def test_raising_the_limit_in_the_inbox_resumes_every_step_as_far_as_it_reaches(world):
    ran = []
    await world.run(spending(10, ran), budget={"limit": "0.35"})
    question = (await world.questions())[0]
    assert "The job's budget of $0.35 has $0.05 left, and this step needs $0.10." in question.notice

    with pytest.raises(Invalid, match=r"needs a limit of at least \$0.40"):
        await inbox.answer(world.owner, question.step_id, {"limit": 0.39})
    reviewer = Actor(world.workspace, Principal("r", "r@casework.example", "R", Role.REVIEWER, None))
    with pytest.raises(Forbidden):
        await inbox.answer(reviewer, question.step_id, {"limit": 9})
    await inbox.answer(world.owner, question.step_id, {"limit": 0.7})
    job = await world.settle()
    assert (len(ran), len(await world.questions())) == (7, 3)

    await budgets.put(world.owner, f"jobs/{job.id}", None)
    assert ((await world.settle()).status, len(ran)) == ("completed", 10)


@pytest.mark.parametrize("period", ["day", "month"])
async def test_a_new_period_resumes_the_steps(world, period):
    ran = []
    world.harness.skip_to(period_at(period, world.harness.clock.now())[1])
    budget = await limit(world, "workspace", "0.2", period=period)

    await world.run(spending(5, ran))
    assert (len(ran), to_datetime(world.next_timer)) == (2, budget.renews_at)
    await world.skip_timer()
    assert (len(ran), len(await world.questions())) == (4, 1)
    job = await world.skip_timer()

    assert (job.status, await world.questions()) == ("completed", [])
    assert (await budgets.get(world.owner, "workspace")).spent == Decimal("0.1")


@pytest.mark.parametrize(
    ("now", "month"),
    [
        ("2027-12-31T23:59:59", ("2027-12-01", "2028-01-01")),
        ("2028-02-01T00:00", ("2028-02-01", "2028-03-01")),
    ],
)
def test_a_month_is_the_calendars(now, month):
    span = period_at("month", to_micros(datetime.fromisoformat(now).replace(tzinfo=UTC)))

    assert tuple(str(to_datetime(edge).date()) for edge in span) == month


async def test_a_step_without_an_estimate_runs_while_anything_is_left_and_a_free_one_always(world):
    ran = []
    await world.run(spending(5, ran, cost="0.4", estimate=None, concurrency=1), budget={"limit": 1})
    assert len(ran) == 3

    job = await world.run(spending(5, [], cost=0, estimate=0), budget={"limit": 0})
    assert job.status == "completed"


async def test_a_new_budget_counts_what_is_spent_and_reserved_also_after_a_job_is_deleted(world):
    go, inside = asyncio.Event(), []

    async def hold():
        inside.append(1)
        await go.wait()
        current_step().add_cost(2)

    async def work(case, item):
        await case.step("Hold", hold, estimate=2)

    await jobs.delete(world.owner, (await world.run(spending(3, []))).id)
    await world.start(single(work))
    await soon(lambda: inside)
    budget = await limit(world, "agents/subject", 3)
    go.set()

    assert (budget.spent, budget.reserved) == (Decimal("0.3"), 2)
    await world.settle()
    assert (await budgets.get(world.owner, budget.scope)).spent == Decimal("2.3")


@pytest.mark.parametrize("scope", ["job", "agents/parent"])
async def test_delegated_work_counts_in_the_budgets_of_whoever_delegated_it(world, scope):
    child = spending(4, ran := [])

    async def work(case, item):
        await case.delegate("Hand over", child, {})

    world.harness.deploy([parent := over(range(2), work, "parent")])
    budget = None if scope == "job" else await limit(world, scope, "0.5")
    job = await world.run(parent, others=[child], budget={"limit": "0.5"} if scope == "job" else None)

    assert (len(ran), job.cost, job.status) == (5, Decimal("0.5"), "awaiting")
    assert (await limit(world, budget.scope if budget else f"jobs/{job.id}", "0.5")).spent == Decimal("0.5")


async def test_each_attempt_reserves_and_a_failed_one_counts(world):
    def fail():
        current_step().add_cost(1)
        raise OSError("down")

    async def work(case, item):
        await case.step("Try", fail, estimate=1, retries=9)

    job = await world.run(single(work), budget={"limit": 3})

    assert (job.cost, job.status, (await world.steps())[0].attempts) == (3, "awaiting", 3)


async def test_a_stopped_step_settles_what_it_spent_and_frees_the_rest_for_another_job(world):
    inside = []

    async def hang():
        inside.append(current_step().add_cost(1))
        await asyncio.Event().wait()

    async def work(case, item):
        await case.step("Hang", hang, estimate=5)

    await limit(world, "workspace", 5)
    await world.start(hanging := single(work, "hanging"))
    await soon(lambda: inside)
    stopped = world.job_id
    await world.start(spending(1, ran := [], estimate=4), others=[hanging])
    while not ((found := await world.cases()) and found[0].steps):  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    assert (ran, found[0].steps[0].held_by) == ([], "workspace")
    await jobs.stop(world.owner, stopped)

    assert (await world.settle()).status == "completed"
    assert (await budgets.get(world.owner, "workspace")).spent == Decimal("1.1")


@pytest.mark.parametrize("seed", range(3))
async def test_no_mix_of_steps_and_budgets_overspends_or_gets_stuck(world, seed):
    dice = random.Random(seed)
    plans = [[(dice.randint(0, 9), dice.random(), dice.random() < 0.2) for _ in range(3)] for _ in range(40)]

    async def buy(most, share, fails):
        await asyncio.sleep(share / 200)
        current_step().add_cost(int(most * share))
        if fails and current_step().attempt == 1:
            raise OSError("once")

    async def work(case, plan):
        await asyncio.gather(
            *(case.step("Buy", buy, *it, estimate=it[0], retries=1, key=n) for n, it in enumerate(plan))
        )

    limits = {"workspace": dice.randint(60, 120), "missions/MISSION": dice.randint(60, 120)}
    for scope, amount in limits.items():
        await limit(world, scope, amount)
    job = await world.run(over(plans, work))

    left = min(limits.values()) - job.cost
    held = [step for case in await world.cases() for step in case.steps if step.status != "completed"]
    assert (left >= 0, job.status) == (True, "awaiting")
    assert all(step.status == "awaiting" and step.estimate > left for step in held)
    assert {(it.spent, it.reserved) for it in (await budgets.listing(world.owner, PageRequest())).items} == {
        (job.cost, 0)
    }


async def test_a_missions_budget_leaves_other_missions_alone_and_a_job_run_again_keeps_its_own(world):
    await limit(world, "missions/MISSION", 0)
    other = await missions.create(world.owner, NewMission(name="Other"))
    agent = spending(3, ran := [])
    job = await world.run(agent, mission_id=other.id, budget={"limit": "0.2"})

    world.job_id = (await launching.run_again(world.owner, job.id)).id
    await world.settle()

    assert len(ran) == 4


async def test_a_new_period_does_not_answer_whether_a_once_step_happened(world):
    tried = []

    def send():
        tried.append(current_step().add_cost(1))
        raise OSError("down")

    async def work(case, item):
        await case.step("Send", send, once=True, retries=1, estimate=1)

    await limit(world, "workspace", 1, period="month")
    await world.run(single(work))
    await world.stop()
    await cases.retry(world.owner, world.job_id, cases.Retry(case_ids=[(await world.cases())[0].id]))
    await world.settle()

    assert ([it.kind for it in await world.questions()], world.next_timer, len(tried)) == (
        ["unsure"],
        None,
        1,
    )
