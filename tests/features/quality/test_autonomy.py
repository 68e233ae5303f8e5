"""An agent earns the right to answer a question by itself, and loses it."""

import functools
import random

import pytest
from pydantic import BaseModel

from casework.core.ledger.queries.common import FULL_PAGE
from casework.core.model import limits
from casework.core.model.errors import Invalid
from casework.features.audit import service as audit
from casework.features.audit.store import AuditFilter
from casework.features.autonomy import service, store
from casework.features.autonomy.evidence import Evidence
from casework.features.autonomy.models import AutonomyPolicies, AutonomyPolicy
from casework.features.inbox import service as inbox
from casework.features.quality import service as quality
from casework.features.quality.agreement import share_of
from support.models import CLAUDE, scripted
from support.world import over

ENOUGH = Evidence().answers_needed(0.3)


class Fields(BaseModel):
    total: int


def clerk(totals, instructions=None, **options):
    async def check(case, total: int):
        if instructions:
            await case.llm("Read", "Read it.", model=CLAUDE, instructions=instructions)
        await case.ask("Check", Fields, initial={"total": total}, **options)
        return case.answered_by("Check")

    return over(totals, check)


def policy(**changes):
    return AutonomyPolicy(
        **{"agent": "subject", "question": "Check", "max_error": 0.3, "sample": 0} | changes
    )


async def agree(world, corrections=0):
    for number, question in enumerate(await world.questions()):
        await inbox.answer(
            world.owner, question.step_id, {"total": question.initial["total"] + (number < corrections)}
        )
    await world.settle()


async def earn(world, instructions=None, **changes):
    await world.run(clerk([1] * ENOUGH, instructions))
    await agree(world)
    return await service.replace_all(world.owner, world.workspace.default_mission_id, [policy(**changes)])


async def asked(world, *given, **options):
    await world.run(clerk(*given, **options))
    return [it.initial["total"] for it in await world.questions()]


async def actions(world):
    return [it.action for it in (await audit.audit_log(world.owner, AuditFilter(), FULL_PAGE)).items][::-1]


async def test_autonomy_begins_with_the_answer_that_proves_it(world, mission_id):
    await world.run(clerk([1] * (ENOUGH - 1)))
    await service.replace_all(world.owner, mission_id, [policy(when="total < 500")])
    await agree(world)
    assert await asked(world, [2]) == [2]
    await agree(world)

    assert await asked(world, [3, 500]) == [500]

    assert (await world.cases())[0].result is None
    assert [it for it in await actions(world) if "auto" in it] == [
        "autonomy.set",
        "autonomy.began",
        "question.answer_automatically",
    ]
    [figures] = (await quality.agreement(world.owner, "subject")).items
    assert (figures.answered, figures.automatic) == (ENOUGH, 1)


async def test_samples_go_to_people_and_can_end_it(lite, monkeypatch):
    mission_id = lite.workspace.default_mission_id
    monkeypatch.setattr(store, "_chance", random.Random(1))
    await earn(lite, sample=0.25)

    assert 4 <= len(await asked(lite, [1] * 40)) <= 16
    await agree(lite, corrections=40)

    assert len(await asked(lite, [1] * 5)) == 5
    assert "autonomy.ended" in await actions(lite)
    assert not (await service.get(lite.owner, mission_id)).policies[0].automatic


async def test_other_instructions_end_it_and_people_are_told(lite):
    async with scripted(lite, lambda request: "Read."):
        await earn(lite, "Be exact.")
        assert await asked(lite, [1], "Be exact.") == []

        assert await asked(lite, [1], "Be quick.") == [1]

    assert "autonomy.ended" in await actions(lite)
    told = await lite.ledger.read(lambda db: db.exec_driver_sql("SELECT type FROM notices").scalars().all())
    assert told == ["autonomy.ended"]


async def test_some_questions_are_never_automatic(lite):
    await earn(lite)

    async def approve(case, item):
        await case.approve("Check")

    assert await asked(lite, [1], outside="driver@carrier.example") == [1]
    assert await asked(lite, [1], by=lite.owner.who.email) == [1]
    assert (await lite.run(over([1], approve))).status == "awaiting"


@pytest.mark.limit("POLICIES")
async def test_a_policy_is_tried_on_past_cases_and_checked(lite):
    mission_id = lite.workspace.default_mission_id
    await lite.run(clerk([1] * (ENOUGH + 3)))
    await agree(lite)
    await lite.run(clerk([1, 900]))
    await agree(lite, corrections=2)

    tried = await service.preview(lite.owner, mission_id, policy(when="total < 500"))

    assert (tried.answered, tried.covered, tried.automatic, tried.missed) == (ENOUGH + 5, ENOUGH + 4, 4, 1)
    assert (await service.get(lite.owner, mission_id)).policies == []
    assert (
        "Check its title"
        in (await service.preview(lite.owner, mission_id, policy(question="Chek"))).warnings[0]
    )
    with pytest.raises(Invalid, match="totl"):
        await service.replace_all(lite.owner, mission_id, [policy(when="totl < 500")])
    with pytest.raises(ValueError, match="at most 100 items"):
        AutonomyPolicies(policies=[policy(question=str(it)) for it in range(limits.POLICIES + 1)])


def ever_granted(is_shown, rate, seed, answers=400):
    chance, corrected = random.Random(seed), 0
    return any(
        is_shown(number, corrected := corrected + (chance.random() < rate))
        for number in range(1, answers + 1)
    )


def test_the_bound_holds_although_it_is_looked_at_after_every_answer():
    """An agent whose error rate is just at the limit must earn autonomy in at most 5% of all histories."""

    @functools.cache
    def ours(answered, corrected):
        return Evidence(answered, corrected).shows_rate_below(0.1)

    @functools.cache
    def ordinary(answered, corrected):
        return share_of([True] * corrected + [False] * (answered - corrected))["high"] < 0.1

    def share(is_shown, rate):
        return sum(ever_granted(is_shown, rate, seed) for seed in range(1_000)) / 1_000

    assert share(ours, 0.1) <= 0.05 < share(ordinary, 0.1)
    assert share(ours, 0.02) > 0.99


def test_a_long_good_record_does_not_hide_an_agent_that_has_become_worse():
    known = Evidence(100_000, 0)

    for _ in range(3):
        known = known.after(True, 0.02)

    assert not known.shows_rate_below(0.02)
