"""Killing a `casework dev` that runs the agents of `durable`, and checking what they did."""

import shutil
from collections import Counter
from decimal import Decimal

from support.waiting import eventually


def check_whole(server, job_id, cases):
    """The job finished, no step ran after its record, and each cost and output counts once."""
    job, found = server.at_rest(job_id), server.cases(job_id)
    assert (job["status"], job["counts"]["completed"], len(found)) == ("completed", cases, cases)
    assert Decimal(str(job["cost"])) == Decimal("0.03") * cases

    runs = Counter(server.effects())
    assert set(runs.values()) == {1}, "an attempt ran twice"
    for case, result in zip(found, job["result"], strict=True):
        acts = [step for step in case["steps"] if step["cost"]]
        assert ([step["result"] for step in acts], case["cost"]) == (result, 0.03)
        for step in acts:
            last = max(int(run.split()[1]) for run in runs if run.startswith(step["id"]))
            assert (step["attempts"], step["result"], len(step["outputs"])) == (last, last, 1)


def strike(server, target):
    restate = server.restate_process()
    if target != "runner":
        restate.kill()
    if target != "restate":
        server.kill()
    eventually(lambda: not restate.is_running() or restate.status() == "zombie", ignoring=Exception)
    if target == "both, and Restate's data":
        shutil.rmtree(server.data / "restate")
    if target != "restate":
        server.start()


TARGETS = ["runner", "restate", "both", "both, and Restate's data"]
