"""The `ASSIST_*` variables, and what they make of a request."""

import asyncio

import pytest

from casework.core.model.conversation import LlmRequest
from casework.core.model.errors import SetupError
from casework.kinds.assistant import prompts, settings
from casework.kinds.assistant.calls import Caller
from casework.kinds.assistant.context import Context
from casework.kinds.workflows.published import WorkflowStore
from casework.llm.providers import Providers
from casework.llm.settings import ModelSettings
from casework.testing import Fault, Reply
from support.assisting import HOLD, Model
from support.models import LOCAL, scripted

DECLARED = ModelSettings(providers={"local": LOCAL})
ADAPTIVE = {"type": "adaptive"}


@pytest.fixture
def given(monkeypatch):
    def set_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"ASSIST_{name}", str(value))
        return settings.current(DECLARED)

    return set_variables


async def attempt(world, frozen, providers=None):
    brief = prompts.call_settings_for(frozen, Context.take(world.workspace.service(WorkflowStore)))
    caller = Caller(world.ledger, providers or world.harness.providers, brief, frozen.timeout_ms)
    return await caller.attempt("call", [], [LlmRequest(role="user", text="Hello")], 0)


def test_the_defaults_and_the_bounds(given, monkeypatch):
    usual = given(MODEL=" ")
    assert (usual.model, usual.effort, usual.mode) == ("anthropic:claude-sonnet-4-6", "high", "adaptive")
    assert (usual.timeout_ms, usual.max_tokens, settings.call_budget()) == (600_000, 16_384, None)

    for written, wanted in (
        (0, (30_000, 2_048)),
        ("60,000", (60_000, 60_000)),
        (10**9, (1_800_000, 128_000)),
    ):
        found = given(CALL_TIMEOUT_MS=written, MAX_TOKENS=written)
        assert (found.timeout_ms, found.max_tokens) == wanted
    for written, wanted in ((0, None), (1, 1), (10**9, 10**9)):
        given(MAX_ITERATIONS=written)
        assert settings.call_budget() == wanted


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PROVIDER", "antropic"),
        ("REASONING_EFFORT", "max"),
        ("THINKING_MODE", "auto"),
        ("CALL_TIMEOUT_MS", "10s"),
        ("MAX_TOKENS", "1.5"),
        ("MAX_ITERATIONS", "-1"),
        ("MAX_ITERATIONS", "many"),
    ],
)
def test_a_bad_value_is_named(given, name, value):
    with pytest.raises(SetupError, match=f"ASSIST_{name} is '{value}'"):
        given(**{name: value}) and settings.call_budget()


@pytest.mark.parametrize(
    ("variables", "sent"),
    [
        ({}, {"max_tokens": 16_384, "thinking": ADAPTIVE, "output_config": {"effort": "high"}}),
        (
            {"REASONING_EFFORT": "Low"},
            {"max_tokens": 16_384, "thinking": ADAPTIVE, "output_config": {"effort": "low"}},
        ),
        ({"REASONING_EFFORT": "off"}, {"max_tokens": 16_384}),
        (
            {"MODEL": "claude-haiku-4-5-20251001"},
            {"max_tokens": 16_384, "thinking": {"type": "enabled", "budget_tokens": 8_192}},
        ),
        (
            {"THINKING_MODE": "manual", "MAX_TOKENS": 1},
            {"max_tokens": 2_048, "thinking": {"type": "enabled", "budget_tokens": 1_024}},
        ),
        ({"PROVIDER": "openai", "MODEL": "gpt-5.2"}, {"reasoning_effort": "high"}),
        ({"PROVIDER": "local", "MODEL": "any"}, {"reasoning_effort": "high"}),
        (
            {"PROVIDER": "local", "MODEL": "any", "REASONING_EFFORT": "off", "MAX_TOKENS": 3_000},
            {"max_tokens": 3_000},
        ),
    ],
    ids=str,
)
async def test_what_is_sent(lite, given, variables, sent):
    async with scripted(lite, ["Fine"]) as provider:
        assert (await attempt(lite, given(**variables))).answer == "Fine"

    knobs = {"max_tokens", "max_completion_tokens", "thinking", "output_config", "reasoning_effort"}
    assert {name: it for name, it in provider.requests[0].body.items() if name in knobs} == sent


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (
            Fault(400, "Unrecognized request argument supplied: reasoning_effort"),
            "to `off`, or choose another model",
        ),
        (Fault(400, "the request exceeds the available context size"), "overflowed the model's context"),
        (Fault(404, "No such model"), "Check ASSIST_MODEL"),
        (Reply("Half", end="length"), "ASSIST_MAX_TOKENS"),
    ],
)
async def test_a_refusal_names_the_next_move_and_is_not_retried(lite, given, reply, words):
    async with scripted(lite, [reply]):
        done = await attempt(lite, given(PROVIDER="local", MODEL="any"))

    assert (words in done.error, done.retry_after) == (True, None), done.error


async def test_a_missing_key_and_a_slow_call_are_named(lite, given):
    assert "Set ANTHROPIC_API_KEY" in (await attempt(lite, given(), Providers())).error

    (model := Model()).says("Hello", HOLD)
    async with scripted(lite, model), asyncio.timeout(30):
        done = await attempt(lite, given().model_copy(update={"timeout_ms": 100}))
        model.let_go("Hello")

    assert "ASSIST_CALL_TIMEOUT_MS" in done.error
