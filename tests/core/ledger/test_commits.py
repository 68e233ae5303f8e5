import asyncio
from decimal import Decimal
from unittest.mock import Mock

import psycopg
import pytest
from sqlalchemy import Connection, event
from sqlalchemy.exc import OperationalError

from casework import current_step
from casework.core.ledger.changes import claims, launching, missions, steps
from casework.core.ledger.changes.missions import ensure_named
from casework.core.ledger.queries import missions as mission_queries
from casework.core.ledger.queries.common import PageRequest
from casework.core.ledger.queries.missions import named
from casework.core.ledger.queries.replay import steps_of
from casework.core.ledger.rows import NewJob, StepRow
from casework.core.ledger.unit_of_work import LeaseLost
from casework.core.model import ids
from casework.core.model.errors import Invalid, NotFound, StorageError
from support.waiting import soon
from support.world import open_world, over


def create(world, name):
    return world.ledger.write(missions.create, ids.new_id(), name, "{}", None)


async def names(world):
    return sorted(
        mission.name for mission in (await world.ledger.read(mission_queries.many, None, PageRequest())).items
    )


async def test_concurrent_changes_share_one_commit(world):
    commits = []
    event.listen(world.ledger._database.engine, "commit", commits.append)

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
        (await write(claims.claim, job_id, "shift", set(), 1, {"absent": Mock(version=None)})).claims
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


@pytest.mark.parametrize("took_effect", [True, False])
async def test_a_commit_whose_answer_is_lost_counts_once(postgres, tmp_path, monkeypatch, took_effect):
    commit, commits = Connection.commit, []

    def lose_the_answer(db):
        commits.append(db)
        if len(commits) != 6 or took_effect:
            commit(db)
        if len(commits) == 6:
            raise OperationalError("COMMIT", None, psycopg.OperationalError("server closed the connection"))

    async with open_world(postgres.new_database(), tmp_path) as world:
        monkeypatch.setattr(Connection, "commit", lose_the_answer)
        job = await world.run(over(range(5), spend))

    assert len(commits) > 6
    assert (job.counts["completed"], sum(job.counts.values()), job.cost) == (5, 5, Decimal("1.5"))


async def test_a_request_is_refused_while_nobody_can_say_whether_the_last_commit_counted(
    postgres, tmp_path, monkeypatch
):
    commit = Connection.commit

    def crash(db):
        monkeypatch.setattr(Connection, "commit", commit)
        postgres.crash()
        commit(db)

    async with open_world(postgres.new_database(), tmp_path) as world:
        monkeypatch.setattr(Connection, "commit", crash)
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
    url, commit = postgres.new_database(), Connection.commit

    def crash(db):
        monkeypatch.setattr(Connection, "commit", commit)
        postgres.crash()
        postgres.start()
        with psycopg.connect(url, autocommit=True) as another:
            for _ in range(20):
                another.execute("SELECT pg_current_xact_id()")
        commit(db)

    async with open_world(url, tmp_path) as world:
        monkeypatch.setattr(Connection, "commit", crash)
        await world.ledger.write_patiently(ensure_named, "Kept")

        assert await world.ledger.read(named, "Kept")


async def test_an_id_with_a_nul_is_refused_and_breaks_nothing(world):
    with pytest.raises((Invalid, NotFound)):
        await world.owner.job("a\0b")
