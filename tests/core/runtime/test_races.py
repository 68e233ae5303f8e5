"""Races, timeouts and cancellations come out in a later pass as they did in the first one."""

import asyncio
import contextlib

import anyio
import pytest

from casework.core.model import limits
from casework.core.model.errors import Conflict
from casework.core.runtime.execution import calls
from casework.features.events import service as events
from casework.features.inbox import service as inbox
from support.world import Review, single


async def send(world, name):
    await events.deliver(world.owner, "job", world.job_id, events.Event(name=name), None)
    return await world.settle()


async def test_the_loser_of_a_race_is_withdrawn_and_cannot_flip_it(world):
    done = []

    async def work(case, item):
        asked = asyncio.create_task(case.ask("Refund it?", Review))
        deadline = asyncio.create_task(case.sleep("Deadline", 60))
        winners, losers = await asyncio.wait([asked, deadline], return_when=asyncio.FIRST_COMPLETED)
        for task in losers:
            task.cancel()
        action = "Pay" if asked in winners else "Decline"
        await case.step(action, done.append, action)
        await case.wait_for("Close", "close")
        return action

    await world.run(single(work))
    [question] = await world.questions()
    await world.skip_timer()

    assert await world.questions() == []
    with pytest.raises(Conflict):
        await inbox.answer(world.owner, question.step_id, {"approved": True})
    assert ((await send(world, "close")).result, done) == (["Decline"], ["Decline"])


async def test_a_late_answer_to_a_loser_that_was_left_open_changes_no_branch(world):
    async def work(case, item):
        asked = asyncio.create_task(case.ask("Refund it?", Review))
        deadline = asyncio.create_task(case.sleep("Deadline", 60))
        winners, _ = await asyncio.wait([asked, deadline], return_when=asyncio.FIRST_COMPLETED)
        await case.wait_for("Close", "close")
        return asked in winners

    await world.run(single(work))
    await world.skip_timer()
    await world.answer()

    assert (await send(world, "close")).result == [False]


async def with_timeout(call, seconds):
    async with asyncio.timeout(seconds):
        await call


async def with_cancel(call, seconds):
    task = asyncio.create_task(call)
    await asyncio.sleep(seconds)
    if task.cancel():
        raise TimeoutError


async def with_wait(call, seconds):
    _, late = await asyncio.wait([asyncio.create_task(call)], timeout=seconds)
    for task in late:
        task.cancel()
        raise TimeoutError


async def with_anyio(call, seconds):
    with anyio.fail_after(seconds):
        await call


LIMITERS = [with_timeout, asyncio.wait_for, with_cancel, with_wait, with_anyio]


@pytest.mark.parametrize("limited", LIMITERS)
async def test_a_step_that_was_interrupted_does_not_run_again(world, limited):
    begun, paid = [], []

    async def pay(provider):
        begun.append(provider)
        if begun == ["A"]:
            await asyncio.sleep(60)
        paid.append(provider)

    async def work(case, item):
        try:
            await limited(case.step("Pay via A", pay, "A"), 0.4)
        except TimeoutError:
            await case.step("Pay via B", pay, "B")
        await case.ask("Close it?", Review)

    await world.run(single(work))
    job = await world.answer()

    assert (job.counts["completed"], paid) == (1, ["B"])
    assert (await world.outline())[:2] == [("Pay via A", "cancelled"), ("Pay via B", "completed")]


@pytest.mark.parametrize("limited", LIMITERS)
@pytest.mark.parametrize("wait", ["ask", "sleep", "event"])
async def test_a_timeout_around_a_wait_fires_while_the_case_holds_nothing(lite, limited, wait):
    async def work(case, item):
        waits = {
            "ask": lambda: case.ask("Go on?", Review),
            "sleep": lambda: case.sleep("A week", 604_800),
            "event": lambda: case.wait_for("Receipt", "receipt"),
        }
        try:
            await limited(waits[wait](), 3_600)
        except TimeoutError:
            await case.wait_for("Close", "close")
            return "late"

    await lite.run(single(work))
    assert lite.harness.runner.job_count == 0
    await lite.skip_timer()

    assert [status for _, status in await lite.outline()] == ["cancelled", "active"]
    assert (await send(lite, "close")).result == ["late"]


async def test_an_answer_in_time_stays_in_time_however_late_the_next_pass_is(lite):
    async def work(case, item):
        answer = await asyncio.wait_for(case.ask("Go on?", Review), 60)
        await case.sleep("A day", 86_400)
        return answer.approved

    await lite.run(single(work))
    await lite.answer()

    assert (await lite.skip_timer()).result == [True]


async def test_as_completed_gives_the_same_order_in_every_pass(world):
    orders, gates = [], {name: asyncio.Event() for name in "abc"}

    async def finish(name, then):
        await gates[name].wait()
        asyncio.get_running_loop().call_later(0.05, gates[then].set)
        return name

    async def work(case, item):
        gates["c"].set()
        steps = [case.step(name, finish, name, then) for name, then in ("ab", "bb", "ca")]
        orders.append([await it for it in asyncio.as_completed(steps)])
        await case.ask("Go on?", Review)

    await world.run(single(work))
    await world.answer()

    assert orders == [["c", "a", "b"]] * 2


async def test_a_siblings_sleep_goes_on_while_a_question_waits(world):
    reminders = []

    async def remind(case):
        await asyncio.sleep(600)
        await case.step("Remind", reminders.append, "sent")

    async def work(case, item):
        await asyncio.gather(case.ask("Go on?", Review), remind(case))

    await world.run(single(work))
    assert reminders == []
    assert (await world.skip_timer()).status == "awaiting"

    assert (reminders, (await world.answer()).status) == (["sent"], "completed")
    assert reminders == ["sent"]


async def test_an_answer_wins_against_a_step_that_is_still_running(lite):
    async def work(case, item):
        tasks = [
            asyncio.create_task(it)
            for it in (case.ask("Go on?", Review), case.step("Slow", asyncio.sleep, 600))
        ]
        winners, [loser] = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        loser.cancel()
        return tasks[0] in winners

    await lite.start(single(work))
    while not await lite.questions():  # noqa: ASYNC110
        await asyncio.sleep(0.01)

    assert (await lite.answer()).result == [True]


async def test_code_that_now_waits_for_what_it_once_cancelled_is_refused(lite, monkeypatch):
    monkeypatch.setattr(calls, "SECONDS_TO_CANCEL", 0.1)
    paid = []

    async def work(case, item):
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(case.step("Pay", asyncio.sleep, 60), 0.4)
        await case.ask("Go on?", Review)

    await lite.run(single(work))

    async def work(case, item):
        await case.step("Pay", lambda _: paid.append("again"), 60)

    lite.harness.deploy([single(work)])
    job = await lite.answer()

    assert "cancelled 'Pay' in an earlier pass" in job.result[0]
    assert paid == []
    assert ((await lite.retry()).status, paid) == ("completed", ["again"])


async def test_a_retry_gives_a_case_that_timed_out_its_time_again(lite):
    seconds = [60, 0]

    async def work(case, item):
        return await asyncio.wait_for(case.step("Fetch", lambda: asyncio.sleep(seconds.pop(0), "here")), 0.5)

    assert "TimeoutError" in (await lite.run(single(work))).result[0]
    assert (await lite.retry()).result == ["here"]


@pytest.mark.limit("TIMERS_PER_CASE")
async def test_a_case_records_only_so_many_timers_and_says_so(lite, monkeypatch):
    monkeypatch.setattr(limits, "TIMERS_PER_CASE", 3)

    async def tick():
        while True:  # noqa: ASYNC110
            await asyncio.sleep(60)

    async def work(case, item):
        await asyncio.gather(case.ask("Go on?", Review), tick())

    job, ticks = await lite.run(single(work)), 0
    while lite.next_timer is not None:
        job, ticks = await lite.skip_timer(), ticks + 1

    assert (ticks, job.status) == (3, "awaiting")
    assert "A case records 3 asyncio timers" in job.warnings[0].text
