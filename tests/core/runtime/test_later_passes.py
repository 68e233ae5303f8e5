"""What a pass does with the steps that earlier passes recorded."""

import asyncio
import contextlib
import json
import subprocess
import uuid

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, ValidationError

from casework import Agent
from casework.core.runtime.values.digests import digest
from support.world import Review, single


async def test_steps_can_be_added_removed_and_reordered_while_a_case_waits(world):
    ran = []

    async def work(case, item):
        await case.step("Dropped", ran.append, "dropped")
        first, second = await case.step("First", lambda: 1), await case.step("Second", lambda: 2)
        return first, second, await case.ask("Go on?", Review)

    await world.run(single(work))

    async def work(case, item):
        await case.step("Added", ran.append, "added")
        second, first = await case.step("Second", lambda: -1), await case.step("First", lambda: -1)
        return first, second, (await case.ask("Go on?", Review)).note

    world.harness.deploy([single(work)])
    job = await world.answer(approved=True, note="fine")

    assert (job.result, ran) == ([[1, 2, "fine"]], ["dropped", "added"])


class Declined(Exception):
    def __init__(self, code, *, card):
        super().__init__(f"card {card} declined with {code}")
        self.code = code


def http_error():
    request = httpx2.Request("GET", "http://127.0.0.1/")
    httpx2.Response(503, request=request).raise_for_status()


def fail(error):
    raise error


@pytest.mark.parametrize(
    ("function", "caught", "detail"),
    [
        (lambda: fail(Declined(51, card="4242")), Declined, lambda error: error.code == 51),
        (lambda: {}["sku"], KeyError, lambda error: error.args == ("sku",)),
        (lambda: open("/no/such/file"), FileNotFoundError, lambda error: error.errno == 2),  # noqa: PTH123, SIM115
        (lambda: json.loads("{"), json.JSONDecodeError, lambda error: error.pos == 1),
        (lambda: b"\xff".decode(), UnicodeDecodeError, lambda error: "0xff" in str(error)),
        (
            lambda: subprocess.run("false", check=True),
            subprocess.CalledProcessError,
            lambda e: e.returncode == 1,
        ),
        (lambda: Review(), ValidationError, lambda error: error.errors()[0]["loc"] == ("approved",)),
        (http_error, httpx2.HTTPStatusError, lambda error: "503" in str(error)),
        (
            lambda: fail(ExceptionGroup("two", [KeyError(1), OSError()])),
            ExceptionGroup,
            lambda e: e.subgroup(KeyError),
        ),
    ],
)
async def test_a_recorded_failure_takes_the_same_branch_in_every_pass(world, function, caught, detail):
    seen = []

    async def work(case, item):
        try:
            await case.step("Try", function)
        except caught as error:
            seen.append((type(error).__name__, str(error), bool(detail(error))))
        await case.ask("Go on?", Review)

    await world.run(single(work))
    job = await world.answer()

    assert job.status == "completed"
    assert seen == [(caught.__name__, seen[0][1], True)] * 2
    assert (await world.steps())[0].attempts == 1


async def test_a_repeated_title_with_other_arguments_is_an_error_that_cannot_be_caught(world):
    order, got = ["a", "b"], []

    async def work(case, item):
        for name in order:
            with contextlib.suppress(Exception):
                got.append((name, await case.step("Fetch", str.upper, name)))
        await case.ask("Go on?", Review)

    await world.run(single(work))
    order.reverse()
    job = await world.answer()

    assert got == [("a", "A"), ("b", "B")]
    assert "'Fetch' is called more than once, and with other arguments" in job.error
    assert "key=" in job.error


async def test_a_title_that_repeats_only_in_a_later_pass_is_checked_too(world):
    order = ["a", "b"]

    async def work(case, item):
        for name in order:
            await case.ask("Approve?", Review, show=name)

    await world.run(single(work))
    order.reverse()

    assert "key=" in (await world.answer()).error


async def test_keys_give_each_item_its_own_result_in_any_order(world):
    order = ["a", "b"]

    async def work(case, item):
        got = {name: await case.step("Fetch", str.upper, name, key=name) for name in order}
        await case.ask("Go on?", Review)
        return got

    await world.run(single(work))
    order[:] = ["c", "b", "a"]

    assert (await world.answer()).result == [{"a": "A", "b": "B", "c": "C"}]


async def test_a_lone_title_keeps_its_result_whatever_its_arguments(world):
    seen = []

    async def work(case, item):
        seen.append(await case.step("Stamp", str, uuid.uuid4()))
        await case.ask("Go on?", Review)

    await world.run(single(work))
    await world.answer()

    assert seen == [seen[0]] * 2


async def test_gather_names_steps_when_they_are_called(world):
    async def late(number):
        await asyncio.sleep((3 - number) / 100)
        return number

    async def work(case, item):
        numbers = await asyncio.gather(*[case.step("Fetch", late, number) for number in range(3)])
        await case.ask("Go on?", Review)
        return numbers

    await world.run(single(work))

    assert (await world.answer()).result == [[0, 1, 2]]
    assert [step.attempts for step in await world.steps()] == [1] * 4


async def test_one_title_from_two_tasks_is_an_error(world):
    async def work(case, item):
        async def branch(name):
            await case.step("Fetch", str, name)

        await asyncio.gather(branch("a"), branch("b"), return_exceptions=True)

    assert "'Fetch' is used from two asyncio tasks" in (await world.run(single(work))).error


async def test_one_key_twice_is_an_error(world):
    async def work(case, item):
        await case.step("A", int, key=7)
        await case.step("B", int, key=7)

    assert "key=7 is used twice" in (await world.run(single(work))).error


@pytest.mark.parametrize("lazy", [False, True])
async def test_a_later_pass_uses_the_recorded_items_when_the_iterable_has_changed(world, lazy):
    agent, source = Agent("subject"), ["a", "b"]

    @agent.case
    async def work(case, item):
        await case.ask("Go on?", Review)
        return item.upper()

    @agent.job
    async def run(job):
        return [(r.item, r.value) for r in await job.map(work, iter(source) if lazy else source)]

    await world.run(agent)
    source[:] = ["z", "y", "x"]

    assert (await world.answer()).result == [["a", "A"], ["b", "B"]]


async def test_a_recorded_result_that_no_longer_fits_fails_clearly_and_can_be_retried(world):
    def before() -> str:
        return "text"

    def after() -> int:
        return 1

    function = before

    async def work(case, item):
        value = await case.step("Read", function)
        await case.ask("Go on?", Review)
        return value

    await world.run(single(work))
    function = after
    assert "The result of 'Read' does not fit its annotation, int" in (await world.answer()).error
    function = before
    assert (await world.retry()).result == ["text"]


async def test_a_case_whose_function_is_gone_says_so(world):
    async def work(case, item):
        await case.ask("Go on?", Review)

    async def worked(case, item):
        pass

    await world.run(single(work))
    world.harness.deploy([single(worked)])
    await world.answer()

    assert "no case function 'work'" in (await world.cases())[0].error


VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(VALUES, VALUES)
def test_arguments_have_the_same_digest_only_if_they_are_equal(one, other):
    assert digest(one) == digest(json.loads(json.dumps(one, sort_keys=True)))
    assert (digest(one) == digest(other)) == (one == other)


def test_objects_and_unset_fields_do_not_count_as_arguments():
    class Item(BaseModel):
        sku: str
        seen: uuid.UUID = None

    assert (
        digest(object(), Item(sku="a")) == digest(object(), {"sku": "a"}) != digest(object(), Item(sku="b"))
    )
