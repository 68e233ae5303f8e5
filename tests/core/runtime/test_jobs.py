"""A job's cases: `job.map`, `job.start`, lanes, missions and sources."""

import asyncio
import itertools
import sqlite3
import threading
import uuid

import pytest
from pydantic import BaseModel, Field

from casework import Agent, AgentError
from casework.core.model import limits
from casework.features.missions import service as missions
from casework.features.missions.service import MissionEdit, NewMission
from support.world import Review, over, single


async def echo(case, item):
    return item


async def invert(case, number):
    return await case.step("Invert", lambda: 1 / number)


async def test_a_failed_case_stops_no_other_and_the_job_completes(world):
    job = await world.run(over([1, 0, 4], invert))

    assert (job.status, job.result) == ("completed", [1.0, "ZeroDivisionError: division by zero", 0.25])
    assert {status: number for status, number in job.counts.items() if number} == {
        "completed": 2,
        "failed": 1,
    }


async def test_a_job_fails_when_every_case_failed_and_completes_with_none(world):
    assert (await world.run(over([0, 0], invert))).error.startswith(
        "CaseFailed: Every case failed, the first with Zero"
    )
    assert (await world.run(over([], invert))).status == "completed"


async def test_fail_fast_cancels_the_rest_and_a_retry_takes_them_up(world):
    broken = {2}

    async def work(case, number):
        return await case.step("Check", lambda: number // (number not in broken))

    job = await world.run(over(range(1, 5), work, concurrency=1, fail_fast=True))

    assert job.error.startswith("CaseFailed: '2' failed with ZeroDivisionError")
    assert [case.status for case in await world.cases()] == ["completed", "failed", "cancelled", "cancelled"]
    broken.clear()
    assert (await world.retry()).result == [1, 2, 3, 4]


async def test_fail_fast_stops_reading_an_endless_iterable(world):
    assert (await world.run(over(itertools.count(-3), invert, fail_fast=True))).status == "failed"


@pytest.mark.parametrize(("limit", "cases"), [(3, 12), (600, 700)])
@pytest.mark.slow
async def test_concurrency_is_reached_and_never_passed(world, limit, cases):
    running, most, full = set(), [0], asyncio.Event()

    async def hold(number):
        running.add(number)
        most[0] = max(most[0], len(running))
        if len(running) == limit:
            full.set()
        await full.wait()
        await asyncio.sleep(0.01)
        running.remove(number)

    async def work(case, number):
        await case.step("Hold", hold, number)

    job = await world.run(over(range(cases), work, concurrency=limit))

    assert (most[0], job.counts["completed"]) == (limit, cases)


async def test_a_slow_case_holds_up_no_successor(world):
    last_ran = asyncio.Event()

    async def work(case, number):
        if number == 0:
            await case.step("Wait for the last", last_ran.wait, timeout=60)
        if number == 19:
            last_ran.set()

    assert (await world.run(over(range(20), work, concurrency=2))).counts["completed"] == 20


async def test_cases_of_a_lazy_iterable_run_while_it_is_still_being_read(world):
    first_ran = threading.Event()

    def rows():
        with sqlite3.connect(":memory:") as db:  # usable from one thread only
            yield db.execute("SELECT 1").fetchone()[0]
            assert first_ran.wait(60)
            yield db.execute("SELECT 2").fetchone()[0]

    async def work(case, number):
        first_ran.set()
        return number

    assert (await world.run(over(rows(), work))).result == [1, 2]


async def test_an_async_iterable_may_use_steps_and_wait(world):
    agent = Agent("subject")
    agent.case(echo)

    @agent.case
    async def gate(case, item):
        await case.ask("Read on?", Review)

    @agent.job
    async def run(job):
        async def pages():
            for page in range(2):
                for item in await job.step("Fetch page", lambda n: ["same", f"page {n}"], page):
                    yield item
                await (await job.start(gate, page)).result()

        return [result.value for result in await job.map(echo, pages())]

    await world.run(agent)
    await world.answer()

    assert (await world.answer()).result == ["same", "page 0", "same", "page 1"]


async def test_cases_that_turn_up_later_are_made_once_and_the_job_waits_for_them(world):
    agent = Agent("subject", lanes={"follow_up": "Follow-up"})

    @agent.case(lane="setup")
    async def discover(case, item) -> list[str]:
        return ["a", "b"]

    @agent.case
    async def chase(case, name):
        await case.ask("Chased?", Review)
        return [case.lane, case.title, case.metadata]

    @agent.job
    async def run(job):
        found = await (await job.start(discover, None, title="Discover")).result()
        for name in found.value:
            await job.start(chase, name, lane="follow_up", metadata={"who": name})
        return "done"

    assert (await world.run(agent)).status == "awaiting"
    job = await world.answer()

    assert (job.result, list(job.lanes)) == ("done", ["setup", "follow_up"])
    assert [case.result for case in await world.cases()][1:] == [
        ["follow_up", name, {"who": name}] for name in "ab"
    ]


async def test_two_maps_can_run_side_by_side(world):
    agent = Agent("subject")
    agent.case(echo)

    @agent.job
    async def run(job):
        both = await asyncio.gather(job.map(echo, [1, 2]), job.map(echo, iter([3])))
        return [[result.value for result in results] for results in both]

    assert (await world.run(agent)).result == [[1, 2], [3]]


async def test_when_the_jobs_function_raises_its_open_cases_are_cancelled(world):
    agent = Agent("subject")

    @agent.case
    async def work(case, item):
        await case.ask("Go on?", Review)

    @agent.job
    async def run(job):
        await job.start(work, 1)
        raise LookupError("no such customer")

    job = await world.run(agent)

    assert (job.status, job.error, job.counts["cancelled"]) == ("failed", "LookupError: no such customer", 1)
    assert await world.questions() == []


class Row(BaseModel):
    name: str
    count: int


async def test_items_have_the_case_functions_type_and_a_title_by_default(world):
    async def work(case, row: Row):
        return row.count + 1

    job = await world.run(over([{"name": "bolts", "count": "2"}], work))

    assert (job.result, (await world.cases())[0].title) == ([3], "bolts")


@pytest.mark.parametrize(
    ("items", "options", "said"),
    [
        ([1], {"lane": "wrok"}, "does not declare the lane 'wrok'"),
        ("abc", {}, "needs a list or another iterable of items, not a str"),
        ([1, object()], {}, "Item 2 for echo cannot be stored"),
        ([1], {"concurrency": 0}, "`concurrency` must be a whole number from 1 to 10,000"),
        ([1], {"metadata": {"a": "x" * limits.METADATA_BYTES}}, "over the limit of 64 KiB"),
    ],
)
@pytest.mark.limit("METADATA_BYTES")
async def test_a_mistaken_map_fails_the_job_and_makes_no_case(world, items, options, said):
    assert said in (await world.run(over(items, echo, **options))).error
    assert await world.cases() == []


async def test_the_mission_is_read_fresh_and_the_source_is_kept(world):
    agent = Agent("subject")
    mission = await missions.create(world.owner, NewMission(name="Q1", metadata={"region": "EU"}))

    @agent.case
    async def work(case, item):
        await case.ask("Go on?", Review)

    @agent.job
    async def run(job):
        await job.map(work, [1])
        return [job.mission.id, job.mission.name, job.mission.metadata, job.source.reference]

    await world.run(agent, mission_id=mission.id, source={"type": "external", "reference": "CRM-7"})
    await missions.edit(world.owner, mission.id, MissionEdit(metadata={"region": "US"}))

    assert (await world.answer()).result == [mission.id, "Q1", {"region": "US"}, "CRM-7"]


class Stamped(BaseModel):
    batch: uuid.UUID = Field(default_factory=uuid.uuid4)


async def test_a_launch_forms_made_up_default_is_the_same_in_every_pass(world):
    agent, seen = Agent("subject"), []
    agent.case(echo)

    @agent.job
    async def run(job, launch: Stamped):
        seen.append(launch.batch)
        await job.map(echo, [1])

    await world.run(agent)

    assert len(seen) > 1
    assert len(set(seen)) == 1


@pytest.mark.parametrize(
    ("declare", "said"),
    [
        (lambda: Agent("no spaces"), "The agent name 'no spaces' is not allowed"),
        (lambda: Agent("a").job(lambda job: None), "needs an `async def`"),
        (lambda: Agent("a").case(lane="later")(echo), "does not declare the lane 'later'"),
        (lambda: single(echo).case(echo), "two case functions 'echo'"),
        (lambda: single(echo).job(echo), "two job functions"),
    ],
)
def test_a_mistaken_declaration_is_refused_at_once(declare, said):
    with pytest.raises(AgentError, match=said):
        declare()
