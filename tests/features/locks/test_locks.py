"""A lock admits one case of a mission at a time."""

import asyncio

import pytest

from casework.features.inbox import service as inbox
from support.world import Review, over


async def hold(case, item):
    async with case.lock("supplier"):
        await case.ask(f"Go on with {item}?", Review)


async def asked(world):
    return [it.title for it in await world.questions()]


async def test_no_two_cases_are_inside_at_once(world):
    seen = []

    async def visit(item):
        seen.append(item)
        await asyncio.sleep(0.002)
        seen.append(item)

    async def work(case, item):
        async with case.lock("supplier"):
            await case.step("Visit", visit, item)

    assert (await world.run(over(range(12), work))).counts["completed"] == 12
    assert (seen[::2], len(seen)) == (seen[1::2], 24)


async def test_cases_of_several_jobs_get_it_in_the_order_in_which_they_came(world):
    started = [(await world.run(over([name], hold))).id for name in "abc"]
    assert (await world.steps())[0].other_case_id == f"{started[0]}-0000001"
    for job_id, name in zip(started, "abc", strict=True):
        world.job_id = job_id
        assert await asked(world) == [f"Go on with {name}?"]
        assert (await world.answer()).status == "completed"


async def test_waiting_for_it_holds_no_slot(lite):
    async def work(case, item):
        return "free" if item == "c" else await hold(case, item)

    await lite.run(over(list("abc"), work, concurrency=1))
    assert [it.result for it in await lite.cases()] == [None, None, "free"]


async def test_a_stop_releases_it_and_a_retry_waits_for_it_again(world):
    broken = [True]

    def fail_once():
        if broken and broken.pop():
            raise ValueError("Not now.")

    async def work(case, item):
        async with case.lock("supplier"):
            await (case.step("Work", fail_once) if item == "a" else case.ask("Go on?", Review))

    first = await world.run(over(list("a"), work))
    second = await world.run(over(list("b"), work))
    assert (first.status, await asked(world)) == ("failed", ["Go on?"])

    world.job_id = first.id
    assert (await world.retry()).status == "active"
    world.job_id = second.id
    await world.stop()
    world.job_id = first.id
    assert (await world.settle()).status == "completed"


async def test_a_stopped_case_keeps_it_until_its_steps_are_undone(lite):
    order = []

    async def work(case, item):
        async with case.lock("supplier"):
            await case.step("Book", order.append, item, undo=lambda _: order.append(f"undo {item}"))
            await case.ask("Go on?", Review)

    first = await lite.run(over(list("a"), work))
    await lite.run(over(list("b"), work))
    lite.job_id = first.id
    await lite.stop()
    assert order == ["a", "undo a", "b"]


async def test_a_deadlock_fails_the_case_that_would_close_it(world):
    async def work(case, item):
        async with case.lock(item[0]):
            await case.ask("Go on?", Review)
            async with case.lock(item[1]):
                return "done"

    await world.run(over(["ab", "ba"], work))
    for question in await world.questions():
        await inbox.answer(world.owner, question.step_id, {"approved": True})
        job = await world.settle()
    assert job.result[0] == "done"
    assert job.result[1].startswith("Deadlock: The lock 'a' would never be free")


async def test_a_wait_that_timed_out_leaves_the_line(lite):
    async def work(case, item):
        if item == "b":
            with pytest.raises(TimeoutError):
                async with asyncio.timeout(30):
                    await hold(case, item)
            return await case.ask("Give up?", Review)
        return await hold(case, item)

    await lite.run(over(list("abc"), work, concurrency=1))
    await lite.skip_timer()
    await inbox.answer(lite.owner, (await lite.questions())[0].step_id, {"approved": True})
    await lite.settle()
    assert await asked(lite) == ["Give up?", "Go on with c?"]


@pytest.mark.parametrize(("is_caught", "expected"), [(False, ["a", "undo a", "b"]), (True, ["a", "b"])])
async def test_an_exception_keeps_it_only_if_the_case_fails(lite, is_caught, expected):
    order = []

    async def work(case, item):
        try:
            async with case.lock("supplier"):
                await case.step("Book", order.append, item, undo=lambda _: order.append(f"undo {item}"))
                if item == "a":
                    raise ValueError("Not this one.")
        except ValueError:
            if not is_caught:
                raise
            await case.ask("And now?", Review)

    await lite.run(over(["a", "b"], work))
    assert order == expected
