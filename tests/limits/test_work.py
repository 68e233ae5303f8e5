"""What agents, models and other services do is taken at its limit, and refused or cut just over it."""

import sys
import threading

import pytest
from pydantic import BaseModel

from casework import Document, current_step
from casework.core.model import limits
from casework.core.model.errors import TooLarge, Unavailable
from casework.features.rules import service as rules
from casework.features.rules.models import Rule, Rules
from casework.kinds.controllers.connection import ControllerConnection
from casework.testing import Fault, Reply
from support.bounds import limit, lowered
from support.chatting import Chat, declared
from support.listener import listening
from support.models import CLAUDE, asking, scripted
from support.server import ROOT
from support.world import over, single

pytestmark = pytest.mark.slow


def in_a_step(function):
    return lambda case, n: case.step("Work", lambda: function(current_step(), n))


async def take_steps(case, n):
    for _ in range(n):
        await case.step("Work", int)


class Edit(BaseModel):
    text: Document


async def review(case, n):
    output = await case.step("Write", lambda: current_step().add_output("note", "x" * n))
    await case.ask("Edit", Edit, document=output, timeout=0.001, default=Edit(text=""))


def tool_named(number):
    def tool() -> None:
        pass

    tool.__name__ = f"tool_{number}"
    return tool


def within(name, error, most):
    return (limits.in_units(most) if name.endswith("_BYTES") else str(most)) in error.replace(",", "")


@pytest.mark.parametrize(
    ("name", "work"),
    [
        limit("OUTPUT_BYTES", in_a_step(lambda step, n: step.add_output("note", b"x" * n))),
        limit("OUTPUTS_PER_STEP", in_a_step(lambda step, n: [step.add_output("note", "") for _ in range(n)])),
        limit(
            "PROVIDERS_PER_ATTEMPT",
            in_a_step(lambda step, n: [step.add_cost(1, provider=it) for it in range(n)]),
        ),
        limit("STEP_DOLLARS", in_a_step(lambda step, n: step.add_cost(n))),
        limit("STEPS_PER_CASE", take_steps),
        limit("DOCUMENT_BYTES", review),
        limit("RETRIES", lambda case, n: case.step("Work", int, retries=n)),
        limit("WAIT_DAYS", lambda case, n: case.step("Work", int, timeout=n * 86_400)),
        limit("OUTPUT_TOKENS", lambda case, n: case.llm("Ask", "Hello?", model=CLAUDE, max_tokens=n)),
        limit("TURNS", lambda case, n: case.llm("Ask", "Hello?", model=CLAUDE, max_turns=n)),
        limit(
            "TOOLS",
            lambda case, n: case.llm("Ask", "Hello?", model=CLAUDE, tools=list(map(tool_named, range(n)))),
        ),
    ],
)
async def test_a_case(lite, monkeypatch, name, work):
    async def handle(case, n):
        await work(case, n)

    is_slow = name in ("OUTPUT_BYTES", "STEPS_PER_CASE")
    most = lowered(name, monkeypatch) if is_slow else getattr(limits, name)
    async with scripted(lite, lambda _: "Fine"):
        job = await lite.run(over([most, most + 1], handle))
        at, beyond = (job if job.ended_at else await lite.skip_timer()).result

    assert (at, within(name, beyond, most)) == (None, True), beyond


@pytest.mark.parametrize(
    ("name", "plan"),
    [
        limit("CASES_PER_JOB", lambda n: {"items": range(n)}),
        limit("CONCURRENCY", lambda n: {"items": [1], "concurrency": n}),
    ],
)
async def test_a_job(lite, monkeypatch, name, plan):
    async def handle(case, item):
        pass

    most = lowered(name, monkeypatch, to=200)

    at, beyond = [await lite.run(over(function=handle, **plan(n))) for n in (most, most + 1)]

    assert (at.status, within(name, beyond.error, most)) == ("completed", True)


@pytest.mark.limit("LOG_LINE_CHARS", "TRACEBACK_CHARS")
async def test_a_long_line_and_a_long_traceback_are_cut(lite):
    def fail():
        current_step().log("x" * 2 * limits.LOG_LINE_CHARS)
        raise ExceptionGroup("Many", [ValueError(letter * 3_000) for letter in "abcdefghij"])

    async def handle(case, item):
        await case.step("Fail", fail)

    await lite.run(single(handle))

    [step] = await lite.steps()
    assert (len(step.logs[0].text), len(step.traceback)) == (limits.LOG_LINE_CHARS, limits.TRACEBACK_CHARS)


@pytest.mark.limit("ARGUMENT_PARTS", "BACKTEST_STEPS")
async def test_what_a_rule_cannot_read_is_held_and_a_backtest_says_that_it_stopped(lite, monkeypatch):
    def send(rows):
        pass

    async def handle(case, n):
        await case.step("Send", send, [0] * n)

    empty = Rule(name="Empty", when="size(step.args.rows) == 0", decision="stop")
    await lite.set_rules(empty)
    await lite.run(over([1, limits.ARGUMENT_PARTS - 1, limits.ARGUMENT_PARTS + 1], handle))
    assert [it.status for it in await lite.cases()] == ["completed", "completed", "awaiting"]

    lowered("BACKTEST_STEPS", monkeypatch, to=1)
    found = await rules.backtest(lite.owner, None, Rules(rules=[empty]))
    assert (found.checked, found.complete) == (1, False)


@pytest.mark.limit("TOOL_CALLS")
async def test_the_model_is_told_of_the_calls_that_were_too_many(lite):
    async with scripted(lite, [Reply(calls=[("tool_0", {})] * (limits.TOOL_CALLS + 1)), "Done"]) as provider:
        await lite.run(asking(model=CLAUDE, tools=[tool_named(0)]))

    assert ["may make 100 calls" in it for it in provider.requests[1].results] == [False] * 100 + [True]


@pytest.mark.limit("RETRY_AFTER_SECONDS")
@pytest.mark.parametrize(("more", "status"), [(0, "active"), (1, "failed")])
async def test_too_long_a_retry_after_is_not_waited_out(lite, more, status):
    async with scripted(lite, [Fault(429, retry_after=limits.RETRY_AFTER_SECONDS + more)]):
        assert (await lite.run(asking(model=CLAUDE))).status == status


@pytest.mark.parametrize(
    ("name", "send"),
    [
        limit("THREAD_MESSAGES", lambda chat, n: chat.send("Hello")),
        limit("THREAD_UPLOADS", lambda chat, n: chat.upload(f"{n}.txt", b"Hello")),
        limit("THREAD_FILE_BYTES", lambda chat, n: chat.upload(f"{n}.txt", b"x" * n)),
    ],
)
async def test_a_thread(lite, monkeypatch, name, send):
    monkeypatch.setattr(limits, name, 3)
    await lite.load(declared())
    async with scripted(lite, lambda _: "Fine"):
        chat = await Chat.begin(lite)
        for number in (1, 2, 3):
            await send(chat, number)

        with pytest.raises(TooLarge, match=r"\b3 "):
            await send(chat, 4)
        await chat.settle()


@pytest.mark.limit("CONTROLLER_BYTES", "CONTROLLER_SECONDS")
async def test_a_controllers_answer(monkeypatch):
    most, over_it = lowered("CONTROLLER_BYTES", monkeypatch), threading.Event()

    def answer(request, _):
        return 200, over_it.wait(30) if request.path == "/slow" else b"1" * int(request.path[1:])

    with listening(answer) as url:
        link = ControllerConnection("Desk", url, "its-key")
        assert await link.json(f"/{most}") == int("1" * most)
        with pytest.raises(Unavailable, match=f"over {most} bytes"):
            await link.json(f"/{most + 1}")
        monkeypatch.setattr(limits, "CONTROLLER_SECONDS", 0.1)
        with pytest.raises(Unavailable, match=r"0\.1 s"):
            await link.json("/slow")
        over_it.set()


@pytest.mark.parametrize(
    ("name", "to", "words"),
    [
        limit("MCP_TOOLS", 0, "more than 0 tools"),
        limit("MCP_CONNECT_SECONDS", 0.01, "did not answer in time"),
    ],
)
async def test_an_mcp_server(lite, monkeypatch, name, to, words):
    monkeypatch.setattr(limits, name, to)
    server = ROOT / "tests/support/mcp_server.py"

    await lite.load({"casework.toml": f"[mcp.stock]\ncommand = '{sys.executable}'\nargs = ['{server}']"})

    assert words in lite.workspace.registry.problems[0].message
