"""A Pydantic AI agent in a case."""

import asyncio
from decimal import Decimal

import pydantic_ai
import pytest
from pydantic import BaseModel
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

from casework import testing
from casework.pydantic_ai import Steps
from casework.testing import Fault, Reply, ScriptedProvider
from support.world import Review, single

pytestmark = pytest.mark.slow

LARGE = {"name": "Large", "when": "step.effect == 'refund' && step.args.amount > 100", "decision": "pause"}


class Verdict(BaseModel):
    refunded: int


def model_at(provider, protocol="anthropic", name="claude-haiku-4-5"):
    if protocol == "anthropic":
        model = AnthropicModel(
            name, provider=AnthropicProvider(base_url=provider.url.removesuffix("/v1"), api_key=provider.key)
        )
    else:
        model = OpenAIChatModel(
            "gpt-4o" if name.startswith("claude") else name,
            provider=OpenAIProvider(base_url=provider.url, api_key=provider.key),
        )
    model.client.max_retries = 0
    return model


def desk(model, effects, **options):
    assistant = pydantic_ai.Agent(model, instructions="Be fair.", **options)

    @assistant.tool_plain(metadata={"casework": {"effect": "refund", "once": True}})
    def refund(amount: int) -> Verdict:
        effects.append(amount)
        if amount < 0:
            raise pydantic_ai.ModelRetry("No negative amounts")
        return Verdict(refunded=amount)

    async def settle(case, item):
        result = await assistant.run("Refund them", capabilities=[Steps(case, "Decide")])
        await case.ask("Fine?", Review)
        return result.output

    return single(settle)


def refunds(*amounts):
    return Reply(calls=[("refund", {"amount": it}) for it in amounts])


@pytest.mark.parametrize("protocol", ["anthropic", "openai"])
def test_each_call_is_a_step_that_rules_hold_and_later_passes_do_not_repeat(protocol):
    effects, script = (
        [],
        [Fault(529), refunds(5, 500, -1), Reply(calls=[("final_result", {"refunded": 505})])],
    )
    answers = {"refund": {"approved": True}, "Fine?": {"approved": True}}
    with ScriptedProvider(script) as provider:
        job = testing.run(
            desk(model_at(provider, protocol), effects, output_type=Verdict),
            {},
            rules=[LARGE],
            answers=answers,
        )

    first, *tools, second, _ = job.cases[0].steps
    assert (job.result, sorted(effects), len(provider.requests)) == ([{"refunded": 505}], [-1, 5, 500], 3)
    assert (first.attempts, first.effect, [it.role for it in first.messages]) == (
        2,
        "llm",
        ["system", "user", "assistant"],
    )
    assert {it.arguments["amount"]: (it.status, len(it.decisions)) for it in tools} == {
        5: ("completed", 0),
        500: ("completed", 1),
        -1: ("failed", 0),
    }
    assert sum("No negative amounts" in it.text for it in second.messages if it.failed) == 1
    assert job.cost == first.cost + second.cost > 0
    assert first.charges[-1].input_tokens > 0


def test_a_budget_holds_before_the_model_is_called():
    with ScriptedProvider([]) as provider:
        job = testing.run(desk(model_at(provider), []), {}, budget=Decimal("0.001"))
        unknown = testing.run(desk(model_at(provider, "openai", "home-made"), []), {}, budget=100)

    assert ([it.kind for it in job.unanswered], provider.requests) == (["budget"], [])
    assert "unknown price" in unknown.cases[0].error


def test_a_streamed_run_and_a_rich_result_are_recorded_too():
    picture, calls = pydantic_ai.BinaryContent(b"\x89PNG", media_type="image/png"), []

    def look() -> pydantic_ai.ToolReturn:
        calls.append(1)
        return pydantic_ai.ToolReturn("Taken", content=[picture], metadata={"lens": 3})

    async def describe(case, item):
        async with assistant.run_stream("Look", capabilities=[Steps(case, "Describe")]) as run:
            text = await run.get_output()
        await case.sleep("Rest", 5)
        return [
            text,
            next(it.metadata for m in run.all_messages() for it in m.parts if it.part_kind == "tool-return"),
        ]

    with ScriptedProvider([Reply(calls=[("look", {})]), "A cat"]) as provider:
        assistant = pydantic_ai.Agent(model_at(provider), tools=[look])
        job = testing.run(single(describe), {})

    assert (job.result, calls, len(provider.requests)) == ([["A cat", {"lens": 3}]], [1], 2)


async def test_a_pass_that_is_cut_off_in_a_tool_goes_on_from_there(lite):
    began, calls = asyncio.Event(), []

    async def wait() -> str:
        calls.append(1)
        began.set()
        return "Done" if len(calls) > 1 else await asyncio.Future()

    async def work(case, item):
        return (await assistant.run("Wait", capabilities=[Steps(case, "Think")])).output

    with ScriptedProvider([Reply(calls=[("wait", {})]), "Over"]) as provider:
        assistant = pydantic_ai.Agent(model_at(provider), tools=[wait])
        await lite.start(single(work))
        await asyncio.wait_for(began.wait(), 20)
        await lite.harness.runner.drain(0)
        lite.harness.runner.draining = False

        assert ((await lite.settle()).result, len(provider.requests), len(calls)) == (["Over"], 2, 2)
