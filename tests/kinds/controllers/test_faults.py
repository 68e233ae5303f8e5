"""Controllers that are down, slow, wrong or out for other people's jobs."""

import secrets
import threading

import pytest

from casework.core.model import limits
from casework.features.launching import service as launching
from casework.kinds.controllers import service as controllers
from casework.kinds.controllers.poller import following_controllers
from casework.kinds.controllers.registry import Controllers
from support.controllers import StandIn, asking, case, stand_in, state, step
from support.listener import listening
from support.waiting import eventually, soon


@pytest.fixture
def remote(shared_server):
    with stand_in(shared_server, f"remote-{secrets.token_hex(3)}") as made:
        yield made


def job_when(server, job_id, test):
    return eventually(lambda: test(job := server.get(f"/jobs/{job_id}")) and job)


def question(server, job_id):
    return eventually(lambda: server.inbox(job_id))[0]


def test_each_call_names_the_mission_and_the_person(shared_server, remote):
    mission = shared_server.mission("Spring", metadata={"region": "north"})
    remote.reports(case(step(status="done")), status="Succeeded")

    job = shared_server.at_rest(shared_server.launch(remote.slug, {"a": 1}, mission_id=mission))

    (call,) = remote.calls
    assert (job["status"], call["job_id"], call["input"], call["actor"]) == (
        "completed",
        job["id"],
        {"a": 1},
        {"user_id": "owner"},
    )
    assert call["mission"] == {"id": mission, "name": "Spring", "metadata": {"region": "north"}}


@pytest.mark.parametrize(
    "nonsense", [(200, b"<html>"), (500, {}), (200, {"result": {"status": 7}}), (200, [])]
)
def test_a_start_with_no_clear_answer_is_not_sent_again(shared_server, remote, nonsense):
    remote.on = dict.fromkeys(("job.start", "job.sync"), lambda _: nonsense)
    job_id = shared_server.launch(remote.slug)
    assert question(shared_server, job_id)["kind"] == "unsure"
    assert "The controller" in job_when(shared_server, job_id, lambda it: it["trouble"])["trouble"]

    remote.reports(case(step(status="completed")), status="completed")
    remote.announce(job_id)

    job = job_when(shared_server, job_id, lambda it: it["status"] == "completed" and not it["trouble"])
    assert (job["counts"]["completed"], len(remote.sent("job.start"))) == (1, 1)


def test_a_refused_start_fails_with_its_reason_and_can_be_retried(shared_server, remote):
    refusal = {"status": "error", "effects": [{"type": "job.refused", "message": "No such shop"}]}
    remote.on["job.start"] = lambda _: (200, {"result": refusal})
    job = shared_server.at_rest(shared_server.launch(remote.slug))
    assert (job["status"], "No such shop" in job["error"]) == ("failed", True)

    remote.reports(status="completed")
    shared_server.post(f"/jobs/{job['id']}/retry")

    assert shared_server.at_rest(job["id"])["status"] == "completed"


def test_an_answer_and_a_stop_wait_for_a_controller_that_is_down(shared_server, remote):
    remote.reports(case(asking()))
    answered, stopped = (shared_server.launch(remote.slug) for _ in range(2))
    step_id, _ = (question(shared_server, it)["step_id"] for it in (answered, stopped))
    remote.is_down = True

    shared_server.post(f"/steps/{step_id}/answer", {"approved": True})
    shared_server.post(f"/jobs/{stopped}/stop")
    for job_id in (answered, stopped):
        assert "takes no calls" in job_when(shared_server, job_id, lambda it: it["trouble"])["trouble"]
    assert shared_server.http.delete(f"/api/jobs/{stopped}").status_code == 409
    remote.on["answer"] = lambda it: state(
        it["job_id"], case(step("review", "completed")), status="completed"
    )
    remote.is_down = False

    assert job_when(shared_server, answered, lambda it: it["ended_at"])["status"] == "completed"
    assert [it["job_id"] for it in eventually(lambda: remote.sent("job.stop"))] == [stopped]
    assert [(it["case_id"], it["step_id"], it["input"]) for it in remote.sent("answer")] == [
        ("one", "review", {"approved": True})
    ]


def test_a_refused_answer_goes_back_to_the_inbox(shared_server, remote):
    remote.reports(case(asking()))
    remote.on["answer"] = lambda _: (200, {"error": {"code": -32603, "message": "Action handler failed"}})
    job_id = shared_server.launch(remote.slug)

    shared_server.post(f"/steps/{question(shared_server, job_id)['step_id']}/answer", {"approved": True})

    again = question(shared_server, job_id)
    assert ("Action handler failed" in again["notice"], again["show"]) == (
        True,
        {"the_last_answer": {"approved": True}},
    )


def test_a_controller_cannot_touch_the_job_of_another(shared_server, remote):
    remote.reports(case(step()))
    theirs = job_when(shared_server, shared_server.launch(remote.slug), lambda it: it["reported"])
    with stand_in(shared_server, remote.slug) as other:
        other.on["job.start"] = other.on["job.sync"] = lambda _: state(
            theirs["id"], case(step(cost=5)), status="failed"
        )

        own = job_when(shared_server, shared_server.launch(other.slug_here), lambda it: it["trouble"])

        assert (other.slug_here, "not one of its own" in own["trouble"]) == (f"{remote.slug}-2", True)
        key = shared_server.post(f"/controllers/{other.id}/key")["settings"].split("API_KEY=")[1].split()[0]
        client = shared_server.client(headers={"authorization": f"Api-Key {key}"})
        posted = {
            "occurrence_id": "a",
            "phase": "before",
            "snapshot_hash": "",
            "case_id": "one",
            "step_id": "work",
        }
        statuses = [
            client.post("/api/v1/rule-checkpoints/", json=posted | {"job_id": it["id"]}).status_code
            for it in (theirs, own)
        ]
        assert statuses == [404, 403]
        assert client.get(f"/w/any/api/v1/agents/{remote.id}-{remote.slug}").status_code == 404
        assert client.get("/api/jobs").status_code == 401
    assert shared_server.get(f"/jobs/{theirs['id']}") == theirs


def test_external_jobs_are_taken_in_either_way(shared_server, remote):
    def sync(params):
        name = params["input"].get("external_ref") or params["job_id"].removeprefix("run-")
        return state(f"run-{name}", case(step(cost=1)), source={"type": "external", "external_ref": name})

    remote.on["job.sync"] = sync
    asked = shared_server.launch(remote.slug, source={"type": "external", "reference": "7"})
    job_when(shared_server, asked, lambda it: it["cost"])

    for name in ("run-7", "run-8", "run-8"):
        remote.announce(name)

    eventually(lambda: sum(it["job_id"] == "run-8" for it in remote.calls) > 1)
    jobs = shared_server.get("/jobs", agent=remote.slug)["items"]
    assert ([(it["source"]["reference"], it["cost"]) for it in jobs], remote.sent("job.start")) == (
        [("8", 1), ("7", 1)],
        [],
    )


def test_without_checkpoints_a_job_cannot_be_paused(shared_server, remote):
    remote.reports(case(step()))

    refusal = shared_server.http.post(f"/api/jobs/{shared_server.launch(remote.slug)}/pause")

    assert (refusal.status_code, "no rule checkpoints" in refusal.text) == (409, True)


@pytest.mark.parametrize("answer", [(200, b"\xff"), (404, {}), (200, {"agents": []}), (200, {"agents": 3})])
def test_what_is_no_controller_is_not_added(shared_server, answer):
    with listening(lambda *_: answer) as url:
        refusal = shared_server.http.post("/api/controllers", json={"url": url, "api_key": "key"})

    assert (refusal.status_code in (422, 502), "ontroller" in refusal.json()["detail"]) == (True, True)
    assert url not in [it["url"] for it in shared_server.get("/controllers")["items"]]


@pytest.mark.limit("ACTION_SECONDS")
async def test_a_slow_answer_is_never_sent_again_and_polling_backs_off(world, monkeypatch):
    monkeypatch.setattr(limits, "ACTION_SECONDS", 0.5)
    remote, go_on, known = StandIn("slow"), threading.Event(), world.workspace.service(Controllers)
    remote.reports(case(asking()))
    remote.on["answer"] = lambda _: go_on.wait(30) and None

    async def next_sync():
        """Skips to it, and gives how far off it was."""
        count, left = len(remote.sent("job.sync")), await soon(due_in)
        world.harness.clock.ahead += left
        await world.ledger.write(lambda uow: uow.changes.topics.add("controllers"))
        await soon(lambda: len(remote.sent("job.sync")) > count)
        return left / 1e6

    def due_in():
        sql = "SELECT follow_at, sync_at FROM jobs JOIN reported_jobs USING (id)"
        follow_at, sync_at = world.ledger.read_now(lambda db: db.exec_driver_sql(sql).one())
        return follow_at == sync_at and max(sync_at - world.harness.clock.now(), 0)

    with listening(remote.answer) as url:
        await controllers.add(world.owner, controllers.NewController(url=url, api_key="its-key"))
        async with following_controllers(known):
            world.job_id = (await launching.create(world.owner, launching.Launch(agent="slow"))).id
            await world.settle()
            pauses = [await next_sync() for _ in range(9)]
            assert (pauses[0] < 2, 50 < pauses[-1] <= 60) == (True, True)

            await world.answer()
            await soon(
                lambda: (
                    "did not answer"
                    in str(
                        world.ledger.read_now(lambda db: db.exec_driver_sql("SELECT trouble FROM jobs").one())
                    )
                )
            )
            await next_sync()
            await soon(due_in)

            (again,) = await world.questions()
            assert ("not known whether" in again.notice, len(remote.sent("answer"))) == (True, 1)
        go_on.set()
        remote.events.put(None)


def test_a_failed_delegation_to_a_controllers_agent_can_be_retried(shared_server, remote):
    remote.reports(status="failed", error="Out of stock")
    job_id = shared_server.launch("delegating", {"slug": remote.slug})
    job_when(shared_server, job_id, lambda job: job["ended_at"] and job["counts"]["failed"])
    remote.reports(status="completed")

    shared_server.post(f"/jobs/{job_id}/retry")

    assert (shared_server.at_rest(job_id)["status"], len(remote.sent("job.start"))) == ("completed", 2)


def test_a_step_that_waits_for_a_rules_decision_is_no_question(shared_server, remote):
    remote.reports(case(asking(reason="rule_checkpoint", action="rule.checkpoint.resume")))

    job_id = shared_server.launch(remote.slug)

    job_when(shared_server, job_id, lambda job: job["counts"]["active"])
    assert shared_server.inbox(job_id) == []
