"""The tool loop. The provider rejects any history that a real one would."""

import asyncio
import functools
from decimal import Decimal

import pytest
from pydantic import BaseModel

from casework import Tool, current_step
from casework.core.ledger.queries import conversations
from casework.core.model import limits
from casework.core.model.conversation import LlmRequest
from casework.features.jobs import cases
from casework.llm.call_settings import CallSettings
from casework.llm.exchange import Exchange
from casework.testing import Reply
from support.models import CLAUDE, GPT, NEWEST_GPT, asking, scripted
from support.waiting import soon
from support.world import single

pytestmark = pytest.mark.slow

OVER_100 = {"name": "Large", "when": "step.effect == 'refund' && step.args.amount > 100", "decision": "pause"}


class Order(BaseModel):
    id: int
    total: Decimal


def look_up(id: int) -> Order:
    """Gives an order."""
    return Order(id=id, total=Decimal("120.50"))


def refund(amount: Decimal, reason: str = "none") -> str:
    current_step().add_cost(1)
    return f"Paid {amount}"


@pytest.mark.parametrize("model", [CLAUDE, GPT, NEWEST_GPT])
async def test_each_call_is_a_step_and_thinking_goes_back_whole_in_a_later_pass(world, model, stream):
    script = [
        Reply(
            "Let me look.",
            thinking=["First this", None, "then that"],
            calls=[("look_up", {"id": 1}), ("look_up", {"id": 2})],
        ),
        Reply(thinking=[None, "Pay it"], calls=[("refund", {"amount": 120.5})]),
        Reply(value=Order(id=1, total=0), thinking=["Done"]),
    ]
    tools = [look_up, Tool(refund, effect="refund")]
    await world.set_rules(OVER_100)

    async with scripted(world, script, stream=stream) as provider:
        await world.run(asking(model=model, tools=tools, output=Order, thinking="low"))
        [question] = await world.questions()
        job = await world.answer()

    assert (question.title, question.show) == ("refund", {"amount": 120.5, "reason": "none"})
    assert [title for title, _ in await world.outline()] == [
        "Ask",
        "look_up",
        "look_up",
        "Ask",
        "refund",
        "Ask",
    ]
    assert provider.requests[-1].results == [
        '{"id":1,"total":"120.50"}',
        '{"id":2,"total":"120.50"}',
        "Paid 120.5",
    ]
    assert (job.result, len(provider.requests)) == ([{"id": 1, "total": "0"}], 3)
    assert ("then that" in str(provider.requests[-1].body)) == (model != GPT)
    assert (provider.requests[0].protocol == "openai-responses") == (model == NEWEST_GPT)


@pytest.mark.limit("TOOL_RESULT_CHARS")
async def test_whatever_is_wrong_with_a_call_goes_back_to_the_model_as_its_result(lite, model):
    def broken() -> None:
        raise KeyError("gone")

    async def slow() -> None:
        await asyncio.Event().wait()

    def wordy() -> str:
        return "x" * (limits.TOOL_RESULT_CHARS + 5)

    calls = [
        ("lookup", {}),
        ("look_up", {"id": "one"}),
        ("look_up", {"id": 1, "all": True}),
        ("look_up", '{"id": '),
        ("broken", {}),
        ("slow", {}),
        ("wordy", {}),
    ]

    async with scripted(lite, [Reply(calls=calls), "Sorry"]) as provider:
        job = await lite.run(asking(model=model, tools=[look_up, broken, Tool(slow, timeout=0.05), wordy]))

    told = [
        "Did you mean 'look_up'?",
        "id: Input should be a valid integer",
        "all: Extra inputs",
        "is not valid JSON",
        "KeyError: 'gone'",
        "TimeoutError",
        "The result has 100,005 characters",
    ]
    assert [words in result for words, result in zip(told, provider.requests[1].results, strict=True)] == [
        True
    ] * 7
    assert job.result == ["Sorry"]


async def test_the_model_sees_a_tools_parameters_but_not_those_that_are_fixed(lite):
    def orders(customer: str, json: bool = False, _limit: int = 5) -> list[str]:
        """Lists the orders."""
        return [customer, str(json), str(_limit)]

    script = [Reply(calls=[("orders", {"json": True}), ("orders", {"customer": "another"})]), "Done"]

    async with scripted(lite, script) as provider:
        await lite.run(asking(model=CLAUDE, tools=[functools.partial(orders, customer="ours")]))

    [tool], (fine, refused) = provider.requests[0].body["tools"], provider.requests[1].results
    assert (tool["description"], list(tool["input_schema"]["properties"])) == (
        "Lists the orders.",
        ["json", "_limit"],
    )
    assert (fine, "customer: Extra inputs" in refused) == ('["ours","True","5"]', True)


@pytest.mark.parametrize("ending", ["stop", "budget", "turns", "rule"])
async def test_however_it_ends_each_call_has_one_result_and_the_history_can_go_on(world, model, ending):
    started = []

    async def hang() -> None:
        started.append(await asyncio.sleep(0))
        await asyncio.Event().wait()

    second = ("hang", {}) if ending == "stop" else ("refund", {"amount": 500})
    tools = [look_up, hang, Tool(refund, effect="refund", estimate=5)]
    script = [Reply(thinking=["Both"], calls=[("look_up", {"id": 1}), second]), "It goes on"]
    await world.set_rules(*[OVER_100 | {"decision": "stop"}] * (ending == "rule"))

    async with scripted(world, script) as provider:
        await world.start(
            asking(model=model, tools=tools, max_turns=1 if ending == "turns" else 9), budget={"limit": 1}
        )
        if ending == "stop":
            await soon(lambda: started)
            await world.stop()
        await world.settle()
        first = (await world.steps())[0].id
        history = await world.ledger.read(conversations.history, first)
        exchange = Exchange(
            await world.harness.providers.model(model),
            CallSettings(),
            history,
            [LlmRequest(role="user", text="And now?")],
        )
        assert await exchange.attempt(lambda _: None) == "It goes on"

    assert len(provider.requests[1].results) == 2
    assert ("was not made" if ending == "turns" else "did not finish") in provider.requests[1].results[1]
    assert [it.role for it in await cases.conversation_at(world.owner, first)] == [
        "user",
        "assistant",
        "tool",
        "tool",
    ]


async def test_a_recorded_conversation_is_sent_as_it_was_after_the_code_has_changed(lite):
    script = [
        Reply(thinking=["Hm"], calls=[("look_up", {"id": 1})]),
        Reply(calls=[("refund", {"amount": 500})]),
        "Done",
    ]
    paying = Tool(refund, effect="refund")
    await lite.set_rules(OVER_100)

    async with scripted(lite, script) as provider:
        await lite.run(asking("The old prompt", model=CLAUDE, tools=[look_up, paying]))
        lite.harness.deploy([asking("A new prompt", model=CLAUDE, tools=[paying])])
        job = await lite.answer()

    before, after = (request.body["messages"] for request in provider.requests[1:])
    assert (job.result, after[: len(before)]) == (["Done"], before)


async def test_caching_is_on_and_stored_history_grows_linearly(lite):
    async def stored(turns):
        def script(request):
            return (
                "Done" if len(request.results) == turns else Reply("x" * 500, calls=[("look_up", {"id": 1})])
            )

        async with scripted(lite, script) as provider:
            await lite.run(asking(model=CLAUDE, tools=[look_up], instructions="Be thorough."))
        assert all("cache_control" in str(request.body) for request in provider.requests)
        steps = await lite.steps()
        assert all(step.cost <= step.estimate for step in steps if step.messages)
        return sum(len(step.model_dump_json()) for step in steps)

    assert await stored(20) < 2.1 * await stored(10)


async def test_an_answer_beside_other_calls_waits_for_their_results(lite):
    order = Order(id=1, total=1)
    script = [Reply(calls=[("look_up", {"id": 1})], value=order), order]

    async with scripted(lite, script) as provider:
        job = await lite.run(asking(model=GPT, tools=[look_up], output=Order))

    assert "Give your answer alone" in provider.requests[1].results[1]
    assert job.result == [{"id": 1, "total": "1"}]


async def test_a_retry_repeats_only_the_model_call_that_failed(lite):
    ran = []

    def flaky() -> None:
        ran.append(1)
        raise OSError("down")

    async def work(case, item):
        return await case.llm("Ask", "Go", model=GPT, tools=[flaky])

    async with scripted(lite, [Reply(calls=[("flaky", {})]), Reply("No", end="refusal"), "Done"]):
        await lite.run(single(work))
        job = await lite.retry()

    assert (job.result, ran) == (["Done"], [1])
