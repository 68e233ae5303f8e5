"""Three Restate nodes, two runners with an address each, and two web servers on PostgreSQL.

Starting them takes a while, so one test has them go through all that is checked.
"""

import shutil
import signal

import psycopg
import pytest

from support import assisting, auditing, chatting
from support.farm import Farm
from support.server import casework
from support.waiting import eventually


@pytest.mark.timeout(400)
def test_many_processes_work_as_one_and_outlive_kills_and_a_deploy(restate, postgres, tmp_path):
    with Farm(tmp_path, restate, postgres.new_database()) as farm:
        farm.script_models(model := assisting.Model())
        farm.add("orders").start()
        strangers = [
            farm.spawned("serve", CASEWORK_SECRET_KEY="a key that the others do not have"),
            farm.spawned("runner", CASEWORK_OUTPUTS=str(tmp_path / "elsewhere")),
        ]

        a_budget_holds(farm)
        the_cap_on_workers_holds(farm, model)
        a_schedule_starts_one_job(farm)
        those_who_do_not_belong_are_turned_away(farm, *strangers)
        one_of_each_kind_is_killed_under_load(farm, model)
        a_rolling_deploy_cuts_off_nothing(farm, tmp_path / "release")
        a_job_runs_while_all_of_restate_is_away(farm)


def a_budget_holds(farm):
    plan = {"cases": 200, "seconds": 0.1, "concurrency": 40}
    job_id = farm.launch("orders", plan, budget={"limit": 1})

    assert farm.webs[1].http.get(f"/api/jobs/{job_id}?wait=60").json()["status"] == "awaiting"
    assert farm.get(f"/budgets/jobs/{job_id}")["spent"] == 1
    assert (len(farm.pids_of(job_id)), len(set(farm.pids_of(job_id)))) == (100, 2)
    farm.post(f"/jobs/{job_id}/stop")


def the_cap_on_workers_holds(farm, model):
    farm.patch("/governance", {"agent_jobs": 3})
    words = [f"{thread}{number}" for thread in "ab" for number in range(4)]
    for word in words:
        model.says(word, assisting.HOLD)
    threads = {}
    for word, web in zip("ab", farm.webs, strict=True):
        model.says(word, chatting.calls(*(chatting.spawn(it) for it in words if it[0] == word)), "Done")
        threads[word] = chatting.begin_at(farm)
        web.http.post(f"/api/threads/{threads[word]}/messages", json={"text": word}).raise_for_status()

    def statuses():
        return sorted(
            worker["status"] for it in threads.values() for worker in farm.get(f"/threads/{it}")["workers"]
        )

    eventually(lambda: len(statuses()) == 8 and sum(len(model.requests[it]) for it in words) >= 3)
    assert statuses() == ["active"] * 3 + ["pending"] * 5
    for word in words:
        model.let_go(word)
    assert [chatting.at_rest(farm.http, it)["status"] for it in threads.values()] == ["completed"] * 2
    assert [len(model.requests[it]) for it in words] == [1] * 8


def a_schedule_starts_one_job(farm):
    mission_id = farm.mission()
    schedule = {"agent": "orders", "input": {"cases": 1}, "cron": "0 0 1 1 *", "mission_id": mission_id}
    farm.post("/schedules", schedule)
    with psycopg.connect(farm.environment["CASEWORK_DATABASE_URL"]) as db:  # its time comes for both runners
        db.execute("UPDATE schedules SET next_at = 1")
        db.execute("""NOTIFY casework, '["the test", {"schedules": true}]'""")

    [job] = eventually(lambda: farm.get("/jobs", mission_id=mission_id)["items"])
    assert farm.at_rest(job["id"])["status"] == "completed"
    assert len(farm.get("/jobs", mission_id=mission_id)["items"]) == 1


def those_who_do_not_belong_are_turned_away(farm, with_another_key, with_other_outputs):
    eventually(lambda: not (with_another_key.alive or with_other_outputs.alive))
    assert "CASEWORK_SECRET_KEY" in with_another_key.log()
    assert "CASEWORK_OUTPUTS" in with_other_outputs.log()
    assert farm.runners[0].http.get("/shifts/discover").status_code == 401
    refused = casework("dev", farm.project, "--data", farm.data, "--port", 0, environment=farm.environment)
    assert (refused.returncode, "A runner is at work" in refused.stderr) == (2, True), refused.stderr
    assert "casework_runners 2.0" in farm.runners[0].http.get("/metrics").text


def one_of_each_kind_is_killed_under_load(farm, model):
    mission_id = farm.mission()
    farm.http.put(f"/api/missions/{mission_id}/rules", json=auditing.RULES).raise_for_status()
    model.says("Session", assisting.HOLD, "After the kill")
    assisting.instruct(farm, "Session")
    eventually(lambda: model.requests["Session"])
    plan = {"cases": 300, "seconds": 0.2, "concurrency": 100}
    job_id = farm.launch("orders", plan, mission_id=mission_id, budget={"limit": 7})
    eventually(lambda: len(set(farm.pids_of(job_id))) == 2 and len(farm.pids_of(job_id)) > 200)

    runner = farm.oldest_runner()
    eventually(lambda: farm.freeze_inside_a_step(runner))
    for it in (runner, farm.nodes[0], farm.webs[0]):
        it.kill()
    model.let_go("Session")
    farm.see_through(job_id)

    assert auditing.audit(farm, job_id, 300) > 0
    [label] = farm.cases(job_id)[50]["steps"][-1]["outputs"]
    assert farm.http.get(f"/api/outputs/{label['id']}").text == "0000050" * 10_000
    # The model's first reply counts if the call was with the runner and the node that survived.
    reply = assisting.at_rest(farm, "Session")["exchanges"][0]["reply"]
    assert (reply, len(model.requests["Session"])) in [("After the kill", 2), ("At last", 1), ("At last", 2)]


def a_rolling_deploy_cuts_off_nothing(farm, release):
    code = shutil.copytree(farm.project, release) / "agents/orders.py"
    added = '    await case.step("Thank", int)\n    return RELEASE'
    code.write_text(code.read_text().replace('"old"', '"new"').replace("    return RELEASE", added))
    [old] = [it for it in farm.runners if it.alive]
    new = farm.spawned("runner", project=release).ready()
    job_id = farm.launch("orders", {"cases": 100, "seconds": 0.5, "concurrency": 50})
    eventually(lambda: len(set(farm.pids_of(job_id))) == 2 and len(farm.pids_of(job_id)) > 100)

    assert old.kill(signal.SIGTERM) == 0
    farm.see_through(job_id)

    assert auditing.audit(farm, job_id, 100) == 0
    assert [it["steps"][-1]["title"] for it in farm.cases(job_id)[3::10]] == ["Thank"] * 10
    assert "Traceback" not in old.log() + new.log()


def a_job_runs_while_all_of_restate_is_away(farm):
    for it in farm.nodes:
        it.kill()
    job_id = farm.launch("orders", {"cases": 10})
    eventually(lambda: farm.get("/inbox", job_id=job_id)["items"])

    farm.see_through(job_id)

    assert auditing.audit(farm, job_id, 10) == 0
