"""Pausing, working on a selection of cases, and deleting."""

import asyncio
import os
from collections import Counter

import pytest

from casework import current_step
from casework.core.ledger import columns
from casework.core.ledger.queries.common import PageRequest
from casework.core.model.clock import DAY
from casework.core.model.errors import Conflict, NotFound
from casework.core.model.failure import Failure
from casework.core.workspace import uploads
from casework.features.analytics import service as analytics
from casework.features.events import service as events
from casework.features.jobs import cases
from casework.features.jobs import service as jobs
from casework.features.jobs.case_queries import CaseFilter
from casework.features.retention.hooks import DeleteOldData
from casework.features.settings import service as settings
from support.agents import office
from support.world import Review, over, single


async def titles(world, **wanted):
    found, window = [], PageRequest(limit=2)
    while window:
        page = await cases.rows(world.owner, world.job_id, CaseFilter(**wanted), window)
        found, window = found + [case.title for case in page.items], page.next and PageRequest(page.next, 2)
    return found


async def test_a_paused_job_finishes_its_steps_in_flight_and_begins_no_more(world):
    began, go_on, ran = asyncio.Event(), asyncio.Event(), []

    async def first(item):
        began.set()
        await go_on.wait()
        ran.append(f"first {item}")

    async def inner(case, item):
        await case.step("First", first, item)
        await case.step("Second", ran.append, f"second {item}")

    child = over(["a", "b"], inner, "child", concurrency=1)

    async def outer(case, item):
        await case.delegate("Hand on", child, {})

    await world.start(single(outer), others=[child])
    await began.wait()
    await jobs.pause(world.owner, world.job_id, True)
    await world.ledger.write(lambda uow: None)  # the job loops have now heard
    go_on.set()

    job = await world.settle()
    assert (job.status, job.paused, ran) == ("awaiting", True, ["first a"])

    await jobs.pause(world.owner, world.job_id, False)
    job = await world.settle()
    assert (job.status, job.paused, ran) == (
        "completed",
        False,
        ["first a", "second a", "first b", "second b"],
    )
    with pytest.raises(Conflict, match="not running"):
        await jobs.pause(world.owner, world.job_id, True)


async def test_an_answer_to_a_paused_job_is_kept_for_when_it_resumes(world):
    await world.run(office.agent, draft=False)
    await jobs.pause(world.owner, world.job_id, True)

    assert (await world.answer()).counts["completed"] == 0
    await jobs.pause(world.owner, world.job_id, False)
    assert (await world.settle()).status == "completed"


async def test_a_stopped_case_lets_the_job_end_and_can_be_taken_up_again(world):
    async def work(case, item):
        return (await case.ask("Fine?", Review)).approved

    job = await world.run(over(["a", "b"], work))
    second = (await world.cases())[1].id
    with pytest.raises(Conflict, match="None of these"):
        await cases.stop(world.owner, job.id, cases.Chosen(case_ids=[f"{job.id}-0000000", "elsewhere"]))

    await cases.stop(world.owner, job.id, cases.Chosen(case_ids=[second]))
    assert (await world.answer()).result == [True, "Stopped: owner stopped the case."]

    await cases.retry(world.owner, job.id, cases.Retry(case_ids=[second]))
    assert (await world.settle()).status == "awaiting"
    assert (await world.answer()).result == [True, True]


async def test_failures_are_grouped_by_cause_and_retried_by_it(world):
    errors = {
        "a": ConnectionError("503 from https://shop.example/orders/17"),
        "b": ConnectionError("503 from https://shop.example/orders/18"),
        "c": ConnectionError("404 from https://shop.example/orders/19"),
        "d": ValueError("Order A-20 of 'Zoë' has 3 lines"),
        "e": ValueError("Order B-7 of 'Renée' has 12 lines"),
    }

    def fetch(item):
        if item in errors:
            raise errors[item]

    async def work(case, item):
        await case.step("Fetch", fetch, item)

    await world.run(over(list("abcdef"), work))
    causes = {
        it.cause: it.count for it in (await analytics.job_analytics(world.owner, world.job_id)).failures
    }
    assert causes == {
        "ConnectionError: 503 from …": 2,
        "ConnectionError: 404 from …": 1,
        "ValueError: Order … of … has … lines": 2,
    }
    assert await titles(world, cause="ConnectionError: 503 from …") == ["a", "b"]
    errors.clear()

    await cases.retry(world.owner, world.job_id, cases.Retry(cause="ConnectionError: 503 from …"))
    await cases.retry_in_mission(
        world.owner, world.workspace.default_mission_id, "ConnectionError: 404 from …"
    )

    assert (await world.settle()).status == "completed"
    assert await titles(world, status="failed") == ["d", "e"]


async def test_cases_are_searched_sorted_and_paged(world):
    costs = {"pear 100%": 2, "Apple": 1, "zebra": 2, "ÉCLAIR": 3, "apple pie": 2}

    async def work(case, item):
        await case.step("Pay", lambda: current_step().add_cost(costs[item]))

    await world.run(over(list(costs), work, metadata=lambda item: {"shelf": f"row{len(item)}"}))

    assert await titles(world, sort="-cost") == ["ÉCLAIR", "apple pie", "zebra", "pear 100%", "Apple"]
    assert (await titles(world, sort="title"))[:3] == ["Apple", "apple pie", "pear 100%"]
    assert await titles(world, sort="-number") == list(costs)[::-1]
    assert Counter(await titles(world, sort="duration")) == Counter(list(costs))
    assert await titles(world, search="APPLE") == ["Apple", "apple pie"]
    assert await titles(world, search="row9 app") == ["apple pie"]
    assert await titles(world, search="".join(map(chr, range(0x430, 0x460)))) == []
    assert await titles(world, search="%") == ["pear 100%"]
    assert await titles(world, search="éclair") == ["ÉCLAIR"]


def rows_by_table(world):
    def count(db):
        return {table.name: len(db.execute(table.select()).all()) for table in columns.metadata.sorted_tables}

    counts = world.ledger.read_now(count)
    only_ids = ("audit", "receipts", "endings", "search_queue", "search_turns")
    return {name: rows for name, rows in counts.items() if rows and name not in only_ids}


async def test_deleting_a_job_leaves_nothing_of_it_but_what_it_cost(world, mission_id):
    def produce(text):
        current_step().log("Produced")
        current_step().add_output("note", text * 100_000)

    async def work(case, item):
        await case.step("Produce", produce, item)
        if item == "own":
            await case.delegate("Hand on", office.agent, {"enclosure": file})

    await world.run(over(["shared"], work))
    before, blobs = rows_by_table(world), world.ledger.blobs.names()
    file = await uploads.upload(world.owner, "a.txt", b"enclosed")
    job = await world.run(over(["shared", "own"], work), {"file": file}, others=[office.agent])
    await events.deliver(world.owner, "job", job.id, events.Event(name="unheard"), None)
    with pytest.raises(Conflict, match="Stop it first"):
        await jobs.delete(world.owner, job.id)
    await world.answer()
    with pytest.raises(Conflict, match=f"part of job {job.id}"):
        await jobs.delete(world.owner, (await world.steps(1))[1].child_job_id)

    await jobs.delete(world.owner, job.id)

    mission = await world.owner.mission(mission_id)
    assert rows_by_table(world) == before | {"files": 1, "spending": 1}  # no form took that file in
    assert len(world.ledger.blobs.names()) == len(blobs) + 1
    assert (sum(mission.counts.values()), float(mission.cost)) == (1, 0.25)
    with pytest.raises(NotFound):
        await world.owner.job(job.id)


async def test_an_uploaded_file_goes_with_the_last_job_that_has_it(world, mission_id):
    launch = {"letters": [], "enclosure": await uploads.upload(world.owner, "a.txt", b"enclosed")}
    first, second = [await world.run(office.agent, launch, draft=False) for _ in range(2)]

    await jobs.delete(world.owner, first.id)
    assert len(world.ledger.blobs.names()) == 1
    await jobs.delete(world.owner, second.id)
    assert (rows_by_table(world), world.ledger.blobs.names()) == ({"missions": 1}, [])


async def test_content_that_was_just_stored_again_is_not_discarded(world):
    blobs = world.ledger.blobs
    name = blobs.put(b"content")
    os.utime(blobs.path(name), (1, 1))

    blobs.discard(blobs.put(b"content"), 2_000_000)

    assert blobs.names() == [name]


async def test_retention_deletes_only_jobs_that_ended_long_enough_ago(world):
    old = await world.run(office.agent, {"letters": []}, draft=False)
    still_open = await world.run(office.agent, draft=False)
    await uploads.upload(world.owner, "unused.txt", b"unused")
    world.harness.clock.ahead += 31 * DAY
    recent = await world.run(office.agent, {"letters": []}, draft=False)
    await DeleteOldData().run(world.workspace)
    assert (rows_by_table(world)["jobs"], world.ledger.blobs.names()) == (3, [])

    await settings.change(world.owner, None, None, {"retention_days": 30})
    await DeleteOldData().run(world.workspace)

    assert [(await world.owner.job(job.id)).status for job in (still_open, recent)] == [
        "awaiting",
        "completed",
    ]
    with pytest.raises(NotFound):
        await world.owner.job(old.id)


async def test_a_retry_counts_as_a_run_and_its_wait_is_no_part_of_a_steps_time(world):
    outcomes = [1, 0]

    async def work(case, item):
        await case.step("Divide", lambda: 1 / outcomes.pop())

    await world.run(over([1], work))
    world.harness.clock.ahead += 3_600_000_000
    await world.retry()

    [figures] = (await analytics.job_analytics(world.owner, world.job_id)).slowest_steps
    assert (figures.count, figures.runs, figures.most_seconds < 60) == (1, 2, True)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("Invoice 512 is over 450 dollars", "Invoice … is over … dollars"),
        ("HTTP 503 for order 404", "HTTP 503 for order …"),
        (
            "Client error '404 Not Found' for url 'https://shop.example/1'",
            "Client error '404 Not Found' for url …",
        ),
    ],
)
def test_only_an_http_status_splits_a_cause(message, cause):
    assert Failure(type="Error", message=message).cause() == f"Error: {cause}"
