from concurrent.futures import ThreadPoolExecutor

import pytest

from casework.core.model import ids
from support.waiting import eventually

NAMES = {"names": ["Ada", "Grace", "Edsger"]}


def everything(api, path, field="items", **query):
    found, after = [], ""
    while after is not None:
        page = api.get(path, limit=2, after=after, **query)
        found, after = found + page[field], page["next"]
    return found


def test_a_job_is_launched_in_a_mission_and_waits_for_its_questions(api):
    mission = api.http.post("/api/missions", json={"name": "Cards", "metadata": {"team": "Sales"}})
    launch = {"agent": "greeter", "input": NAMES, "mission_id": mission.json()["id"]}

    started = api.http.post("/api/jobs", json=launch)

    job_id = started.json()["id"]
    assert (mission.status_code, started.status_code, started.json()["status"]) == (201, 202, "pending")
    assert api.at_rest(job_id)["status"] == "awaiting"
    question = api.inbox(job_id)[0]
    assert (question["job_id"], question["title"], question["kind"]) == (job_id, "Send it?", "question")
    assert question["schema"]["required"] == ["approved"]


def test_a_finished_job_has_its_result_and_counts_and_its_mission_has_the_cost(api):
    mission_id = api.mission()
    job_id = api.at_rest(api.launch("greeter", NAMES, mission_id=mission_id))["id"]

    job = api.approve_all(job_id)

    assert (job["status"], job["cost"], job["result"], job["error"]) == ("completed", 0.3, 3, None)
    assert {status: n for status, n in job["counts"].items() if n} == {"completed": 3}
    assert api.get(f"/missions/{mission_id}")["cost"] == 0.3


def test_a_jobs_state_has_its_cases_steps_and_outputs(api):
    job_id = api.at_rest(api.launch("greeter", NAMES))["id"]
    question = api.inbox(job_id)[0]
    api.approve_all(job_id)

    state = api.get(f"/jobs/{job_id}/state")

    case, step = state["cases"][0], state["cases"][0]["steps"][0]
    assert (state["job"]["agent_slug"], state["job"]["source"]) == ("greeter", {"type": "fresh_start"})
    assert (state["job"]["information"], state["next"]) == ({"cost": {"total_cost": 0.3}}, None)
    assert (case["id"], case["lane"], case["title"]) == (question["case_id"], "work", "Hello Ada")
    assert (step["activity"], step["title"], step["cost"]) == ("operation", "Write card", 0.1)
    output = api.http.get(f"/api/outputs/{step['outputs'][0]['id']}")
    assert (output.text, output.headers["content-type"]) == ("Hello, Ada!", "text/plain; charset=utf-8")


def test_lists_are_paged_and_filtered(api):
    mission_id = api.post("/missions", {"name": "Paged"})["id"]
    waiting = [api.launch("greeter", NAMES, mission_id=mission_id) for _ in range(3)]
    done = api.launch("fragile", {"paths": []}, mission_id=mission_id)
    for job_id in [*waiting, done]:
        api.at_rest(job_id)
    api.post(f"/steps/{api.inbox(waiting[0])[0]['step_id']}/answer", {"approved": False})
    api.at_rest(waiting[0])

    def jobs(**query):
        return [job["id"] for job in everything(api, "/jobs", mission_id=mission_id, **query)]

    def cases(**query):
        return [case["title"] for case in everything(api, f"/jobs/{waiting[0]}/state", "cases", **query)]

    assert jobs() == [done, *waiting[::-1]]
    assert jobs(status="completed") == jobs(agent="fragile") == [done]
    assert cases() == ["Hello Ada", "Hello Grace", "Hello Edsger"]
    assert (cases(status="awaiting"), cases(lane="setup")) == (["Hello Grace", "Hello Edsger"], [])
    assert len(everything(api, "/inbox", mission_id=mission_id)) == 8
    assert mission_id in [mission["id"] for mission in everything(api, "/missions")]
    assert len(everything(api, "/agents")) == len(api.get("/agents")["items"]) > 2


def test_an_idempotency_key_gives_one_job_and_refuses_another_body(api):
    key = ids.new_id()

    with ThreadPoolExecutor(8) as pool:
        started = set(pool.map(lambda _: api.launch("greeter", NAMES, key=key), range(8)))
    reordered, other = (
        api.http.post("/api/jobs", json=body, headers={"idempotency-key": key})
        for body in ({"input": NAMES, "agent": "greeter"}, {"agent": "greeter", "input": {"names": []}})
    )

    assert started == {reordered.json()["id"]}
    assert other.status_code == 422
    assert "with a different body" in other.json()["detail"]


def test_of_people_who_answer_at_once_one_wins_and_the_others_get_409(api):
    job_id = api.at_rest(api.launch("greeter", {"names": ["Ada"]}))["id"]
    path = f"/api/steps/{api.inbox(job_id)[0]['step_id']}/answer"

    with ThreadPoolExecutor(8) as pool:
        sent = pool.map(lambda n: api.http.post(path, json={"approved": True, "note": str(n)}), range(8))
        statuses = [response.status_code for response in sent]

    assert sorted(statuses) == [200] + [409] * 7
    api.at_rest(job_id)
    assert api.cases(job_id)[0]["steps"][1]["result"]["note"] == str(statuses.index(200))


def test_an_invalid_answer_leaves_the_question_open(api):
    job_id = api.at_rest(api.launch("greeter", {"names": ["Ada"]}))["id"]

    refused = api.http.post(f"/api/steps/{api.inbox(job_id)[0]['step_id']}/answer", json={"approved": "eh"})

    assert (refused.status_code, refused.json()["errors"][0]["field"]) == (422, "approved")
    assert api.approve_all(job_id)["result"] == 1


def test_stop_and_retry(api, tmp_path):
    slow, fragile = api.launch("slow"), api.launch("fragile", {"paths": [__file__, str(tmp_path / "late")]})
    eventually(lambda: api.get(f"/jobs/{slow}")["counts"]["active"] == 3)

    stopped = api.post(f"/jobs/{slow}/stop")
    assert (stopped["status"], stopped["counts"]["cancelled"]) == ("cancelled", 3)

    assert api.at_rest(fragile)["counts"]["failed"] == 1
    (tmp_path / "late").write_text("here now")
    api.post(f"/jobs/{fragile}/retry")
    assert api.at_rest(fragile)["result"][1] == "here now"
    assert [api.http.post(f"/api/jobs/{fragile}/{do}").status_code for do in ("stop", "retry")] == [409, 409]


def test_a_job_keeps_its_title_and_external_source(api):
    source = {"type": "external", "reference": "ticket 7"}

    job = api.get(f"/jobs/{api.launch('greeter', NAMES, title='Für Zoë', source=source)}")

    assert (job["title"], job["source"]) == ("Für Zoë", source)


def test_a_mission_can_be_edited_and_takes_only_its_own_agents(api):
    mission_id = api.post("/missions", {"name": "Old", "metadata": {"a": 1}})["id"]

    edited = api.http.patch(f"/api/missions/{mission_id}", json={"agents": ["fragile"]}).json()
    refused = api.http.post("/api/jobs", json={"agent": "greeter", "input": NAMES, "mission_id": mission_id})

    assert (edited["name"], edited["metadata"], edited["agents"]) == ("Old", {"a": 1}, ["fragile"])
    assert refused.status_code == 422


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_every_output_is_served_in_a_sandbox(api, number):
    job_id = api.at_rest(api.launch("hostile"))["id"]

    output = api.http.get(f"/api/outputs/{job_id}-0000001-00001-00{number}")

    assert output.headers["content-security-policy"].startswith("sandbox; default-src 'none'")
    assert output.headers["x-content-type-options"] == "nosniff"
    assert "set-cookie" not in output.headers
    assert len(output.content) == api.cases(job_id)[0]["steps"][0]["outputs"][number - 1]["size"]
