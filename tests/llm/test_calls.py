"""One model call: its answer, its cost, and each way in which it fails."""

import asyncio
import socket
import threading
from decimal import Decimal
from typing import Literal

import pytest
from pydantic import BaseModel, SecretStr

from casework import Agent, ModelError
from casework.core.model.clock import SECOND
from casework.features.budgets import service as budgets
from casework.features.budgets.models import Allowance
from casework.features.jobs import service as jobs
from casework.features.settings import service as settings
from casework.llm.providers import Providers
from casework.llm.settings import ModelSettings
from casework.testing import Fault, Reply, ScriptedProvider, run
from support.models import CLAUDE, GPT, asking, scripted
from support.waiting import soon
from support.world import Review, over, single

pytestmark = pytest.mark.slow


class Triage(BaseModel):
    category: Literal["bug", "refund"]
    amount: Decimal


async def test_a_step_has_the_prompt_the_reply_the_tokens_and_their_cost(world, model, stream):
    counted = {"input_tokens": 1_000, "cached_tokens": 400, "reasoning_tokens": 30, "output_tokens": 100}

    async with scripted(world, [Reply("Héllo 🙂", **counted)], stream=stream) as provider:
        job = await world.run(asking(model=model, instructions="Be brief."))

    [step], [request] = await world.steps(), provider.requests
    assert (job.result, step.result, step.effect) == (["Héllo 🙂"], "Héllo 🙂", "llm")
    assert [(it.role, it.text) for it in step.messages] == [
        ("system", "Be brief."),
        ("user", "Hello?"),
        ("assistant", "Héllo 🙂"),
    ]
    assert step.charges[0].model_dump(include={*counted, "model", "estimated"}) == counted | {
        "model": model,
        "estimated": False,
    }
    assert job.cost == {CLAUDE: Decimal("0.00114"), GPT: Decimal("0.00252")}[model]
    assert bool(request.body.get("stream")) == stream


@pytest.mark.parametrize(
    ("output", "value"),
    [(Triage, Triage(category="refund", amount=Decimal("12.50"))), (list[int], [1, 2]), (bool, False)],
)
async def test_a_structured_answer_has_its_type_in_every_pass_and_is_asked_for_once(
    lite, model, stream, output, value
):
    seen = []

    async def work(case, item):
        seen.append(await case.llm("Ask", "Well?", model=model, output=output))
        await case.ask("Go on?", Review)

    async with scripted(lite, [Reply(value=value)], stream=stream):
        await lite.run(single(work))
        await lite.answer()

    assert seen == [value, value]


async def test_an_invalid_answer_is_sent_back_with_its_fault_within_the_one_step(lite, model):
    script = [{"category": "gift", "amount": 1}, "Not JSON", '```json\n{"category": "bug", "amount": 0}\n```']

    async with scripted(lite, script) as provider:
        job = await lite.run(asking(model=model, output=Triage))

    [step] = await lite.steps()
    assert job.result == [{"category": "bug", "amount": "0"}]
    assert (step.attempts, len(step.charges), step.cost) == (3, 3, sum(it.cost for it in step.charges))
    assert "category: Input should be 'bug' or 'refund'" in str(provider.requests[1].body)


@pytest.mark.parametrize(
    ("reply", "reason", "calls"),
    [
        (Reply("Half of an", end="length"), "cut_off", 1),
        (Reply("No.", end="refusal"), "refused", 1),
        (Reply(""), "invalid", 3),
    ],
)
async def test_less_than_a_whole_answer_fails_and_is_paid_for(lite, model, stream, reply, reason, calls):
    async def work(case, item):
        try:
            return await case.llm("Ask", "Well?", model=model)
        except ModelError as error:
            await case.ask("Go on?", Review)
            return error.reason

    async with scripted(lite, lambda _: reply, stream=stream) as provider:
        await lite.run(single(work))
        job = await lite.answer()

    assert (job.result, len(provider.requests)) == ([reason], calls)
    assert job.cost > 0


async def test_a_structured_answer_that_was_cut_off_is_not_taken_even_if_it_parses(lite, model):
    async with scripted(lite, [Reply(value=[1], end="length")]):
        job = await lite.run(asking(model=model, output=list[int], max_tokens=7))

    assert "cut off at its limit of 7 tokens" in job.error


async def test_what_may_pass_is_retried_at_one_layer_and_only_begun_replies_cost(lite, model, stream):
    script = [
        Fault(429),
        Fault(500),
        Fault(529),
        Reply("Half", end="dropped"),
        Fault(529, in_stream=True),
        "Whole",
    ]

    async with scripted(lite, script, stream=stream) as provider:
        job = await lite.run(asking(model=model))

    [step] = await lite.steps()
    assert (job.result, step.attempts, len(provider.requests)) == (["Whole"], 6, 6)
    assert [(it.attempt, it.estimated) for it in step.charges] == [
        (4, True),
        *[(5, True)] * stream,
        (6, False),
    ]
    assert all(it.cost > 0 for it in step.charges)


async def test_retries_end_with_the_providers_words(lite, model):
    async with scripted(lite, lambda _: Fault(503, "Back at noon")) as provider:
        job = await lite.run(asking(model=model, retries=2))

    assert f"ModelError: {model} answered 503: Back at noon." in job.error
    assert (len(provider.requests), job.cost) == (3, 0)


async def test_retry_after_is_obeyed_and_a_long_one_holds_nothing_meanwhile(lite, model):
    clock, times = lite.harness.clock, []
    script = iter([Fault(429, retry_after=20), Fault(429, retry_after=600), "At last"])

    async with scripted(lite, lambda _: times.append(clock.now() / SECOND) or next(script)):
        job = await lite.run(asking(model=model))
        assert (job.status, len(times)) == ("active", 2)
        job = await lite.skip_timer()

    assert job.result == ["At last"]
    assert (times[1] - times[0] >= 20, times[2] - times[1] >= 600) == (True, True)


async def test_a_400_fails_at_once_with_the_providers_words(lite, model):
    async with scripted(lite, [Fault(400, "temperature is too hot")]):
        job = await lite.run(asking(model=model))

    assert "answered 400: temperature is too hot. Check the call's model, max_tokens" in job.error


@pytest.fixture
def really(lite, monkeypatch):
    """Providers that read the environment, as a server's do."""

    def set_up(environment, **declared):
        for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
            monkeypatch.delenv(name, raising=False)
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        lite.harness.providers = Providers(ModelSettings(providers=declared))

    return set_up


async def test_a_wrong_key_fails_at_once_names_its_variable_and_is_not_shown(lite, really, model):
    variable = f"{model.partition(':')[0].upper()}_API_KEY"
    with ScriptedProvider([]) as provider:
        really(provider.environment | {variable: "sk-the-wrong-one"})
        job = await lite.run(asking(model=model))

    assert f"answered 401: Incorrect API key provided: [secret]. Check {variable}." in job.error
    assert len(provider.requests) == 1


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
async def test_a_declared_provider_never_gets_the_keys_of_the_built_in_ones(lite, really, kind):
    secrets = dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"], "sk-precious")
    with ScriptedProvider([]) as provider:
        really(secrets, other={"type": kind, "base_url": provider.url})
        job = await lite.run(asking(model="other:some"))

    assert "api_key_env under [providers.other]" in job.error
    assert "precious" not in str(provider.requests[0].headers)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        (CLAUDE, "needs a key. Set ANTHROPIC_API_KEY"),
        ("antropic:claude", "Did you mean 'anthropic'?"),
        ("gpt-5", "Write the model as PROVIDER:MODEL"),
        (None, "set default_model"),
    ],
)
async def test_a_call_that_is_not_set_up_says_what_to_do(lite, really, name, advice):
    really({})

    assert advice in (await lite.run(asking(model=name))).error


async def test_a_server_that_is_down_is_retried_costs_nothing_and_names_its_setting(lite, really):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        really({}, local={"type": "openai", "base_url": f"http://127.0.0.1:{closed.getsockname()[1]}/v1"})
        job = await lite.run(asking(model="local:some", retries=1))

    assert "check base_url under [providers.local]" in job.error
    assert ((await lite.steps())[0].attempts, job.cost, job.unpriced) == (2, 0, 0)


async def test_calls_to_one_provider_are_limited_and_those_in_the_queue_reserve_nothing(lite):
    go, inside = threading.Event(), []

    async def ask(case, item):
        return await case.llm("Ask", "Well?", model=GPT)

    async with scripted(
        lite, lambda request: inside.append(request) or (go.wait(30) and "Yes"), concurrency=3
    ):
        await lite.start(over(range(10), ask))
        await soon(lambda: len(inside) >= 3)
        reserved, at_once = (await budgets.get(lite.owner, "workspace")).reserved, len(inside)
        go.set()
        job = await lite.settle()

    assert (at_once, job.result) == (3, ["Yes"] * 10)
    assert reserved == 3 * (await lite.steps())[0].estimate


async def test_a_call_that_is_stopped_or_times_out_is_charged_by_estimate(lite):
    go = threading.Event()
    async with scripted(lite, lambda _: go.wait(30) and "Late") as provider:
        late = await lite.run(asking(model=GPT, timeout=0.5, retries=0))
        await lite.start(asking("Stop me", model=GPT))
        await soon(lambda: provider.requests[-1].prompt == "Stop me")
        stopped = await lite.stop()
        go.set()

    assert "TimeoutError" in late.error
    assert (late.cost > 0, stopped.cost > 0, (await lite.steps())[0].charges[0].estimated) == (True,) * 3
    assert (await budgets.get(lite.owner, "workspace")).reserved == 0


async def test_an_unknown_price_is_never_zero(world):
    async def work(case, item):
        return await case.llm("Ask", "Well?", model=item)

    async with scripted(world, lambda _: Reply("Yes", input_tokens=1_000, output_tokens=100)):
        job = await world.run(over(["local:priced", "local:gpt-5.2"], work))

    priced, unknown = await world.cases()
    assert (priced.cost, unknown.cost, unknown.steps[0].cost, unknown.steps[0].charges[0].cost) == (
        Decimal("0.0045"),
        None,
        None,
        None,
    )
    assert (job.cost, job.unpriced, (await world.owner.mission(job.mission_id)).unpriced) == (
        priced.cost,
        1,
        1,
    )


async def test_a_money_budget_refuses_a_model_of_unknown_price_and_a_token_budget_counts_it(world):
    async with scripted(world, [Reply("Yes", input_tokens=70, output_tokens=7)]):
        refused = await world.run(asking(model="local:my-7.1b"), budget={"limit": 5})
        counted = await world.run(asking(model="local:my-7.1b"), budget={"limit": 10_000, "unit": "tokens"})

    assert 'Under [providers.local] in casework.toml, add prices."my-7.1b" = {' in refused.error
    assert (await budgets.get(world.owner, f"jobs/{counted.id}")).spent == 77


async def test_a_call_reserves_its_input_and_its_output_limit_and_is_not_made_without_them(world):
    async with scripted(world, ["Yes"]) as provider:
        job = await world.run(
            asking("é" * 500, model="local:priced", max_tokens=1_000), budget={"limit": 0.018}
        )
        [step], made = await world.steps(), len(provider.requests)
        await budgets.put(world.owner, f"jobs/{job.id}", Allowance(limit=0.02))
        job = await world.settle()

    assert (step.status, made, job.result) == ("awaiting", 0, ["Yes"])
    assert Decimal("0.018") < step.estimate < Decimal("0.0185")
    assert provider.requests[0].body["max_tokens"] == 1_000


async def test_the_agents_secrets_never_reach_the_model(lite):
    class Keys(BaseModel):
        key: SecretStr

    agent = Agent("secretive", settings=Keys)

    @agent.job
    async def run(job):
        def fetch() -> str:
            return f"Got with {job.settings.key.get_secret_value()}"

        return await job.llm("Ask", fetch(), instructions=fetch(), model=GPT, tools=[fetch])

    async with scripted(lite, [Reply(calls=[("fetch", {})]), "Done"]) as provider:
        lite.harness.deploy([agent])
        await settings.change(lite.owner, "secretive", None, {"key": "hunter2000"})
        job = await lite.run(agent)

    assert (job.result, provider.requests[1].results) == ("Done", ["Got with [secret]"])
    assert "hunter2000" not in str([request.body for request in provider.requests])


async def test_parallel_calls_each_get_their_own_answer(lite):
    async def work(case, item):
        return await asyncio.gather(*(case.llm("Ask", word, model=CLAUDE, key=word) for word in "abc"))

    async with scripted(lite, lambda request: request.prompt.upper()):
        assert (await lite.run(single(work))).result == [["A", "B", "C"]]


async def test_an_operators_retry_asks_afresh(lite):
    async with scripted(lite, [Reply("Half", end="length"), "Whole"]) as provider:
        await lite.run(asking(model=CLAUDE))
        await jobs.retry(lite.owner, lite.job_id)
        job = await lite.settle()

    assert (job.result, provider.requests[0].body) == (["Whole"], provider.requests[1].body)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"max_token": 5}, "Did you mean 'max_tokens'?"),
        ({"prompt": " "}, "must be text that is not empty"),
        ({"thinking": "hard"}, "one of minimal, low"),
        ({"output": socket.socket}, "output= needs a type with a JSON form"),
        ({"tools": len}, "Write tools=[function]"),
        ({"tools": [lambda: 1]}, "Give it one with Tool(function, name=...)"),
    ],
)
async def test_a_wrong_option_is_named(lite, options, advice):
    assert advice in (await lite.run(asking(model=GPT, **options))).error


def test_a_test_without_a_provider_calls_no_real_model(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-real")

    assert "Pass provider=ScriptedProvider" in run(asking(model=CLAUDE)).error
