"""Runners behind one address, with a real load balancer, and the runners that `casework serve` keeps."""

import os
import shutil
import signal

import psycopg
import pytest

from support import auditing
from support.farm import Farm
from support.waiting import eventually


def begun(farm, **plan):
    job_id = farm.launch("orders", {"cases": 3} | plan)
    eventually(lambda: farm.pids_of(job_id))
    return job_id


def each_job_has_one_owner_and_jobs_are_spread(pool):
    job_ids = []

    def every_runner_has_had_a_job():
        job_ids.append(begun(pool, seconds=0.5))
        return {pool.pids_of(it)[0] for it in job_ids} == {it.pid for it in pool.runners}

    eventually(every_runner_has_had_a_job)
    for job_id in job_ids:
        pool.see_through(job_id)

    assert {len(set(pool.pids_of(it))) for it in job_ids} == {1}


def a_restart_of_the_balancer_cuts_off_no_step(pool):
    job_ids = [begun(pool, seconds=1) for _ in range(4)]

    pool.balancer.kill()
    pool.balancer.spawn()

    for job_id in job_ids:
        pool.see_through(job_id)
        assert auditing.audit(pool, job_id, 3) == 0


def a_frozen_runner_that_wakes_records_and_starts_nothing(pool):
    job_id = begun(pool, seconds=1.5)
    [frozen] = [it for it in pool.runners if it.pid in pool.pids_of(job_id)]
    eventually(lambda: pool.freeze_inside_a_step(frozen))
    before = pool.pids_of(job_id).count(frozen.pid)

    eventually(lambda: len(set(pool.pids_of(job_id))) == 2 or pool.inbox(job_id))
    os.kill(frozen.pid, signal.SIGCONT)
    eventually(lambda: f"Job {job_id} has moved" in frozen.log())
    after = pool.pids_of(job_id).count(frozen.pid)
    pool.see_through(job_id)

    assert (after, auditing.audit(pool, job_id, 3) > 0) == (before, True)


def jobs_go_on_without_restates_data_and_their_owner(pool):
    job_id = begun(pool, seconds=1)
    [owner], [node] = [it for it in pool.runners if it.pid in pool.pids_of(job_id)], pool.nodes

    for it in (node, owner):
        it.kill()
    shutil.rmtree(node.log_file.with_name("restate"))
    node.spawn()

    pool.see_through(job_id)
    auditing.audit(pool, job_id, 3)


@pytest.mark.timeout(300)
def test_a_pool_outlives_faults(restate, postgres, tmp_path):
    with Farm(tmp_path, restate, postgres.new_database(), nodes=1) as pool:
        pool.add("orders").start_pool()
        each_job_has_one_owner_and_jobs_are_spread(pool)
        a_restart_of_the_balancer_cuts_off_no_step(pool)
        a_frozen_runner_that_wakes_records_and_starts_nothing(pool)
        jobs_go_on_without_restates_data_and_their_owner(pool)


def test_serve_runs_jobs_in_runners_that_it_restarts_and_that_end_with_it(restate, postgres, tmp_path):
    with Farm(tmp_path, restate, postgres.new_database(), nodes=1) as farm:
        farm.add("orders").webs.append(web := farm.spawned("serve", "--runners", 1))
        job_id = begun(farm.start(runners=0, webs=0), seconds=0.5)
        [first] = set(farm.pids_of(job_id))

        os.kill(first, signal.SIGKILL)
        farm.see_through(job_id)
        later = begun(farm)
        assert farm.pids_of(later)[0] not in (first, web.pid)
        web.kill()

        with psycopg.connect(farm.environment["CASEWORK_DATABASE_URL"], autocommit=True) as db:
            others = (
                "SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
            eventually(lambda: not db.execute(others).rowcount)
