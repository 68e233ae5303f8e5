import asyncio
import threading
from decimal import Decimal
from unittest.mock import Mock

import psycopg
import pytest

from casework import current_step
from casework.core.ledger.changes import claims, launching, missions, steps
from casework.core.ledger.changes.claims import ClaimRequest
from casework.core.ledger.changes.missions import ensure_named
from casework.core.ledger.queries import missions as mission_queries
from casework.core.ledger.queries.common import PageRequest
from casework.core.ledger.queries.missions import named
from casework.core.ledger.queries.replay import steps_of
from casework.core.ledger.rows import NewJob, Owner, StepRow
from casework.core.ledger.unit_of_work import LeaseLost, UnitOfWork
from casework.core.model import ids
from casework.core.model.errors import Invalid, NotFound, StorageError
from support.proxy import Proxy
from support.waiting import soon
from support.world import open_world, over, single


def create(world, name):
    return world.ledger.write(missions.create, ids.new_id(), name, "{}", None)


async def names(world):
    return sorted(
        mission.name for mission in (await world.ledger.read(mission_queries.many, None, PageRequest())).items
    )


async def test_concurrent_changes_share_one_commit(world, monkeypatch):
    commits, commit = [], UnitOfWork.commit
    monkeypatch.setattr(UnitOfWork, "commit", lambda uow: commits.append(uow) or commit(uow))

    await asyncio.gather(*[create(world, f"M{number}") for number in range(50)])

    assert (len(commits), len(await names(world))) == (1, 51)


async def test_a_change_that_breaks_takes_no_other_with_it(world):
    outcomes = await asyncio.gather(*[create(world, n) for n in ("A", None, "B")], return_exceptions=True)

    assert [isinstance(outcome, Exception) for outcome in outcomes] == [False, True, False]
    assert await names(world) == ["A", "B", "General"]


async def test_a_write_from_an_older_epoch_is_refused(world):
    write, new = world.ledger.write, NewJob("absent", "Job", "{}", "{}", "Ada")
    job_id, _ = await write(launching.create, world.workspace.default_mission_id, new)
    # The second claim, by a runner that has no such pass, takes the first as lost in a crash.
    [old], [later] = [
        (
            await write(
                claims.claim,
                Owner(job_id, 1, "other"),
                ClaimRequest(set(), 1, {"absent": Mock(version=None)}),
            )
        ).claims
        for _ in range(2)
    ]
    step = StepRow(ids.step_id(old.lease.case_id, 1), "key", "", 0, "Pay", status="completed")

    with pytest.raises(LeaseLost):
        await write(steps.save, old.lease, step._replace(title="Stale"))
    await write(steps.save, later.lease, step)

    assert [step.title for step in await world.ledger.read(steps_of, old.lease.case_id)] == ["Pay"]


async def spend(case, item):
    async def pay():
        current_step().add_cost("0.1")
        await asyncio.sleep(0.01)

    for title in "ABC":
        await case.step(title, pay)


async def test_work_waits_out_a_crash_of_postgresql(postgres, tmp_path):
    async with open_world(postgres.new_database(), tmp_path) as world:
        await world.start(over(range(40), spend, concurrency=4))
        await soon(lambda: world.ledger.read_now(mission_queries.many, None, PageRequest()).items[0].cost)

        postgres.crash()
        try:
            with pytest.raises(StorageError, match="cannot be used"):
                await create(world, "Refused")
            assert "cannot be used" in world.workspace.trouble()
        finally:
            await asyncio.to_thread(postgres.start)

        job = await world.settle()
        assert (job.status, job.cost, world.workspace.trouble()) == ("completed", Decimal(12), None)
        assert {step.attempts for case in await world.cases() for step in case.steps} == {1}


@pytest.mark.parametrize("arrives", ["at once", "never", "after it was given up"])
async def test_a_commit_whose_answer_is_lost_counts_once(postgresql_ledger, tmp_path, arrives):
    has_ended, was_handled = threading.Event(), threading.Event()

    async def lose_the_answer(pass_on):
        if arrives == "after it was given up":
            await asyncio.to_thread(has_ended.wait, 30)
        if arrives != "never":
            await pass_on()
        was_handled.set()

    async def work(case, item):
        async def pay():
            current_step().add_cost("0.1")
            proxy.on_commit = lose_the_answer

        await case.step("Pay", pay)

    with Proxy(postgresql_ledger) as proxy:
        async with open_world(proxy.url, tmp_path) as world:
            await world.run(single(work))
            has_ended.set()
            await soon(was_handled.is_set)
            job = await world.settle()
            mission = await world.owner.mission(job.mission_id)

    assert (job.status, job.cost, mission.cost) == ("completed", Decimal("0.1"), Decimal("0.1"))


async def test_a_request_is_refused_while_nobody_can_say_whether_the_last_commit_counted(
    postgres, tmp_path, monkeypatch
):
    commit = UnitOfWork.commit

    def crash(uow):
        monkeypatch.setattr(UnitOfWork, "commit", commit)
        postgres.crash()
        commit(uow)

    async with open_world(postgres.new_database(), tmp_path) as world:
        monkeypatch.setattr(UnitOfWork, "commit", crash)
        in_doubt = asyncio.ensure_future(create(world, "In doubt"))
        try:
            await soon(world.workspace.trouble)
            with pytest.raises(StorageError, match="cannot be used"):
                await asyncio.wait_for(create(world, "Behind it"), 30)
        finally:
            await asyncio.to_thread(postgres.start)
        with pytest.raises(StorageError):
            await in_doubt


async def test_a_commit_that_a_crash_lost_is_not_taken_for_a_later_one_with_its_id(
    postgres, tmp_path, monkeypatch
):
    """PostgreSQL gives out again the id of a transaction that never reached its log."""
    url, commit = postgres.new_database(), UnitOfWork.commit

    def crash(db):
        monkeypatch.setattr(UnitOfWork, "commit", commit)
        postgres.crash()
        postgres.start()
        with psycopg.connect(url, autocommit=True) as another:
            for _ in range(20):
                another.execute("SELECT pg_current_xact_id()")
        commit(db)

    async with open_world(url, tmp_path) as world:
        monkeypatch.setattr(UnitOfWork, "commit", crash)
        await world.ledger.write_patiently(ensure_named, "Kept")

        assert await world.ledger.read(named, "Kept")


async def test_an_id_with_a_nul_is_refused_and_breaks_nothing(world):
    with pytest.raises((Invalid, NotFound)):
        await world.owner.job("a\0b")
