"""One step: its result, cost, outputs, attempts and time limit."""

import asyncio
import sys
import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial

import pytest
from pydantic import BaseModel, Field, SecretStr

from casework import current_step
from casework.core.model import limits
from casework.features.files import service as files
from support.waiting import soon
from support.world import Review, over, single


class Invoice(BaseModel):
    total: Decimal = Field(alias="Total")
    sent: datetime


@dataclass
class Pair:
    left: bytes
    right: set[int]


class Login(BaseModel):
    password: SecretStr


INVOICE = Invoice(Total=Decimal("0.10"), sent=datetime(2026, 1, 2, tzinfo=UTC))


def invoices() -> "list[Invoice]":
    return [INVOICE]


async def pair(number) -> tuple[Pair, float]:
    return Pair(b"\xff\0", {number}), float("inf")


async def test_a_result_has_its_annotated_type_in_every_pass(world):
    seen = []

    async def work(case, item):
        typed = [await case.step("A", invoices), await case.step("B", partial(pair, 1))]
        seen.append([*typed, await case.step("C", lambda: (1, {2: Decimal(3)}))])
        await case.ask("Go on?", Review)

    await world.run(single(work))
    await world.answer()

    assert seen == [[[INVOICE], (Pair(b"\xff\0", {1}), float("inf")), [1, {"2": "3"}]]] * 2


def wrong_type() -> int:
    return "many"


def no_json_form() -> threading.Thread:
    return threading.Thread()


def nested():
    value = []
    for _ in range(limits.NESTING):
        value = [value]
    return value


def circular():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (object, "cannot be stored"),
        (lambda: {"lock": threading.Lock()}, "cannot be stored"),
        (lambda: iter(int, 1), "Make it a list"),
        (lambda: "\ud800", "cannot be stored"),
        (circular, "cannot be stored"),
        (no_json_form, "has no JSON form"),
        (wrong_type, "does not fit its annotation, int"),
        (nested, "nests more than 100 levels"),
        (lambda: "x" * limits.VALUE_BYTES, "over the limit of 8 MiB. Put large content in an output"),
    ],
)
@pytest.mark.limit("VALUE_BYTES")
async def test_a_result_that_cannot_be_stored_fails_its_step_without_a_retry(world, function, said):
    async def work(case, item):
        await case.step("Make", function, retries=3)

    await world.run(single(work))

    [step] = await world.steps()
    assert (step.status, step.attempts) == ("failed", function is not no_json_form)  # that one is never begun
    assert "The result of 'Make'" in step.error
    assert said in step.error


async def test_costs_are_exact_and_roll_up(world):
    async def work(case, item):
        for _ in range(3):
            await case.step("Pay", lambda: current_step().add_cost(0.1))

    job = await world.run(over([1, 2], work))

    assert [case.cost for case in await world.cases()] == [Decimal("0.3")] * 2
    assert job.cost == (await world.owner.mission(job.mission_id)).cost == Decimal("0.6")


@pytest.mark.parametrize("amount", [-0.01, float("nan"), float("inf"), "much", None, True, 10**7])
async def test_a_cost_that_is_no_amount_fails_the_step_and_keeps_what_was_spent(world, amount):
    def pay():
        current_step().add_cost("0.25")
        current_step().add_cost(amount)

    async def work(case, item):
        await case.step("Pay", pay, retries=2)

    job = await world.run(single(work))

    assert f"A cost must be a number of dollars from 0 to 1,000,000, not {amount!r}" in job.error
    assert job.cost == Decimal("0.25")


async def test_retries_keep_the_key_count_every_cost_and_keep_the_last_outputs(world):
    keys = []

    def flaky():
        step = current_step()
        keys.append(step.idempotency_key)
        step.add_cost(1)
        step.add_output("note", f"attempt {step.attempt}")
        step.log("trying")
        if step.attempt < 3:
            raise ConnectionError("down")

    async def work(case, item):
        await case.step("Call", flaky, retries=2)

    await world.run(single(work))

    [step] = await world.steps()
    assert (step.status, step.attempts, step.cost, step.error) == ("completed", 3, 3, None)
    assert keys == [step.id] * 3
    assert [(await files.content(world.owner, o.id)).read() for o in step.outputs] == [b"attempt 3"]
    assert [line.text for line in step.logs[:3]] == [
        "trying",
        "Attempt 1 failed with ConnectionError: down",
        "trying",
    ]


async def test_a_failure_shows_the_agents_own_traceback(world):
    def divide():
        return 1 / 0

    async def work(case, item):
        await case.step("Divide", divide, retries=1)

    await world.run(single(work))

    [step] = await world.steps()
    assert (step.error, step.attempts) == ("ZeroDivisionError: division by zero", 2)
    assert "return 1 / 0" in step.traceback
    assert "casework/core/runtime" not in step.traceback


async def test_a_timeout_interrupts_async_and_plain_functions(world):
    ended = threading.Event()

    def spin():
        try:
            while True:
                time.sleep(0.005)
        finally:
            ended.set()

    async def work(case, function):
        await case.step("Slow", spin if function == "plain" else partial(asyncio.sleep, 3600), timeout=0.2)

    await world.run(over(["plain", "async"], work))

    assert [case.error for case in await world.cases()] == [
        "TimeoutError: 'Slow' took longer than its timeout of 0.2 s."
    ] * 2
    await soon(ended.is_set)


async def test_plain_functions_never_wait_for_a_thread(world):
    together = threading.Barrier(150)

    async def work(case, item):
        await case.step("Meet", lambda: together.wait(60))

    job = await world.run(over(range(150), work, concurrency=150))

    assert job.counts["completed"] == 150


async def cancelled():
    raise asyncio.CancelledError


@pytest.mark.parametrize("function", [sys.exit, cancelled, lambda: next(iter(()))])
async def test_an_exit_or_a_stray_cancellation_fails_only_its_case(world, function):
    async def work(case, item):
        if item == "in a step":
            await case.step("Leave", function)
        if item == "outside":
            sys.exit(3)

    await world.run(over(["in a step", "outside", "fine"], work))

    assert [case.status for case in await world.cases()] == ["failed", "failed", "completed"]


async def test_outputs_of_any_kind_come_back_and_large_ones_are_stored_once(world, tmp_path):
    large = bytes(range(256)) * 1000
    (tmp_path / "scan.png").write_bytes(large)

    def produce():
        for content in ("café", {"a": 1}, b"", large, tmp_path / "scan.png"):
            current_step().add_output("note", content)

    async def work(case, item):
        await case.step("Produce", produce)

    await world.run(single(work))

    contents = [await files.content(world.owner, output.id) for output in (await world.steps())[0].outputs]
    assert [(content.output.media_type, content.read()) for content in contents] == [
        ("text/plain", "café".encode()),
        ("application/json", b'{"a":1}'),
        ("application/octet-stream", b""),
        ("application/octet-stream", large),
        ("image/png", large),
    ]
    assert len([path for path in (tmp_path / "outputs").rglob("*") if path.is_file()]) == 1


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda case: case.step("A", lambda: current_step().add_output("nite", "")), "Did you mean 'note'?"),
        (
            lambda case: case.step("A", lambda: current_step().add_output("note", "", media_type="a\nb")),
            "media type",
        ),
        (lambda case: case.step("A", lambda: case.step("B", int)), "Steps do not nest"),
        (lambda case: case.step("A", asyncio.sleep(0)), "without calling the function"),
        (lambda case: case.step(int, "A"), "first argument is its title"),
        (lambda case: case.step("A", int, retries=-1), "`retries` must be a whole number from 0 to 100"),
        (lambda case: case.sleep("A", float("nan")), "`seconds` must be seconds or a timedelta"),
        (lambda case: case.ask("A", dict), "needs a Pydantic model class"),
        (lambda case: current_step(), "works only inside a function that case.step"),
    ],
)
async def test_a_mistaken_call_says_what_to_write(world, call, said):
    async def work(case, item):
        await call(case)

    assert said in (await world.run(single(work))).error


@pytest.mark.limit("TITLE_CHARS", "ERROR_CHARS", "LOG_LINES")
async def test_odd_text_is_stored_and_long_logs_are_cut(world):
    def noisy():
        for _ in range(limits.LOG_LINES + 50):
            current_step().log("a\0b\ud800")
        raise ValueError("\0" + "x" * 100_000)

    async def work(case, item):
        await case.step("a\0b\n" + "c" * 500, noisy)

    await world.run(over(["'; DROP TABLE steps; --\0"], work))

    [case] = await world.cases()
    [step] = case.steps
    assert (case.input, case.title) == ("'; DROP TABLE steps; --\0", "'; DROP TABLE steps; --\ufffd")
    assert (len(step.title), len(step.logs)) == (limits.TITLE_CHARS, limits.LOG_LINES + 1)
    assert "The rest are left out" in step.logs[-1].text
    assert len(step.error) < limits.ERROR_CHARS + 20
