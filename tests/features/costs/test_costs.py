"""Declared costs, the sums by group, and corrections."""

import threading
from datetime import date
from decimal import Decimal

import pytest

from casework import current_step
from casework.core.ledger.queries.common import PageRequest
from casework.core.model.clock import DAY
from casework.core.model.money import same_precision
from casework.features.audit.store import AuditFilter, audit_log
from casework.features.budgets import service as budgets
from casework.features.costs import service as costs
from casework.features.costs.store import CostFilter
from casework.features.jobs import service as jobs
from casework.features.missions import service as missions
from casework.features.missions.service import NewMission
from casework.testing import Reply
from support.models import asking, scripted
from support.waiting import soon
from support.world import over, single

pytestmark = pytest.mark.anyio


def buy():
    for _ in range(3):
        current_step().add_cost("0.1", units=2, provider="=Post")
    current_step().add_cost(1)


async def buying(case, item):
    await case.step("Buy", buy)


async def test_declared_costs_are_added_up_by_provider(world):
    await world.run(single(buying))

    assert [(it.provider, it.units, it.cost) for it in (await world.steps())[0].charges] == [
        ("=Post", 6, Decimal("0.3")),
        (None, None, 1),
    ]


async def test_costs_are_summed_by_mission_agent_model_and_day_and_outlive_their_jobs(world):
    other = await missions.create(world.owner, NewMission(name="Other"))
    await jobs.delete(world.owner, (await world.run(single(buying, "buyer"))).id)
    world.harness.clock.ahead += DAY
    async with scripted(world, lambda _: Reply("Yes", input_tokens=1_000, output_tokens=100)):
        await world.run(asking(model="local:priced"), mission_id=other.id)
        await world.run(asking(model="local:unpriced"))

    async def by(dimension, field, wanted=None):
        return [
            (getattr(row, field), row.cost, row.unpriced)
            for row in await costs.grouped(world.owner, [dimension], wanted or CostFilter())
        ]

    bought, asked = Decimal("1.3"), Decimal("0.0045")
    assert await by("mission", "mission") == [("General", bought, 1), ("Other", asked, 0)]
    assert await by("agent", "agent") == [("buyer", bought, 0), ("subject", asked, 1)]
    assert (await by("model", "model"))[2:] == [("local:priced", asked, 0), ("local:unpriced", None, 1)]
    (first, *_), (second, *_) = await by("day", "day")
    assert await by("day", "day", costs.between(first, first)) == [(first, bought, 0)]
    assert await by("day", "day", costs.between(second, date.max)) == [(second, asked, 1)]
    with (await costs.exported(world.owner, CostFilter(), "csv")).file as file:
        lines = file.read().decode().splitlines()
    assert (len(lines), ",'=Post,," in lines[2], ",local:unpriced,,1," in lines[3]) == (5, True, True)


async def test_a_correction_reaches_every_total_is_audited_and_frees_what_it_held(world):
    child = over(range(2), buying, "child", concurrency=1)

    async def work(case, item):
        await case.delegate("Hand over", child, {})

    job = await world.run(single(work), others=[child], budget={"limit": 1})
    [question] = await world.questions()
    wrong = f"{question.job_id}-0000001-00001-00001-002"

    charge = await costs.correct(
        world.owner, wrong, costs.Correction(cost="0.01", reason="Cents, not dollars")
    )
    job = await world.settle()

    totals = [
        job,
        await world.owner.mission(job.mission_id),
        (await world.steps())[0],
        *await costs.grouped(world.owner, [], CostFilter()),
    ]
    assert (charge.corrected, job.status) == (True, "completed")
    assert (
        {it.cost for it in totals}
        == {(await budgets.get(world.owner, f"jobs/{job.id}")).spent}
        == {Decimal("1.61")}
    )
    [entry] = (await world.ledger.read(audit_log, AuditFilter(action="cost.correct"), PageRequest())).items
    assert (entry.subject, entry.detail["was"], entry.detail["now"], entry.detail["reason"]) == (
        wrong,
        1,
        0.01,
        "Cents, not dollars",
    )


async def test_a_correction_is_not_undone_by_the_step_that_is_still_running(world):
    go, attempts = threading.Event(), []

    def twice():
        current_step().add_cost(10)
        attempts.append(current_step().id)
        if len(attempts) == 1:
            raise OSError("once")
        go.wait(30)

    async def work(case, item):
        await case.step("Twice", twice, retries=1)

    await world.start(single(work))
    await soon(lambda: len(attempts) == 2)
    await costs.correct(world.owner, f"{attempts[0]}-00001-001", costs.Correction(cost=1, reason="Wrong"))
    go.set()

    assert (await world.settle()).cost == (await world.steps())[0].cost == 11


async def test_repricing_gives_a_models_charges_their_cost_once(world):
    async with scripted(
        world, lambda _: Reply("Yes", input_tokens=1_000, cached_tokens=500, output_tokens=100)
    ):
        await world.run(asking(model="local:priced"))
        await world.run(asking(model="local:unpriced"))
    new = costs.Repricing(
        model="local:unpriced", price={"input": 2, "cached_input": 0, "output": 10}, reason="Known now"
    )

    first, again = await costs.reprice(world.owner, new), await costs.reprice(world.owner, new)

    job, mission = await world.settle(), await world.owner.mission(world.workspace.default_mission_id)
    assert ((first.charges, first.now), again.charges) == ((1, Decimal("0.002")), 0)
    assert (job.cost, job.unpriced, mission.cost, mission.unpriced) == (first.now, 0, Decimal("0.0065"), 0)


async def test_a_new_price_leaves_a_charge_that_was_corrected_singly(world):
    async with scripted(world, lambda _: Reply("Yes", input_tokens=1_000, output_tokens=0)):
        for _ in range(2):
            await world.run(asking(model="local:priced"))
    [charge] = (await world.steps())[0].charges
    await costs.correct(world.owner, charge.id, costs.Correction(cost=1, reason="As invoiced"))

    for price in (7, 8):
        new = costs.Repricing(model="local:priced", price={"input": price, "output": 0}, reason="New")
        assert (await costs.reprice(world.owner, new)).charges == 1

    assert (await world.owner.mission(world.workspace.default_mission_id)).cost == Decimal("1.008")


def test_amounts_that_stand_together_have_one_precision():
    amounts = [Decimal(it) for it in ("0.9", "0.365", "0.1", "1.365")]

    assert list(map(same_precision(amounts), amounts)) == ["$0.900", "$0.365", "$0.100", "$1.365"]
