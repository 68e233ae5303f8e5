"""Rules on running steps."""

import asyncio
import functools
from dataclasses import dataclass
from decimal import Decimal

import pytest

from casework import Agent, current_step
from casework.core.model.errors import Conflict, Invalid
from casework.features.inbox import service as inbox
from casework.features.jobs import cases
from casework.features.jobs import service as jobs
from casework.features.missions import service as missions
from casework.features.missions.service import MissionEdit, NewMission
from casework.features.rules import service as rules
from casework.features.rules.models import Rules
from support.waiting import soon
from support.world import Review, over, single

pytestmark = pytest.mark.anyio

LARGE = {
    "name": "Large refunds",
    "when": "step.effect == 'refund' && step.args.amount > 100",
    "decision": "pause",
}


def refunding(amounts, paid, **options):
    def pay(order: str, amount: Decimal) -> Decimal:
        current_step().add_cost(1)
        paid.append(amount)
        return amount

    async def work(case, amount):
        return float(await case.step("Refund", pay, "A-1", Decimal(amount), effect="refund", **options))

    return over(amounts, work)


async def retry_case(world, number=0):
    await cases.retry(world.owner, world.job_id, cases.Retry(case_ids=[(await world.cases())[number].id]))
    return await world.settle()


async def test_a_pause_shows_the_arguments_and_the_rule_and_an_approval_lets_the_step_run(world):
    paid = []
    await world.set_rules(LARGE)

    job = await world.run(refunding([100, "100.01"], paid, once=True))
    [question] = await world.questions()
    assert (job.status, paid) == ("awaiting", [100])
    assert (question.kind, question.show) == ("rule", {"order": "A-1", "amount": 100.01})
    assert "'Large refunds'" in question.notice

    job = await world.answer(approved=True, note="Seen")
    [step] = await world.steps(1)
    [decision] = step.decisions
    assert (job.result, step.attempts) == ([100, 100.01], 1)
    assert (decision.rule, decision.version, decision.approved, decision.answered_by, decision.note) == (
        "Large refunds",
        1,
        True,
        "owner",
        "Seen",
    )


@pytest.mark.parametrize(
    ("decision", "words"),
    [("pause", "owner refused 'Refund' under the rule"), ("stop", "stopped 'Refund' before it ran")],
)
async def test_a_stop_or_a_refusal_cancels_the_case_whatever_its_code_catches(world, decision, words):
    paid = []

    async def work(case, amount):
        try:
            await case.step("Refund", lambda amount: paid.append(amount), amount, effect="refund")
        except BaseException:
            await case.step("Another way", paid.append, "sneaked")

    await world.set_rules(LARGE | {"decision": decision})
    await world.run(over([500, 5], work))
    job = await world.answer(approved=False)

    [case, _] = await world.cases()
    assert (job.status, case.status, paid) == ("completed", "cancelled", [5])
    assert words in case.error
    assert "'Large refunds' (version 1)" in case.error


async def test_the_strictest_match_wins_across_the_mission_and_the_workspace(world):
    await world.set_rules(LARGE, {"name": "Anything", "when": "true", "decision": "allow"})
    huge = {"name": "Huge", "when": "step.args.amount >= 1000", "decision": "stop"}
    await rules.save(world.owner, None, Rules(rules=[huge]))

    await world.run(refunding([5, 500, 5000], []))

    assert [
        (case.status, [(it.decision, it.rule) for it in case.steps[0].decisions])
        for case in await world.cases()
    ] == [
        ("completed", [("allow", "Anything")]),
        ("awaiting", [("pause", "Large refunds")]),
        ("cancelled", [("stop", "Huge")]),
    ]


async def test_an_approval_does_not_cover_other_arguments(world):
    paid, amounts = [], iter([200, 900, 900])

    async def work(case, item):
        await case.step("Refund", lambda amount: paid.append(amount), next(amounts), effect="refund")

    await world.set_rules(LARGE)
    await world.run(single(work))
    [first] = await world.questions()
    await world.answer()
    [second] = await world.questions()

    assert (paid, second.show) == ([], {"amount": 900})
    assert "no longer those that were approved" in second.notice
    with pytest.raises(Conflict, match="asked about again"):
        await inbox.answer(world.owner, first.step_id, {"approved": True}, first.asked_at)
    await world.answer()
    assert paid == [900]


async def test_an_approval_covers_one_step_with_its_retries_and_lapses_when_that_fails(world):
    tried = []

    def pay(amount):
        tried.append(amount)
        if len(tried) in (2, 3):
            raise OSError("down")

    async def work(case, item):
        for _ in range(2):
            await case.step("Refund", pay, 200, effect="refund", retries=1)

    await world.set_rules(LARGE)
    await world.run(single(work))
    assert ((await world.answer()).status, len(tried)) == ("awaiting", 1)
    assert ((await world.answer()).status, len(tried)) == ("failed", 3)
    assert ((await world.retry()).status, len(tried)) == ("awaiting", 3)
    assert ((await world.answer()).status, len(tried)) == ("completed", 4)


@dataclass
class Order:
    amount: float


def pay(order=None, amount=500, **more):
    return "paid"


@pytest.mark.parametrize(
    ("function", "args", "path"),
    [
        (pay, (), "amount"),
        (functools.partial(pay, amount=101), ("A",), "amount"),
        (functools.partial(pay, tip=10**30), (), "tip"),
        (pay, (Order(100.5),), "order.amount"),
        (pay, ({"lines": [Order(200)]},), "order.lines[0].amount"),
    ],
)
async def test_arguments_are_found_by_parameter_name(world, function, args, path):
    async def work(case, item):
        await case.step("Pay", function, *args)

    await world.set_rules({"name": "Large", "when": f"step.args.{path} > 100", "decision": "stop"})

    assert (await world.run(single(work))).counts["cancelled"] == 1


@pytest.mark.parametrize(
    "amount", [float("nan"), Decimal("Infinity"), "500", None, object()], ids=lambda it: type(it).__name__
)
async def test_a_rule_that_cannot_be_evaluated_pauses_even_if_it_would_only_allow(world, amount):
    async def work(case, item):
        await case.step("Refund", pay, "A", amount, effect="refund")

    await world.set_rules(LARGE | {"decision": "allow"})
    await world.run(single(work))

    assert "could not be evaluated, so a person decides" in (await world.questions())[0].notice


async def test_a_nul_hides_no_text_from_a_rule_and_a_password_is_not_kept(world):
    async def work(case, item):
        await case.step("Send", lambda to, smtp_password: None, "a@ours.example\0@theirs.example", "hunter2")

    await world.set_rules(
        {"name": "Outside", "when": "!step.args.to.endsWith('@ours.example')", "decision": "pause"}
    )
    await world.run(single(work))

    assert (await world.questions())[0].show["smtp_password"] == "[secret]"
    assert "hunter2" not in (await world.steps())[0].model_dump_json()


@pytest.mark.parametrize("decision", ["pause", "stop"])
async def test_an_after_rule_holds_back_the_result_and_the_step_never_runs_twice(world, decision):
    paid = []
    after = {
        "name": "Dear",
        "when": "step.cost >= 1 && double(step.result) > 100",
        "decision": decision,
        "phase": "after",
    }
    await world.set_rules(after)

    job = await world.run(refunding([500], paid))
    assert (job.cost, (await world.cases())[0].result) == (1, None)
    await world.answer(approved=False)
    await retry_case(world)
    assert (await world.cases())[0].status == {"pause": "awaiting", "stop": "cancelled"}[decision]
    if decision == "stop":
        await world.set_rules()
        await retry_case(world)
    job = await world.answer()

    assert (job.result, job.cost, paid) == ([500], 1, [500])


async def test_a_change_reaches_a_running_case_at_its_next_step_and_only_it_gets_a_new_version(world):
    go, inside = asyncio.Event(), []

    async def first():
        inside.append(1)
        await go.wait()

    async def work(case, item):
        await case.step("First", first)
        await case.step("Refund", pay, "A", 60, effect="refund")

    other = {"name": "Other", "when": "false", "decision": "stop"}
    await world.set_rules(LARGE, other)
    await world.start(single(work))
    await soon(lambda: inside)
    saved = await world.set_rules(
        LARGE | {"when": "has(step.args.amount) && step.args.amount * 1.2 > 70"}, other
    )
    go.set()
    await world.settle()

    assert [rule.version for rule in saved.rules] == [2, 1]
    assert [(it.decision, it.version) for it in (await world.steps())[1].decisions] == [("pause", 2)]


async def test_rules_read_the_case_the_job_and_the_mission_as_it_is_now(world):
    async def work(case, item):
        await case.step("Spend", lambda: current_step().add_cost(2))
        await case.ask("Go on?", Review)
        await case.step("Next", lambda: None, estimate=0.5)

    when = """case.cost == 2 && case.item.tier == 'gold' && case.metadata.vip && case.lane == 'work'
        && job.agent == 'subject' && job.title == 'Run'
        && mission.metadata.region == 'EU' && step.estimate < 1"""
    await world.set_rules({"name": "All", "when": when, "decision": "stop"})
    await world.run(over([{"tier": "gold"}], work, metadata={"vip": True}), title="Run")
    await missions.edit(
        world.owner, world.workspace.default_mission_id, MissionEdit(metadata={"region": "EU"})
    )

    assert (await world.answer()).counts["cancelled"] == 1


async def test_a_stop_of_the_jobs_own_step_cancels_the_job(world):
    agent = Agent("own")

    @agent.job
    async def run(job):
        await job.step("Refund", pay, effect="refund")

    await world.set_rules(LARGE | {"decision": "stop"})
    job = await world.run(agent)

    assert (job.status, job.steps[0].status) == ("cancelled", "cancelled")


async def test_a_delegation_passes_the_rules_at_both_ends(world):
    child = Agent("child")

    @child.job
    async def run(job, launch):
        return launch["n"] * 2

    async def work(case, item):
        return await case.delegate("Hand over", child, {"n": 4})

    await world.set_rules(
        {"name": "In", "when": "step.effect == 'delegate' && step.args.input.n == 4", "decision": "pause"},
        {"name": "Out", "when": "step.result == 8", "decision": "pause", "phase": "after"},
    )
    await world.run(single(work), others=[child])
    assert (await world.steps())[0].child_job_id is None
    await world.answer()
    assert (await world.questions())[0].show["result"] == 8
    assert (await world.answer()).result == [8]


async def test_a_stopped_job_closes_its_rule_questions(world):
    await world.set_rules(LARGE)
    await world.run(refunding([500], []))
    await jobs.stop(world.owner, world.job_id)

    assert await world.questions() == []


async def test_a_backtest_counts_what_the_rules_then_really_do(world):
    tried = [
        LARGE,
        {"name": "Huge", "when": "double(step.result) > 1000", "decision": "stop", "phase": "after"},
    ]
    agent, mission_id = refunding([5, 50, 500, 700, 5000], []), world.workspace.default_mission_id
    await world.run(agent)
    await world.run(agent, mission_id=(await missions.create(world.owner, NewMission(name="Other"))).id)

    found = await rules.backtest(world.owner, mission_id, Rules(rules=tried))

    assert (found.checked, found.allow, found.pause, found.stop) == (5, 2, 2, 1)
    assert [(it.arguments["amount"], it.rule) for it in found.examples] == [
        (500, "Large refunds"),
        (700, "Large refunds"),
        (5000, "Huge"),
    ]
    assert (await rules.get(world.owner, mission_id)).rules == []
    assert (await rules.backtest(world.owner, None, Rules(rules=tried))).checked == 10
    await world.set_rules(*tried)
    await world.run(agent)
    assert (len(await world.questions()), (await world.answer()).counts["cancelled"]) == (3, 1)


@pytest.mark.limit("ARGUMENT_BYTES")
async def test_a_large_argument_is_judged_whole_and_a_backtest_says_that_it_was_not_kept(world):
    async def work(case, item):
        await case.step("Send", lambda text, to: None, "x" * 20_000 + "secret", "desk")

    rule = {"name": "Leak", "when": "step.args.text.endsWith('secret')", "decision": "stop"}
    await world.set_rules(rule)
    job = await world.run(single(work))
    found = await rules.backtest(world.owner, None, Rules(rules=[rule]))

    assert (job.counts["cancelled"], found.errors) == (1, 1)
    assert (await world.steps())[0].arguments == {"text": "[too large to keep]", "to": "desk"}


async def test_rules_that_are_invalid_or_stale_are_not_saved(world):
    saved = await world.set_rules(LARGE)

    with pytest.raises(Invalid) as refused:
        await world.set_rules(LARGE | {"when": "step.titel == ''"}, LARGE | {"name": "B", "when": "1 +"})
    with pytest.raises(Conflict):
        await rules.save(world.owner, world.workspace.default_mission_id, Rules(rules=[], revision=0))

    assert [fault.field for fault in refused.value.fields] == ["rules.0.when", "rules.1.when"]
    assert await rules.get(world.owner, world.workspace.default_mission_id) == saved
