"""Questions, timers and delegations."""

import asyncio
import gc
import weakref
from datetime import timedelta
from decimal import Decimal

import pytest
from pydantic import BaseModel, field_validator

from casework import Agent, DelegationFailed, current_step
from casework.core.model.errors import Conflict, Invalid
from casework.features.inbox import service as inbox
from casework.features.jobs import service as jobs
from support.world import Review, over, single


async def test_a_question_shows_who_answered_and_what(world):
    async def work(case, item):
        return (await case.ask("Send it?", Review, show={"to": "Grace"}, assignee="legal")).note

    job = await world.run(single(work))
    [question] = await world.questions()
    assert (job.status, job.counts["awaiting"]) == ("awaiting", 1)
    assert (question.kind, question.show, question.assignee) == ("question", {"to": "Grace"}, "legal")

    assert (await world.answer(approved=True, note="ok")).result == ["ok"]
    [step] = await world.steps()
    assert (step.question.answered_by, step.question.answer) == ("owner", {"approved": True, "note": "ok"})


@pytest.mark.parametrize("caught", [Exception, BaseException])
async def test_no_except_clause_swallows_a_wait(world, caught):
    ran = []

    async def work(case, item):
        try:
            await case.ask("Go on?", Review)
        except caught:
            await case.step("Wrong branch", ran.append, "wrong")
            return "swallowed"
        finally:
            await case.step("Clean up", ran.append, "cleaned")
        return "answered"

    assert ((await world.run(single(work))).status, ran) == ("awaiting", [])
    assert ((await world.answer()).result, ran) == (["answered"], ["cleaned"])


async def test_a_loop_that_catches_everything_cannot_hold_the_runner(world):
    tasks = []

    async def work(case, item):
        tasks.append(asyncio.current_task())
        for number in range(10**9):
            try:
                return (await case.ask("Go on?", Review, key=number)).approved
            except asyncio.CancelledError:
                continue

    assert (await world.run(single(work))).status == "awaiting"
    assert (await world.answer()).result == [True]
    assert asyncio.all_tasks().isdisjoint(tasks), "closing the event loop would wait for ever"


async def test_steps_in_flight_finish_before_the_case_waits(world):
    async def work(case, item):
        async def branch():
            await case.step("Slow", asyncio.sleep, 0.05)
            await case.step("Next", int)

        await asyncio.gather(case.ask("One?", Review), branch(), case.ask("Two?", Review))

    await world.run(single(work))

    assert dict(await world.outline()) == {
        "One?": "awaiting",
        "Two?": "awaiting",
        "Slow": "completed",
        "Next": "completed",
    }
    assert (await world.answer()).status == "completed"


@pytest.mark.slow
async def test_a_waiting_case_holds_no_memory_task_or_slot(world):
    class Heavy:
        pass

    alive = weakref.WeakSet()

    async def work(case, item):
        alive.add(held := Heavy())
        await case.ask("Go on?", Review)
        return bool(held)

    before = len(asyncio.all_tasks())
    job = await world.run(over(range(30), work, concurrency=2))
    gc.collect()

    assert job.counts["awaiting"] == 30
    assert (len(alive), len(asyncio.all_tasks())) == (0, before)


async def test_a_timer_counts_from_the_first_pass(world):
    async def work(case, item):
        await asyncio.gather(case.sleep("Cool off", timedelta(days=3)), case.ask("Go on?", Review))

    await world.run(single(work))
    due = world.next_timer
    assert due - world.harness.clock.now() == pytest.approx(3 * 86_400e6, rel=1e-3)

    assert ((await world.answer()).status, world.next_timer) == ("active", due)
    assert (await world.skip_timer()).status == "completed"


async def test_a_question_that_times_out_takes_its_default_or_fails(world):
    async def work(case, default):
        return (await case.ask("Go on?", Review, timeout=60, default=default)).note

    await world.run(over([{"approved": False, "note": "by default"}, None], work))
    late = (await world.questions())[0]
    world.harness.skip_to(world.next_timer + 10**7)

    assert (await world.settle()).result == ["by default", "TimeoutError: Nobody answered 'Go on?' in time."]
    with pytest.raises(Conflict, match="its time ran out"):
        await inbox.answer(world.owner, late.step_id, {"approved": True})
    assert (await world.retry()).status == "awaiting"
    assert (await world.answer(approved=True, note="at last")).result == ["by default", "at last"]


async def test_the_question_that_loses_a_race_is_withdrawn(world):
    async def work(case, item):
        racers = map(asyncio.create_task, (case.ask("Object?", Review), case.sleep("Deadline", 60)))
        await asyncio.wait(list(racers), return_when=asyncio.FIRST_COMPLETED)

    await world.run(single(work))

    assert (await world.skip_timer()).status == "completed"
    assert await world.outline() == [("Object?", "cancelled"), ("Deadline", "completed")]
    assert await world.questions() == []


class Amount(BaseModel):
    cents: int

    @field_validator("cents")
    @classmethod
    def _double(cls, cents):
        if cents == 13:
            raise ValueError("is unlucky")
        return cents * 2


async def test_a_forms_validators_refuse_at_once_and_change_a_value_only_once(world):
    async def work(case, item):
        return (await case.ask("How much?", Amount)).cents

    await world.run(single(work))

    with pytest.raises(Invalid, match="cents: is unlucky"):
        await world.answer(cents=13)
    assert (await world.answer(cents=5)).result == [10]


async def test_a_question_is_asked_again_if_its_form_has_changed_and_the_answer_no_longer_fits(world):
    form = Review

    async def work(case, item):
        return (await case.ask("Decide", form)).cents

    await world.run(single(work))
    form = Amount

    assert (await world.answer(approved=True)).status == "awaiting"
    assert "its form has changed" in (await world.questions())[0].notice
    assert (await world.answer(cents=1)).result == [2]


async def test_of_many_answers_at_once_one_wins(world):
    async def work(case, item):
        return (await case.ask("Go on?", Review)).note

    await world.run(single(work))
    [question] = await world.questions()

    answers = [inbox.answer(world.owner, question.step_id, {"approved": True, "note": by}) for by in "abcdef"]
    outcomes = await asyncio.gather(*answers, return_exceptions=True)

    [winner] = [outcome for outcome in outcomes if not isinstance(outcome, Conflict)]
    assert (await world.settle()).result == [winner.answer["note"]]


class Quote(BaseModel):
    price: Decimal


def pricing(broken=()):
    agent = Agent("pricing")

    @agent.case
    async def price(case, sku):
        await case.step("Look up", lambda: current_step().add_cost(2))
        await case.ask("Right?", Review)
        await case.step("Confirm", lambda: 1 / (not broken))

    @agent.job
    async def run(job, launch: dict) -> Quote:
        await job.map(price, [launch["sku"]])
        return Quote(price="9.50")

    return agent


async def test_a_delegation_gives_the_typed_result_and_counts_the_cost_once(world):
    async def work(case, item):
        return repr(await case.delegate("Get a quote", "pricing", {"sku": "a"}))

    assert (await world.run(single(work), others=[pricing()])).status == "awaiting"
    job = await world.answer()

    [step] = await world.steps()
    child = await world.owner.job(step.child_job_id)
    assert job.result == ["Quote(price=Decimal('9.50'))"]
    assert (step.activity, child.parent_step_id) == ("delegation", step.id)
    assert [step.cost, job.cost, child.cost, (await world.owner.mission(job.mission_id)).cost] == [2] * 4


async def test_retrying_a_failed_delegation_retries_its_job(world):
    broken = [True]

    async def work(case, item):
        await case.delegate("Get a quote", "pricing", {"sku": "a"})

    await world.run(single(work), others=[pricing(broken)])
    assert "DelegationFailed" in (await world.answer()).error
    broken.clear()
    job = await world.retry()

    assert (job.status, job.cost) == ("completed", 2)


async def test_stopping_goes_down_to_a_delegated_job_and_fails_up_from_one(world):
    async def work(case, item):
        try:
            await case.delegate("Get a quote", "pricing", {"sku": item})
        except DelegationFailed as error:
            return str(error)

    await world.run(over(["a", "b"], work), others=[pricing()])
    first, second = [case.steps[0].child_job_id for case in await world.cases()]
    await jobs.stop(world.owner, first)
    await world.settle()
    await world.stop()

    assert "owner stopped the job" in (await world.cases())[0].result
    assert (await world.owner.job(second)).status == "cancelled"
    assert await world.questions() == []


@pytest.mark.limit("DELEGATION_DEPTH")
async def test_agents_that_delegate_without_end_are_cut_off(world):
    async def work(case, item):
        await case.delegate("Again", "subject", {})

    assert "Delegations nest more than 10 deep" in (await world.run(single(work))).error
