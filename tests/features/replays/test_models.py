"""Which model calls a replay makes for real, what they may cost, and how their suggestions are scored."""

import asyncio
import math
import threading
from decimal import Decimal

import pytest
from pydantic import BaseModel

from casework import Tool
from casework.core.model import limits
from casework.features.budgets import service as budgets
from casework.features.budgets.models import Allowance
from casework.features.inbox import service as inbox
from casework.features.replays import service
from casework.features.replays.models import NewReplay
from casework.features.replays.running import RunReplays
from casework.features.replays.summary import sign_test
from casework.testing import Reply
from support.models import CLAUDE, GPT, scripted
from support.replays import differences, outcomes, replay
from support.world import over, single


class Fields(BaseModel):
    name: str
    total: Decimal


def reader(count=8, **options):
    async def read(case, item: int):
        how = {"model": CLAUDE, "instructions": "Read.", "max_tokens": 100} | options
        found = await case.llm("Read", f"Invoice {item}", output=Fields, **how)
        return (await case.ask("Check", Fields, initial=found)).total

    return over(range(count), read)


def model(request):
    """Get the total of every invoice but the first one wrong, unless told to be careful."""
    total, is_careful = int(request.prompt.split()[1]), "careful" in str(request.body)
    return Reply(
        value={"name": "Ada", "total": total if is_careful else -total}, input_tokens=1_000, output_tokens=100
    )


async def checked_by_people(world, count=8):
    await world.run(reader(count))
    for question in await world.questions():
        await inbox.answer(
            world.owner,
            question.step_id,
            {"name": "Ada", "total": f"{abs(Decimal(question.initial['total']))}.00"},
        )
    return await world.settle()


async def test_a_better_prompt_is_scored_against_the_answers_and_paid_outside_the_mission(world):
    async with scripted(world, model) as provider:
        job = await checked_by_people(world)
        await budgets.put(world.owner, "workspace", Allowance(limit=100))
        spent = (await budgets.get(world.owner, "workspace")).spent
        unchanged, _ = await replay(world)
        assert (outcomes(unchanged), len(provider.requests)) == ({"same": 8}, 8)

        result, cases = await replay(world, reader(instructions="Be careful."))

    assert (outcomes(result), len(provider.requests), result.model_calls) == (
        {"same": 1, "changed": 7},
        16,
        8,
    )
    agreement = result.agreement
    assert (agreement.before, agreement.after, agreement.better, agreement.worse) == (1 / 8, 1, 7, 0)
    assert (agreement.p_value, agreement.verdict) == (2 / 2**7, "better")
    assert [(it.field, it.before, it.after) for it in agreement.fields] == [
        ("name", 1, 1),
        ("total", 1 / 8, 1),
    ]
    assert (differences(cases[3]), cases[3].answers) == (
        {"Check.total": ("-3", "3")},
        {"Check.total": "3.00"},
    )
    assert result.cost == result.after.cost == result.before.cost == job.cost == Decimal("0.012")
    assert (await budgets.get(world.owner, "workspace")).spent == spent + result.cost
    assert (await world.owner.mission(job.mission_id)).cost == job.cost


@pytest.mark.parametrize("options", [{"model": GPT}, {"max_tokens": 99}])
async def test_any_difference_in_a_call_makes_it_a_real_one(lite, options):
    async with scripted(lite, model):
        await checked_by_people(lite, 1)

        assert (await replay(lite, reader(**options)))[0].model_calls == 1


@pytest.mark.limit("LEAST_REPLAY_DOLLARS", "LEAST_REPLAY_TOKENS")
async def test_another_model_is_estimated_first_and_then_called(lite):
    async with scripted(lite, model) as provider:
        await checked_by_people(lite, 2)
        estimate = await service.estimate(lite.owner, NewReplay(agent="subject", model="local:priced"))
        assert len(provider.requests) == 2
        result, _ = await replay(lite, model="local:priced")

    assert (estimate.model_calls, estimate.cost, result.cost) == (2, Decimal("0.009"), Decimal("0.009"))
    assert (estimate.budget, estimate.token_budget) == (
        limits.LEAST_REPLAY_DOLLARS,
        limits.LEAST_REPLAY_TOKENS,
    )
    assert provider.requests[-1].body["model"] == "priced"


async def test_budgets_and_rules_hold_for_a_replay(lite):
    async with scripted(lite, model) as provider:
        await checked_by_people(lite)
        tight, cases = await replay(lite, reader(instructions="Be careful."), budget="0.008")
        made = len(provider.requests)
        unpriced, [first, *_] = await replay(lite, model="local:free", budget=5)
        await budgets.put(lite.owner, "workspace", Allowance(limit="0.0001"))
        _, [over_budget, *_] = await replay(lite)
        await lite.set_rules({"name": "No models", "when": "step.effect == 'llm'", "decision": "pause"})
        _, [held, *_] = await replay(lite)

    assert 0 < tight.cost <= Decimal("0.008")
    assert "budget of $0.008 has too little left" in next(it.error for it in cases if it.error)
    assert (outcomes(unpriced), "without a price" in first.error) == ({"failed": 8}, True)
    assert "The workspace's budget" in over_budget.error
    assert "The rule 'No models' would pause it" in held.divergences[0].reason
    assert (len(provider.requests), await lite.questions()) == (made, [])


async def test_the_tools_of_a_changed_conversation_get_their_records_or_stop_it(lite):
    effects = []

    def refund(amount: int) -> str:
        """Refund an amount."""
        effects.append(amount)
        return "done"

    def script(request):
        amount = 9 if "generous" in str(request.body) else 5
        return "Refunded." if request.results else Reply(calls=[("refund", {"amount": amount})])

    def agent(instructions):
        async def work(case, item):
            return await case.llm(
                "Help",
                "Refund me.",
                model=CLAUDE,
                tools=[Tool(refund, effect="refund")],
                instructions=instructions,
            )

        return single(work)

    async with scripted(lite, script):
        await lite.run(agent("Be fair."))
        results = [await replay(lite, agent(it)) for it in ("Be fair.", "Be just.", "Be generous.")]

    assert [(it.model_calls, case.outcome) for it, [case] in results] == [
        (0, "same"),
        (2, "same"),
        (1, "diverged"),
    ]
    assert (results[2][1][0].divergences[0].arguments, effects) == ({"amount": 9}, [5])


@pytest.mark.limit("REPLAY_CONCURRENCY")
async def test_a_replay_that_is_cut_off_goes_on_without_paying_twice(world):
    arrived, go_on = [], threading.Event()

    def script(request):
        if request.prompt == "Second, careful":
            arrived.append(request)
            go_on.wait(10)
        return "Yes."

    def agent(how):
        async def work(case, item):
            return [
                await case.llm(it, f"{it}, {how}", model=CLAUDE, max_tokens=10) for it in ("First", "Second")
            ]

        return over(range(10), work)

    async with scripted(world, script) as provider:
        await world.run(agent("quick"))
        world.harness.deploy([agent("careful")])
        replay_id = await service.start(world.owner, NewReplay(job_id=world.job_id))
        working = asyncio.create_task(RunReplays().run(world.workspace))
        while len(arrived) < limits.REPLAY_CONCURRENCY and not working.done():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        working.cancel()
        await asyncio.wait([working])
        go_on.set()
        await world.ledger.write(lambda uow: None)
        await RunReplays().run(world.workspace)

    assert outcomes(await service.get(world.owner, replay_id)) == {"same": 10}
    assert [it.prompt for it in provider.requests].count("First, careful") == 10


def test_the_sign_test_is_the_binomial_tail():
    assert (sign_test(0, 0), sign_test(3, 3), sign_test(5, 0)) == (1, 1, 1 / 16)
    assert sign_test(15, 5) == sign_test(5, 15) == 2 * sum(math.comb(20, it) for it in range(6)) / 2**20
    assert sign_test(5_100, 4_900) == pytest.approx(0.0466, abs=1e-4)
