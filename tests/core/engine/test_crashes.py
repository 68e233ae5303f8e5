"""`kill -9`, of real processes."""

import contextlib

import httpx2
import pytest

from support.striking import TARGETS, check_whole, kill_at_every_third_commit, strike
from support.waiting import eventually, long


@pytest.fixture
def server(server):
    return server.add("durable")


@pytest.mark.parametrize(("side", "first"), [long("before", 1), ("after", 2)])
def test_a_kill_at_a_commit_of_a_job_loses_and_repeats_nothing(server, side, first):
    """The stress suite kills before and after every commit."""
    kill_at_every_third_commit(server, side, first)


@pytest.mark.parametrize("target", TARGETS)
def test_a_step_in_flight_runs_again_with_its_key_only_if_its_runner_died(server, target):
    job_id = server.start().launch("held")
    eventually(server.effects)

    strike(server, target)
    accepted_meanwhile = server.launch("steady", {"cases": 1, "seconds": 0})

    assert server.at_rest(accepted_meanwhile)["status"] == "completed"
    runs = 1 if target == "restate" else 2
    eventually(lambda: server.cases(job_id)[0]["steps"][0]["attempts"] == runs)
    server.effects_file.with_suffix(".go").touch()
    assert server.at_rest(job_id)["result"] == "done"
    assert [run for run in server.effects() if "hold" in run] == [f"hold {job_id}-0000001-00001"] * runs


def test_a_timer_outlives_restates_data(server):
    job_id = server.start().launch("steady", {"cases": 1, "seconds": 0, "rest": 6})
    rest = eventually(lambda: server.cases(job_id)[0]["steps"][2], ignoring=IndexError)

    strike(server, "both, and Restate's data")

    check_whole(server, job_id, 1)
    assert server.cases(job_id)[0]["steps"][3]["started_at"] >= rest["wake_at"]


def test_a_once_step_that_was_cut_off_asks_a_person(server):
    job_id = server.start().launch("held", {"once": True})
    eventually(server.effects)

    strike(server, "runner")

    assert server.at_rest(job_id)["status"] == "awaiting"
    [question] = server.inbox(job_id)
    assert question["kind"] == "unsure"
    server.post(f"/steps/{question['step_id']}/answer", {"happened": True, "result": "checked"})
    assert (server.at_rest(job_id)["result"], len(server.effects())) == ("checked", 1)


@pytest.mark.parametrize("where", ["in a step", long("outside a step")])
@pytest.mark.limit("CRASHES")
def test_code_that_kills_its_runner_fails_after_five_times_and_the_other_cases_go_on(server, where):
    server.start()
    job = None
    while job is None:
        with contextlib.suppress(httpx2.TransportError):
            job = server.at_rest(server.launch("deadly", {"where": where}, key=1))
        if job is None:
            server.process.wait(30)
            server.spawn()
            eventually(lambda: server.is_ready() or not server.alive)

    harmless, deadly, harmless_too = server.cases(job["id"])
    assert (job["status"], harmless["status"], harmless_too["status"]) == ("completed",) * 3
    assert deadly["error"].startswith("RunnerCrashed: The runner died 5 times")
    assert server.effects().count("die") == 5


BEFORE = """
    from casework import Agent
    from .durable import Review, note

    agent = Agent("changing")

    @agent.case
    async def handle(case, item):
        await case.step("Dropped", note, "dropped")
        await case.step("Kept", note, "kept")
        return (await case.ask("Go on?", Review)).approved

    @agent.job
    async def run(job):
        return (await job.map(handle, [1]))[0].value
"""


def test_a_waiting_case_takes_its_answer_after_the_code_gained_one_step_and_lost_another(server):
    job_id = server.write("changing", BEFORE).start().launch("changing")
    server.at_rest(job_id)
    server.kill()

    after = BEFORE.replace('await case.step("Dropped", note, "dropped")', "pass").replace(
        "return (await case.ask", 'await case.step("Added", note, "added")\n        return (await case.ask'
    )
    job = server.write("changing", after).start().approve_all(job_id)

    assert (job["status"], job["result"]) == ("completed", True)
    assert server.effects() == ["dropped", "kept", "added"]
