"""No job can hold up the server, and nothing that it is given is ignored in silence."""

import asyncio
import time

import pytest

from casework import Agent
from casework.core.ledger import bulk
from casework.core.ledger.queries.common import PageRequest
from casework.core.model import limits
from casework.core.runtime.execution import watchdog
from casework.features.events import service as events
from casework.features.jobs import service as jobs
from casework.features.jobs.case_queries import CaseFilter
from support.world import Review, over, single


@pytest.mark.limit("COMMIT_BYTES")
async def test_large_items_and_results_are_written_in_bounded_statements(world, monkeypatch):
    monkeypatch.setattr(limits, "COMMIT_BYTES", 100_000)
    sizes, upsert = [], bulk.upsert

    def measured(db, table, columns, rows):
        sizes.append(sum(map(bulk.size_of, rows)))
        upsert(db, table, columns, rows)

    async def work(case, item):
        return len(await case.step("Double", lambda: item * 2))

    monkeypatch.setattr(bulk, "upsert", measured)
    job = await world.run(over(["x" * 20_000] * 100, work))

    assert job.result == [40_000] * 100
    assert 40_000 < max(sizes) < 150_000


@pytest.mark.limit("PAGE_BYTES")
@pytest.mark.parametrize("sort", ["number", "-number", "title"])
@pytest.mark.slow
async def test_a_page_of_state_ends_early_when_its_cases_are_large(world, monkeypatch, sort):
    monkeypatch.setattr(limits, "PAGE_BYTES", 35_000)

    async def work(case, size):
        await case.step("Make", lambda: "x" * size)

    await world.run(over([10_000] * 4 + [50_000] + [10] * 20, work))
    pages, after = [], None
    while after or not pages:
        state = await jobs.state(world.owner, world.job_id, CaseFilter(sort=sort), PageRequest(after))
        pages.append([len(case.steps[0].result) for case in state.cases])
        after = state.next

    assert sum(map(len, pages)) == 25
    assert [page for page in pages if sum(page) > 35_000] == [[50_000]]
    assert len(pages) <= 5


async def test_too_many_items_are_refused_before_one_is_looked_at(lite):
    looked_at = []

    async def work(case, item):
        pass

    job = await lite.run(over(range(limits.CASES_PER_JOB + 1), work, title=looked_at.append))

    assert ("at most 1,000,000 cases" in job.error, looked_at) == (True, [])


async def leave():
    raise GeneratorExit


def leave_on_a_thread():
    raise GeneratorExit


@pytest.mark.parametrize(
    "work",
    [
        lambda case: case.step("Leave", leave),
        lambda case: case.step("Leave", leave_on_a_thread),
        lambda _: leave(),
    ],
)
async def test_generator_exit_fails_its_case(lite, work):
    async def run(case, item):
        await work(case)

    job = await lite.run(single(run))

    assert (job.status, "GeneratorExit" in job.error) == ("failed", True)


@pytest.mark.slow
async def test_a_step_that_blocks_the_loop_is_named_and_costs_no_other_step_its_result(
    lite, monkeypatch, caplog
):
    monkeypatch.setattr(watchdog, "BLOCKED_SECONDS", 0.5)
    has_begun = asyncio.Event()

    async def quick():
        has_begun.set()
        await asyncio.sleep(0.2)
        await asyncio.sleep(0.01)
        return "kept"

    async def hog():
        await has_begun.wait()
        time.sleep(2)  # noqa: ASYNC251

    async def work(case, item):
        return await (case.step("Quick", quick, timeout=1) if item else case.step("Hog", hog))

    job = await lite.run(over([True, False], work))

    assert job.result == ["kept", None]
    for text in (caplog.text, job.warnings[0].text, (await lite.steps(1))[0].logs[0].text):
        assert "The step 'Hog' blocked the event loop" in text
        assert "test_wedging.py, line" in text


async def test_an_unknown_assignee_and_a_change_of_metadata_get_warnings(world):
    async def work(case, item):
        case.metadata["stage"] = "checked"
        await case.ask("Go on?", Review, assignee="nobdy@casework.example")

    job = await world.run(single(work))

    said = " ".join(it.text for it in job.warnings)
    assert "`case.metadata`, which is a copy" in said
    assert "nobdy@casework.example, who has no account here" in said
    assert "who has no account here" in (await world.questions())[0].notice


async def test_an_event_that_no_case_waits_for_gets_a_warning_until_it_is_taken(world):
    async def work(case, item):
        await case.wait_for("Payment", "payment 7")
        await case.wait_for("Payment", "payment7")

    async def send(name):
        sent = await events.deliver(world.owner, "job", world.job_id, events.Event(name=name), None)
        return sent.warning, [it.text for it in (await world.settle()).warnings]

    await world.run(single(work))
    warning, on_the_job = await send("payment7")

    assert ("Did you mean 'payment 7'?" in warning, on_the_job) == (True, [warning])
    assert await send("payment 7") == (None, [])


async def test_the_mission_is_not_read_from_the_database_on_the_event_loop(lite, monkeypatch):
    agent = Agent("subject")

    @agent.job
    async def run(job):
        with monkeypatch.context() as patched:
            patched.setattr(lite.ledger, "read_now", None)
            return job.mission.name

    assert (await lite.run(agent)).result == "General"


async def test_a_format_that_a_workflow_cannot_honour_gets_a_warning(lite):
    text = """
        inputs: {scan: {type: string, format: file}, to: {type: string, format: emial}}
        steps: [{id: a, uses: data.set}]
    """

    job = await lite.run_workflow(text, scan="a", to="b")

    said = " ".join(it.text for it in job.warnings)
    assert (job.status, "`format: file` does not give" in said, "Did you mean 'email'?" in said) == (
        "completed",
        True,
        True,
    )
