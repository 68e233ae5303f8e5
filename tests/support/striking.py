"""Killing a `casework dev` that runs the agents of `durable`, and checking what they did."""

import itertools
import shutil
import signal
from collections import Counter
from decimal import Decimal

import httpx2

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


def kill_at_every_third_commit(server, side, first):
    """Each job is killed three commits later than the last, until one has no such commit."""
    server.add("tripwire").start()
    plan, trip = {"cases": 1, "seconds": 0, "ask": True}, server.effects_file.with_suffix(".trip")

    numbers = []
    for number in itertools.count(first, 3):
        numbers.append(number)
        trip.write_text(f"{side} {number}")
        while True:
            try:
                job = server.approve_all(server.at_rest(server.launch("steady", plan, key=number))["id"])
                # A refused change, whose answer proves that no kill is due from the job's last commit.
                assert server.http.post(f"/api/jobs/{job['id']}/retry").status_code == 409
                break
            except httpx2.TransportError:
                assert server.process.wait(30) == -signal.SIGKILL
                server.start()
        check_whole(server, job["id"], 1)
        if trip.exists():
            break

    assert number > 12
    assert len(server.get("/jobs")["items"]) == len(numbers)
    assert server.get("/missions")["items"][0]["cost"] == float(Decimal("0.03") * len(numbers))
