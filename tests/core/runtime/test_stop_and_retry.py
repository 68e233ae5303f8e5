"""What Stop, Retry and a shutdown do to work that is under way."""

import asyncio
import contextlib
import threading
import time

import pytest

from casework import Agent, current_step
from casework.core.model.errors import Conflict, Invalid
from casework.core.runtime.runner import Runner
from support.waiting import soon
from support.world import Review, over, single


async def test_stop_interrupts_running_steps_cancels_what_waits_and_counts_what_was_spent(world):
    started, interrupted, after = [], [], []

    @contextlib.contextmanager
    def noted(kind):
        current_step().add_cost(1)
        started.append(kind)
        try:
            yield
        finally:
            interrupted.append(kind)

    def plain():
        with noted("plain"):
            while True:
                time.sleep(0.005)

    async def endless():
        with noted("async"):
            await asyncio.Event().wait()

    async def work(case, kind):
        if kind == "asks":
            await case.ask("Go on?", Review)
        elif kind == "sleeps":
            await case.sleep("Later", 3600)
        else:
            with contextlib.suppress(BaseException):
                await case.step("Work", plain if kind == "plain" else endless)
        await case.step("After", after.append, kind)

    await world.start(over(["asks", "sleeps", "plain", "async", "queued"], work, concurrency=2))
    await soon(lambda: len(started) == 2)
    job = await world.stop()

    await soon(lambda: len(interrupted) == 2)
    cases = await world.cases()
    assert (job.status, job.error, job.counts["cancelled"], job.cost) == (
        "cancelled",
        "Stopped: owner stopped the job.",
        5,
        2,
    )
    assert [[step.status for step in case.steps] for case in cases] == [["cancelled"]] * 4 + [[]]
    assert (after, await world.questions(), world.next_timer) == ([], [], None)


async def test_only_an_open_job_can_be_stopped_and_only_a_failure_retried(world):
    async def work(case, item):
        pass

    await world.run(single(work))

    with pytest.raises(Conflict, match="already ended as completed"):
        await world.stop()
    with pytest.raises(Conflict, match="nothing to retry"):
        await world.retry()


async def test_retry_runs_only_the_failed_steps_and_the_job_finishes_with_the_new_results(world):
    agent, broken, ran = Agent("subject"), {"b"}, []

    def do(what, name):
        ran.append(f"{what} {name}")
        if what == "optional" or (what == "send" and name in broken):
            raise ConnectionError(what)
        return name

    @agent.case
    async def work(case, name):
        await case.step("Prepare", do, "prepare", name)
        with contextlib.suppress(ConnectionError):
            await case.step("Optional", do, "optional", name)
        return await case.step("Send", do, "send", name)

    @agent.case(lane="deliverable")
    async def report(case, sent):
        return sent

    @agent.job
    async def run(job):
        await job.step("Begin", do, "begin", str(time.time_ns()))
        sent = [result.value for result in await job.map(work, ["a", "b"]) if result.ok]
        await job.step("Notify", do, "notify", "the team")
        summary = await job.step("Summarise", "+".join, sent)
        return summary, (await (await job.start(report, sent)).result()).value

    assert (await world.run(agent)).result == ["a", ["a"]]
    broken.clear()
    ran.clear()
    job = await world.retry()

    assert (ran, job.result, job.counts["failed"]) == (["send b"], ["a+b", ["a", "b"]], 0)
    assert (await world.steps(1))[2].attempts == 2


async def test_retry_runs_every_step_that_failed_side_by_side(world):
    broken = [True]

    async def work(case, item):
        try:
            await asyncio.gather(*[case.step(title, lambda: 1 / (not broken)) for title in "AB"])
        except ZeroDivisionError as error:
            await case.step("Tell someone", int)
            raise RuntimeError("gave up") from error

    await world.run(single(work))
    broken.clear()

    assert (await world.retry()).status == "completed"


async def test_retry_of_a_job_whose_own_step_failed_goes_on_from_there(world):
    agent, broken, ran = Agent("subject"), [True], []

    @agent.job
    async def run(job):
        await job.step("First", ran.append, 1)
        return await job.step("Second", lambda: 1 / (not broken))

    assert (await world.run(agent)).status == "failed"
    broken.clear()

    assert ((await world.retry()).result, ran) == (1.0, [1])


async def restart(world, grace):
    old = world.harness.runner
    await old.drain(grace)
    world.harness.runner = Runner(world.ledger, old.registry, old.vault, linger=0)
    return await world.settle()


async def test_a_shutdown_lets_steps_in_flight_finish_and_starts_no_more(world):
    started, runners = threading.Event(), []

    async def slow():
        started.set()
        while not world.harness.runner.draining:  # noqa: ASYNC110
            await asyncio.sleep(0.005)

    async def work(case, item):
        await case.step("Slow", slow)
        await case.step("Next", lambda: runners.append(world.harness.runner.draining))

    await world.start(single(work))
    await soon(started.is_set)

    assert (await restart(world, 60)).status == "completed"
    assert ([step.attempts for step in await world.steps()], runners) == ([1, 1], [False])


@pytest.fixture
async def unsure(world):
    """A job whose `once` step was cut off. Gives the attempts that began."""
    attempts = []

    async def charge() -> int:
        attempts.append(current_step().attempt)
        if len(attempts) == 1:
            await asyncio.Event().wait()
        return 200

    async def work(case, item):
        return await case.step("Charge", charge, once=True)

    await world.start(single(work))
    await soon(lambda: attempts)
    await restart(world, 0)
    assert [(question.kind, question.title) for question in await world.questions()] == [("unsure", "Charge")]
    return attempts


async def test_a_once_step_that_happened_takes_the_persons_result(world, unsure):
    with pytest.raises(Invalid, match="result: Field required"):
        await world.answer(happened=True)

    assert ((await world.answer(happened=True, result=7)).result, unsure) == ([7], [1])


async def test_a_once_step_that_did_not_happen_runs_again(world, unsure):
    assert ((await world.answer(happened=False)).result, unsure) == ([200], [1, 2])
