"""The assistant's calls, in the costs and the budgets."""

import asyncio
from decimal import Decimal

from casework.core.ledger.changes import audit
from casework.core.model.conversation import LlmRequest
from casework.core.model.costs import ChargeRow, MaxCost, Price
from casework.features.budgets import service as budgets
from casework.features.budgets.models import Allowance
from casework.features.costs import service as costs
from casework.features.costs import store as cost_store
from casework.kinds.assistant import store as assistant_store
from casework.kinds.assistant.calls import Caller
from casework.llm.call_settings import CallSettings
from casework.testing import Reply
from support.models import scripted

PAID = Reply("Fine", input_tokens=1_000, output_tokens=1_000)
LOST = ChargeRow("", "local", "local:priced", None)


def call(world, call_id="call", model="local:priced"):
    caller = Caller(world.ledger, world.harness.providers, CallSettings(model, max_tokens=1_000), 30_000)
    return caller.attempt(call_id, [], [LlmRequest(role="user", text="Hello")], 0)


async def spent(world):
    [row] = await costs.grouped(world.owner, ["mission", "agent"], cost_store.CostFilter())
    assert (row.mission_id, row.agent) == (None, "workflow-assistant")
    return row.cost, row.unpriced


async def test_calls_at_once_stay_within_a_budget_and_go_on_when_it_is_raised(world):
    await budgets.put(world.owner, "workspace", Allowance(limit="0.04"))
    async with scripted(world, lambda _: PAID) as provider:
        done = await asyncio.gather(*(call(world, f"call-{number}") for number in range(4)))
        assert [it.answer for it in done].count("Fine") == len(provider.requests) == 2
        assert "The workspace's budget of $0.04" in next(it.error for it in done if it.error)
        assert "unknown price" in (await call(world, model="local:unpriced")).error

        await budgets.put(world.owner, "workspace", Allowance(limit=1))
        assert (await call(world)).answer == "Fine"
        await budgets.put(world.owner, "agents/workflow-assistant", Allowance(limit="0.06"))
        assert "workflow-assistant's budget" in (await call(world)).error

    budget = await budgets.get(world.owner, "workspace")
    assert (await spent(world), budget.spent, budget.reserved) == ((Decimal("0.054"), 0), Decimal("0.054"), 0)


async def test_a_call_that_a_crash_cut_off_is_of_unknown_cost_and_its_reservation_lapses(world):
    for call_id in ("call", "never made again"):
        await world.ledger.write(assistant_store.reserve, call_id, MaxCost(10**9), 60, LOST)

    async with scripted(world, [PAID]):
        await call(world)

    assert (await spent(world), (await budgets.get(world.owner, "workspace")).reserved) == (
        (Decimal("0.018"), 1),
        1,
    )
    world.harness.skip_to(world.harness.clock.now() + 61 * 10**6)
    assert (await budgets.get(world.owner, "workspace")).reserved == 0


async def test_an_unknown_price_can_be_filled_in(lite):
    async with scripted(lite, [PAID]):
        await call(lite, model="local:unpriced")

    found = await lite.ledger.read(
        cost_store.charges_of, cost_store.CostFilter(model="local:unpriced"), "", 10
    )
    await lite.ledger.write(
        cost_store.correct,
        audit.AuditEntry("owner", "cost.reprice", "", None, {}),
        found,
        Price(input=1, output=2),
    )

    assert await spent(lite) == (Decimal("0.003"), 0)
