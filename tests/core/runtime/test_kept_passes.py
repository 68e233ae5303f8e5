"""A long pass stays in memory during a short wait. Dropping it changes nothing but the time."""

import asyncio

import pytest
from pydantic import BaseModel

from casework import Agent
from casework.core.runtime.execution.kept_passes import KeptPasses
from casework.core.runtime.runner import Runner
from casework.features.settings import service as settings
from support.waiting import soon
from support.world import Review, over, single


@pytest.fixture
def world(world):
    world.harness.runner.kept_passes = KeptPasses(least_calls=0)
    return world


async def finish(world):
    job = await world.settle()
    while job.ended_at is None:
        job = await world.skip_timer()
    return job


def polling(events, turns=5):
    async def poll(case, item):
        events.append("began")
        try:
            for turn in range(turns):
                await case.step("Look", events.append, turn)
                await case.sleep("Pause", 30)
        finally:
            events.append("unwound")

    return poll


def looks(events):
    return [it for it in events if isinstance(it, int)]


async def test_a_polling_case_runs_its_code_once(world):
    await world.start(single(polling(events := [])))

    assert (await finish(world)).status == "completed"
    assert events == ["began", 0, 1, 2, 3, 4, "unwound"]


async def test_a_pass_is_kept_only_once_it_is_long(world):
    world.harness.runner.kept_passes = KeptPasses()
    await world.start(single(polling(events := [], turns=30)))

    await finish(world)

    assert (events.count("began"), looks(events)) == (KeptPasses.least_calls // 2, list(range(30)))


@pytest.mark.parametrize("way", ["map", "start"])
async def test_a_job_that_goes_through_pages_runs_its_code_once(world, way):
    agent, passes = Agent("pages"), []

    @agent.case
    async def double(case, number: int) -> int:
        await case.sleep("Pause", 30)
        return 2 * number

    @agent.job
    async def run(job) -> list[int]:
        passes.append(job.id)
        results = []
        for page in range(3):
            if way == "map":
                results += await job.map(double, [page, page + 10])
            else:
                results += [await (await job.start(double, it, key=it)).result() for it in (page, page + 10)]
        return [it.value for it in results]

    await world.start(agent)

    assert ((await finish(world)).result, len(passes)) == ([0, 20, 2, 22, 4, 24], 1)


async def test_a_kept_pass_takes_its_answer(world):
    passes = []

    async def review(case, item):
        passes.append(item)
        return (await case.ask("Pay?", Review)).note

    assert (await world.run(single(review))).status == "awaiting"

    assert ((await world.answer(approved=True, note="Yes")).result, len(passes)) == (["Yes"], 1)


async def test_a_pass_is_dropped_when_its_time_is_up_and_is_then_replayed(world):
    world.harness.runner.kept_passes.seconds = 0
    await world.run(single(polling(events := [])))

    await soon(lambda: "unwound" in events)

    assert ((await finish(world)).status, looks(events)) == ("completed", [0, 1, 2, 3, 4])


async def test_no_more_passes_are_kept_than_there_is_room_for(world):
    world.harness.runner.kept_passes.capacity, events = 3, []

    await world.run(over(range(10), polling(events, turns=1)))

    assert events.count("began") - events.count("unwound") == 3
    assert (await finish(world)).counts["completed"] == 10


async def test_a_pass_is_not_resumed_after_another_runner_has_moved_its_case_on(world):
    await world.run(single(polling(events := [])))
    first = world.harness.runner
    world.harness.runner = Runner(world.ledger, first.registry, first.vault, linger=0)
    await world.skip_timer()
    world.harness.runner = first

    await finish(world)

    assert (looks(events), events.count("began"), events.count("unwound")) == ([0, 1, 2, 3, 4], 3, 3)


async def test_a_deploy_reaches_a_kept_pass_at_its_next_wait(world):
    await world.run(single(polling(old := [])))

    world.harness.deploy([single(polling(new := []))])
    await finish(world)

    assert (old, new) == (["began", 0, "unwound"], ["began", 1, 2, 3, 4, "unwound"])


async def test_new_settings_reach_a_kept_pass_at_its_next_wait(world):
    class Settings(BaseModel):
        greeting: str = "Hello"

    async def greet(case, item):
        await case.sleep("Pause", 30)
        return case.settings.greeting

    await world.run(over([1], greet, agent_options={"settings": Settings}))

    await settings.change(world.owner, "subject", None, {"greeting": "Good day"})

    assert (await finish(world)).result == ["Good day"]


async def test_a_stop_ends_a_kept_pass(world):
    await world.run(single(polling(events := [])))

    await world.stop()
    world.harness.clock.ahead += 60_000_000

    assert ((await world.settle()).status, looks(events)) == ("cancelled", [0])


async def test_code_that_moves_while_its_pass_is_kept_is_replayed(world):
    signal, events = asyncio.Event(), []

    async def listen(case, item):
        async def react():
            await signal.wait()
            try:
                await case.step("React", events.append, "reacted")
            except asyncio.CancelledError:
                events.append("refused")
                raise

        await asyncio.gather(react(), case.sleep("Pause", 30))

    await world.run(single(listen))
    signal.set()
    await soon(lambda: events)

    assert ((await finish(world)).status, events) == ("completed", ["refused", "reacted"])
