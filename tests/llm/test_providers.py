"""Each type of provider, and the ways in which real servers differ from OpenAI's."""

import json
import time
from decimal import Decimal
from email.utils import formatdate
from typing import Any

import pytest
from pydantic import BaseModel, ValidationError

from casework import ModelError
from casework.core.model import limits
from casework.core.model.clock import SECOND
from casework.core.model.costs import Tokens
from casework.core.model.schema_forms import model_of
from casework.llm.prices import tariff_of
from casework.llm.provider_config import Provider
from casework.llm.schemas import as_one_object
from casework.llm.settings import ModelSettings, ProviderSettings
from casework.testing import Reply, ScriptedProvider
from support.models import CLAUDE, GPT, asking, scripted
from support.providers import KEY, answering, chat, converse, gemini, tool_call
from support.server import casework
from support.world import single

pytestmark = pytest.mark.slow

SONNET_ON_AWS = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"


class Delay(BaseModel):
    days: int


class Loose(BaseModel):
    found: dict[str, Any]


def stock(sku: str) -> int:
    """Gives the stock."""
    return len(sku)


async def finished(world, agent):
    """Run a job to its end, through the pauses between attempts."""
    job = await world.run(agent)
    while job.status not in ("completed", "failed"):
        job = await world.skip_timer()
    return job


def outcome(prompt="Hello?", **options):
    """An agent whose case gives the answer, or the reason and words of the failure."""

    async def ask(case, item):
        try:
            answer = await case.llm("Ask", prompt, **options)
        except ModelError as error:
            return f"{error.reason}: {error}"
        return answer if isinstance(answer, str) else answer.model_dump()

    return single(ask)


async def result(world, **options):
    await finished(world, outcome(**options))
    return (await world.cases())[0].result


CALL, ANSWER = ("stock", {"sku": "A7"}), ("final_result", {"days": 3})
CHAT = [chat(tool_call(*CALL)), chat(tool_call(*ANSWER, id="call_2"))]
GEMINI = [gemini({"functionCall": {"name": name, "args": args}}) for name, args in (CALL, ANSWER)]
BEARER = ("authorization", f"Bearer {KEY}")


@pytest.mark.parametrize(
    ("type", "model", "replies", "path", "header"),
    [
        ("azure", "gpt-4.1", CHAT, "/openai/v1/chat/completions", BEARER),
        ("openrouter", "openai/gpt-4.1", CHAT, "/chat/completions", BEARER),
        ("deepseek", "deepseek-chat", CHAT, "/chat/completions", BEARER),
        ("ollama", "small", CHAT, "/v1/chat/completions", BEARER),
        (
            "google",
            "gemini-2.5-flash",
            GEMINI,
            "/v1beta/models/gemini-2.5-flash:streamGenerateContent?alt=sse",
            ("x-goog-api-key", KEY),
        ),
        (
            "bedrock",
            SONNET_ON_AWS,
            [converse(call=CALL), converse(call=ANSWER)],
            f"/model/{SONNET_ON_AWS.replace(':', '%3A')}/converse-stream",
            BEARER,
        ),
    ],
    ids=["azure", "openrouter", "deepseek", "ollama", "google", "bedrock"],
)
async def test_each_type_calls_a_tool_answers_and_is_priced(lite, type, model, replies, path, header):
    async with answering(lite, type, replies, region="us-east-1") as seen:
        answer = await result(lite, model=f"it:{model}", tools=[stock], output=Delay)

    assert answer == {"days": 3}
    assert [(it.path, it.headers[header[0]]) for it in seen] == [(path, header[1])] * 2
    assert ((await lite.cases())[0].cost is None) == (type == "ollama")


@pytest.mark.parametrize(
    ("type", "model"),
    [
        ("azure", "gpt-4.1"),
        ("openrouter", "a/b"),
        ("deepseek", "a"),
        ("ollama", "a"),
        ("google", "a"),
        ("bedrock", "a"),
    ],
)
async def test_no_sdk_retries_by_itself(lite, type, model):
    busy = 503, {"error": {"code": 503, "message": "Busy"}, "message": "Busy"}
    async with answering(lite, type, [busy] * 9, region="us-east-1") as seen:
        said = await result(lite, model=f"it:{model}", retries=0)

    assert (said.partition(":")[0], "Busy" in said, len(seen)) == ("unavailable", True, 1)


async def test_azure_gets_the_newer_name_of_the_limit_whatever_the_deployment_is_called(lite):
    async with answering(lite, "azure", [chat({"content": "Hi"})], "/openai/v1/") as seen:
        await result(lite, model="it:invoices-prod", max_tokens=50)

    assert (seen[0].body["max_completion_tokens"], "max_tokens" in seen[0].body) == (50, False)


async def test_openrouter_gets_its_reasoning_back_and_marks_for_the_cache(lite):
    detail = {
        "type": "reasoning.text",
        "text": "Hm",
        "signature": "sig",
        "format": "anthropic-claude-v1",
        "index": 0,
    }
    replies = [chat({"reasoning_details": [detail]}, tool_call(*CALL)), chat({"content": "Two"})]
    async with answering(lite, "openrouter", replies) as seen:
        await result(lite, model="it:anthropic/claude-sonnet-4.5", tools=[stock], thinking="low")

    [sent_back] = seen[1].body["messages"][1]["reasoning_details"]
    assert (sent_back["text"], sent_back["signature"], seen[0].body["reasoning"]["effort"]) == (
        "Hm",
        "sig",
        "low",
    )
    assert "cache_control" in json.dumps(seen[1].body)


async def test_deepseek_is_not_sent_a_json_schema_format(lite):
    async with answering(lite, "deepseek", [chat(tool_call(*ANSWER))]) as seen:
        assert await result(lite, model="it:deepseek-chat", output=Delay) == {"days": 3}

    assert seen[0].body.get("response_format", {}).get("type") != "json_schema"


async def test_thinking_is_asked_of_a_model_of_any_name(lite):
    async with answering(lite, "openai", [chat({"content": "Hi"})]) as seen:
        await result(lite, model="it:our-alias", thinking="high")

    assert seen[0].body["reasoning_effort"] == "high"


async def test_gpt_5_5_takes_tools_with_an_effort_through_the_responses_api(lite):
    async with scripted(lite, ["Hi"]) as provider:
        await result(lite, model="openai:gpt-5.5", tools=[stock], thinking="high")

    assert provider.requests[0].protocol == "openai-responses"


@pytest.mark.parametrize(("declared", "limit"), [({}, 16_384), ({"max_tokens": 500}, 500)])
async def test_a_model_that_thinks_unasked_gets_room_for_it(lite, declared, limit):
    async with scripted(lite, ["Hi"], **declared) as provider:
        await result(lite, model="openai:gpt-5")

    assert provider.requests[0].body["max_completion_tokens"] == limit


@pytest.mark.parametrize("output", [Loose, model_of({"found": {"type": "object"}})], ids=["dict", "bare"])
@pytest.mark.parametrize(("model", "thinking"), [(CLAUDE, True), (CLAUDE, None), (GPT, None)])
async def test_an_open_object_is_never_sent_closed(lite, output, model, thinking):
    def as_far_as_the_schema_allows(request):
        schema = request.answer_schema or request.tools.get("final_result")
        is_closed = schema and schema["properties"]["found"].get("additionalProperties") is False
        return {"found": {} if is_closed else {"total": 5}}

    async with scripted(lite, as_far_as_the_schema_allows):
        answer = await result(lite, model=model, thinking=thinking, output=output)

    assert list(answer.values()) == [{"total": 5}]


def test_a_tool_with_alternatives_at_its_top_is_offered_as_one_object():
    by_id = {"properties": {"id": {"type": "integer"}}, "required": ["id"]}
    schema = {
        "oneOf": [{"$ref": "#/$defs/ById"}, {"properties": {"id": {"type": "string"}}}],
        "$defs": {"ById": by_id},
    }

    offered = as_one_object(schema | {"allOf": [{"properties": {"shop": {}}, "required": ["shop"]}]})

    assert offered.keys().isdisjoint({"oneOf", "allOf"})
    assert offered["properties"] == {"id": {"anyOf": [{"type": "integer"}, {"type": "string"}]}, "shop": {}}
    assert (offered["type"], offered["required"], "oneOf" in offered["description"]) == (
        "object",
        ["shop"],
        True,
    )


async def test_a_running_total_in_every_chunk_is_charged_once(lite):
    replies = [chat(*[{"content": "word "}] * 10, running_total=True)]
    async with answering(lite, "openai", replies, prices={"m": {"input": 1000, "output": 1000}}):
        job = await finished(lite, asking(model="it:m"))

    assert Decimal(str(job.cost)) == Decimal("0.11")


@pytest.mark.parametrize("type", ["openai", "ollama"])
async def test_two_calls_at_the_same_index_are_both_made(lite, type):
    calls = chat(tool_call("stock", {"sku": "A"}, id="a"), tool_call("stock", {"sku": "BB"}, id="b"))
    async with answering(lite, type, [calls, chat({"content": "Done"})]) as seen:
        await result(lite, model="it:m", tools=[stock])

    assert [it["content"] for it in seen[1].body["messages"] if it["role"] == "tool"] == ["1", "2"]


@pytest.mark.parametrize(
    ("text", "output", "expected"),
    [
        ("Let me see.</think>\n\nLate.", str, "Late."),
        ('Days are {maybe} 2.</think>{"days": 3}', Delay, {"days": 3}),
        ('Here it is:\n```json\n{"days": 3}\n```\nAnything else?', Delay, {"days": 3}),
        ('The answer is {"days": 3}.', Delay, {"days": 3}),
        ('{"found": {"tag": "</think>```a```"}}', Loose, {"found": {"tag": "</think>```a```"}}),
    ],
)
async def test_an_answer_is_read_from_what_is_around_it(lite, text, output, expected):
    async with answering(lite, "openai", [chat({"content": text})]):
        assert await result(lite, model="it:m", output=output) == expected


async def test_of_two_answers_neither_is_guessed(lite):
    both = chat({"content": 'Either ```{"days": 1}``` or ```{"days": 2}```'})
    async with answering(lite, "openai", [both, chat({"content": '{"days": 3}'})]):
        assert await result(lite, model="it:m", output=Delay) == {"days": 3}


@pytest.mark.parametrize(("words", "read", "is_cut"), [(40, 50, False), (500, 512, True), (550, 168, True)])
async def test_a_prompt_that_ollama_has_cut_fails(lite, words, read, is_cut):
    async with answering(lite, "ollama", [chat({"content": "Hi"}, prompt_tokens=read)]):
        said = await result(lite, model="it:small", prompt="apple " * words)

    assert (said.startswith("too_long"), "OLLAMA_CONTEXT_LENGTH" in said) == (is_cut, is_cut)


_GEMINI_TOO_LONG = {
    "error": {
        "code": 400,
        "message": "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        "status": "INVALID_ARGUMENT",
    }
}
_FILTERED = {"error": {"code": "content_filter", "message": "The prompt triggered the content policy."}}
_OVER_THE_RATE = {
    "code": "rate_limit_exceeded",
    "type": "tokens",
    "message": "Request too large for gpt-4o on TPM.",
}


@pytest.mark.parametrize(
    ("type", "status", "body", "reason"),
    [
        ("google", 400, _GEMINI_TOO_LONG, "too_long"),
        ("openai", 400, [_GEMINI_TOO_LONG], "too_long"),
        (
            "anthropic",
            413,
            {"type": "error", "error": {"type": "request_too_large", "message": "Over."}},
            "too_long",
        ),
        ("azure", 400, _FILTERED, "refused"),
        ("openai", 400, _FILTERED, "refused"),
        ("openai", 429, {"error": _OVER_THE_RATE}, "too_long"),
    ],
)
async def test_an_error_that_no_retry_mends_has_its_reason(lite, type, status, body, reason):
    async with answering(lite, type, [(status, body)] * 6) as seen:
        said = await result(lite, model="it:m")

    assert (said.partition(":")[0], len(seen)) == (reason, 1)


async def test_a_date_in_retry_after_is_waited_for(lite):
    busy = 429, {"error": {"message": "Busy"}}, {"retry-after": formatdate(time.time() + 300, usegmt=True)}
    async with answering(lite, "openai", [busy, chat({"content": "Hi"})]):
        began = lite.harness.clock.now()
        await result(lite, model="it:m")

    assert lite.harness.clock.now() - began > 250 * SECOND


def test_a_regional_address_of_openai_has_its_prices():
    regional = ProviderSettings(type="openai", base_url="https://eu.api.openai.com/v1")

    assert tariff_of(regional, "gpt-4o")(Tokens(input_tokens=1_000_000)) == 2_500_000_000


@pytest.mark.parametrize(
    ("address", "kind"),
    [
        ("https://ours.openai.azure.com/openai/v1", "azure"),
        ("https://openrouter.ai/api/v1", "openrouter"),
        ("http://127.0.0.1:11434/v1", "ollama"),
        ("http://127.0.0.1:8080/v1", "openai"),
    ],
)
def test_the_type_openai_gives_way_to_a_known_address(address, kind):
    assert Provider.from_environment("it", ProviderSettings(type="openai", base_url=address)).kind == kind


DOWN = 503, {"error": {"message": "Down"}}


@pytest.mark.parametrize(
    ("replies", "called"),
    [
        ([(*DOWN, {"retry-after": "99999"}), DOWN], ["first", "second", "third"]),
        ([DOWN, (400, {"error": {"message": "No"}}), DOWN], ["first", "second", "third", "first"]),
        ([DOWN, chat({"content": "no JSON"})], ["first", "second", "second"]),
    ],
    ids=["outage", "unfit fallback", "correction"],
)
async def test_attempts_go_round_the_fallbacks(lite, replies, called):
    fallbacks = {"it:first": ["it:second", "openai:has-no-key", "it:third"]}
    async with answering(
        lite, "openai", [*replies, chat({"content": '{"days": 3}'})], fallbacks=fallbacks
    ) as seen:
        answer = await result(lite, model="it:first", output=Delay)

    assert (answer, [it.body["model"] for it in seen]) == ({"days": 3}, called)


async def test_a_rejected_call_does_not_go_to_a_fallback(lite):
    async with answering(lite, "openai", [(400, {})], fallbacks={"it:first": ["it:second"]}) as seen:
        said = await result(lite, model="it:first")

    assert (said.partition(":")[0], len(seen)) == ("rejected", 1)


@pytest.mark.limit("FALLBACK_MODELS")
@pytest.mark.parametrize(
    ("others", "words"), [(["nobody:x"], "nobody:x"), ([GPT] * (limits.FALLBACK_MODELS + 1), "at most")]
)
def test_fallbacks_are_checked(others, words):
    with pytest.raises(ValidationError, match=words):
        ModelSettings(fallbacks={CLAUDE: others})


def test_doctor_says_what_each_model_can_do(tmp_path):
    (tmp_path / "agents").mkdir()
    (tmp_path / "casework.toml").write_text(f"default_model = '{CLAUDE}'\nfallbacks.'{CLAUDE}' = ['{GPT}']")
    script = ["OK", {"total": 5}, Reply(calls=[CALL]), "OK", "Five", "I cannot look that up."]

    with ScriptedProvider(script) as provider:
        unpaid = casework("doctor", tmp_path, environment=provider.environment)
        assert (unpaid.returncode, provider.requests) == (0, [])
        said = " ".join(
            casework("doctor", tmp_path, "--models", environment=provider.environment).stdout.split()
        )

    for ability in ("answers in text", "gives structured answers", "calls tools"):
        assert f"{CLAUDE} {ability}." in said
    assert f"{GPT} fails the structured call." in said
    assert f"{GPT} fails the tool call. It answered without calling the tool." in said
    assert f"The calls to {CLAUDE} cost $0.0" in said
