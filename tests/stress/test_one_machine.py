"""`casework dev` and its Restate child, killed at random under load."""

import os
import random
import time

import pytest

from support.striking import TARGETS, check_whole, kill_at_every_third_commit, strike
from support.waiting import eventually


def completed_steps(server, job_id):
    steps = (step for case in server.cases(job_id) for step in case["steps"])
    return {step["id"]: step["result"] for step in steps if step["status"] == "completed"}


def test_random_kills_under_load(server, database_url):
    dice, recorded = random.Random(os.environ.get("SEED", "1") + database_url[:6]), {}
    server.environment["CASEWORK_DATABASE_URL"] = database_url
    server.add("durable").start()
    plan = {"cases": 200, "seconds": 0.1, "rest": 0.05, "concurrency": 10, "ask": True}
    job_id = server.launch("steady", plan)

    for target in dice.sample(TARGETS, len(TARGETS)):
        begun = len(server.effects())
        for question in server.inbox(job_id)[:20]:
            server.post(f"/steps/{question['step_id']}/answer", {"approved": True})
        eventually(lambda begun=begun: len(server.effects()) > begun)
        recorded |= completed_steps(server, job_id)
        time.sleep(dice.uniform(0, 0.4))
        strike(server, target)
    server.at_rest(job_id)
    server.approve_all(job_id)

    check_whole(server, job_id, 200)
    assert recorded.items() <= completed_steps(server, job_id).items()
    assert any(not run.endswith(" 1") for run in server.effects()), "no kill hit a step in flight"


@pytest.mark.parametrize("first", [1, 2, 3])
@pytest.mark.parametrize("side", ["before", "after"])
def test_a_kill_at_each_commit_of_a_job_loses_and_repeats_nothing(server, side, first):
    kill_at_every_third_commit(server.add("durable"), side, first)
