"""What a commit costs on PostgreSQL, and whom it makes wait."""

import asyncio
import threading

import psycopg
import pytest

from casework import current_step
from casework.app.extensions import EXTENSIONS
from casework.core.ledger.changes import control
from casework.core.ledger.ledger import Ledger, open_ledger
from casework.core.ledger.transactions import LEDGER_LOCK
from casework.core.ledger.writer import Writer
from casework.features.budgets import service as budgets
from casework.features.budgets.models import Allowance
from support.proxy import Proxy
from support.world import open_world, over, single


async def free(case, item):
    for title in "ABC":
        await case.step(title, int)


async def paid(case, item):
    for title in "ABC":
        await case.step(title, lambda: current_step().add_cost("0.01"), estimate="0.02")


@pytest.mark.parametrize(("work", "budget"), [(free, None), (paid, None), (paid, 100)])
async def test_every_commit_of_a_job_takes_one_round_trip(
    postgresql_ledger, tmp_path, monkeypatch, work, budget
):
    trips, commit, read, one_at_a_time = [], Writer._commit, Ledger._read_once, threading.Lock()

    def counted(*args):
        with one_at_a_time:
            before = proxy.round_trips
            try:
                return commit(*args)
            finally:
                trips.append(proxy.round_trips - before)

    def not_counted(*args):
        with one_at_a_time:
            return read(*args)

    with Proxy(postgresql_ledger) as proxy:
        async with open_world(proxy.url, tmp_path) as world:
            if budget:
                await budgets.put(world.owner, "workspace", Allowance(limit=budget))
            await world.run(over(range(6), work))
            monkeypatch.setattr(Writer, "_commit", counted)
            monkeypatch.setattr(Ledger, "_read_once", not_counted)
            job = await world.run(over(range(6), work))
            monkeypatch.undo()

    assert (job.counts["completed"], set(trips)) == (6, {1})
    assert len(trips) >= 10


async def test_a_job_goes_on_while_another_of_its_mission_is_locked(postgresql_ledger, tmp_path):
    async with open_world(postgresql_ledger, tmp_path) as world:
        other = await world.run(single(paid))
        with psycopg.connect(postgresql_ledger) as db:  # This is what another runner's commit holds.
            db.execute("SELECT pg_advisory_xact_lock_shared(%s)", [LEDGER_LOCK])
            db.execute("SELECT FROM jobs WHERE id = %s FOR NO KEY UPDATE", [other.id])

            job = await asyncio.wait_for(world.run(single(paid)), 30)

    assert job.status == "completed"


async def test_rows_that_are_kept_in_memory_give_way_to_another_process(ledger_url, tmp_path):
    async def work(case, item):
        async def stop_from_elsewhere():
            await elsewhere.write(control.stop, world.job_id, "Ada")

        await case.step("First", stop_from_elsewhere)
        await case.step("Second", ran.append, 1)

    ran = []
    async with (
        open_world(ledger_url, tmp_path) as world,
        open_ledger(ledger_url, tmp_path, EXTENSIONS) as elsewhere,
    ):
        job = await world.run(single(work))

        assert (job.status, await world.outline(), ran) == ("cancelled", [("First", "cancelled")], [])
