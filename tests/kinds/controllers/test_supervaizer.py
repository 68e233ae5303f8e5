"""The real `supervaizer` package, unmodified, against a real server."""

import pytest

from support.controllers import refund_desk, running
from support.waiting import eventually

LARGE = {"name": "Large", "when": "step.effect == 'refund' && step.args.amount > 100", "decision": "pause"}


@pytest.fixture(scope="module")
def desk(supervaizer, shared_server, tmp_path_factory):
    with refund_desk(supervaizer, shared_server, tmp_path_factory.mktemp("desk")) as record:
        yield record["agents"][0]


@pytest.fixture
def mission(shared_server):
    made = shared_server.mission("Returns")
    shared_server.http.put(f"/api/missions/{made}/rules", json={"rules": [LARGE]}).raise_for_status()
    return made


def waiting(server, job_id, kind, number=1):
    return eventually(
        lambda: len(its := [it for it in server.inbox(job_id) if it["kind"] == kind]) == number and its
    )


def ended(server, job_id):
    return eventually(lambda: (job := server.get(f"/jobs/{job_id}"))["ended_at"] and job)


def paid(server, mission, desk):
    return len(server.get(f"/missions/{mission}/agents/{desk['slug']}/datasets/paid")["items"])


def test_the_handshake_says_what_the_agent_can_do(desk):
    assert (desk["actions"]["job.stop"], desk["actions"]["artifact.get"]) == (True, False)
    assert desk["parameters"] == ["SIGNATURE"]


def test_the_controller_previews_and_checks_a_launch(shared_server, desk, mission):
    launch = {"agent": desk["slug"], "input": {"orders": ["1", "2"]}, "mission_id": mission}

    preview = shared_server.post("/jobs/preview", launch)

    assert preview["blocks"][0]["markdown"] == "This would refund $290 in Returns."
    assert shared_server.http.post("/api/jobs", json=launch | {"input": {"orders": ["9"]}}).status_code == 422


def test_a_rule_pauses_the_large_refund_until_it_is_approved(shared_server, desk, mission):
    server, before = shared_server, paid(shared_server, mission, desk)
    job_id = server.launch(desk["slug"], {"orders": ["1", "2"]}, mission_id=mission)
    for question in waiting(server, job_id, "question", 2):
        server.post(f"/steps/{question['step_id']}/answer", {"approved": True})

    (paused,) = waiting(server, job_id, "rule")
    assert paused["case_title"] == "Refund for Grace"
    assert (paused["show"]["amount"], paused["show"]["card"]) == (250, "[secret]")
    eventually(lambda: server.get(f"/jobs/{job_id}")["status"] == "awaiting")
    assert paid(server, mission, desk) == before + 1
    server.post(f"/steps/{paused['step_id']}/answer", {"approved": True})

    job = ended(server, job_id)
    assert (job["status"], job["lanes"]["work"]["completed"], job["trouble"]) == ("completed", 2, None)
    assert paid(server, mission, desk) == before + 2
    assert (job["cost"], server.get(f"/budgets/missions/{mission}")["spent"]) == (0.24, 0.24)


def test_an_edited_letter_and_a_configured_note_reach_the_output(shared_server, desk, mission):
    server, job_id = shared_server, shared_server.launch(desk["slug"], {"orders": ["1"]}, mission_id=mission)
    (ada,) = waiting(server, job_id, "question")
    assert server.http.get(f"/api/outputs/{ada['document_id']}").text.startswith("Dear Ada")

    note = {"revision": '""', "v.note": "With thanks"}
    assert server.http.post(f"/jobs/{job_id}/configurator/form?command=receipts.save", data=note).is_redirect
    server.post(f"/steps/{ada['step_id']}/answer", {"approved": True, "letter": "Sorry, Ada"})

    ended(server, job_id)
    review, pay = server.cases(job_id)[0]["steps"]
    assert (review["title"], review["status"]) == ("Review the letter", "completed")
    assert (pay["title"], pay["status"], pay["outputs"][0]["loaded"]) == ("Pay", "completed", False)
    receipt = server.http.get(f"/api/outputs/{pay['outputs'][0]['id']}")
    assert receipt.text == "Sorry, Ada\n\n**Paid.** With thanks"
    assert receipt.headers["content-type"].startswith("text/markdown")


def test_a_refusal_and_a_stop_reach_the_controller(shared_server, desk, mission):
    server = shared_server
    before, job_id = (
        paid(server, mission, desk),
        server.launch(desk["slug"], {"orders": ["1", "2"]}, mission_id=mission),
    )
    server.post(f"/steps/{waiting(server, job_id, 'question', 2)[1]['step_id']}/answer", {"approved": True})
    server.post(f"/steps/{waiting(server, job_id, 'rule')[0]['step_id']}/answer", {"approved": False})
    assert server.get(f"/jobs/{job_id}")["counts"]["cancelled"] == 1

    assert server.post(f"/jobs/{job_id}/stop")["status"] == "cancelled"

    eventually(lambda: server.http.delete(f"/api/jobs/{job_id}").is_success)  # only once it has been told
    assert paid(server, mission, desk) == before


def test_its_resources_are_edited_and_imported_there(shared_server, desk, mission):
    server, orders = shared_server, f"/missions/{mission}/resources/{desk['slug']}.orders"

    key = server.post(f"{orders}/rows", {"values": {"customer": "Edith", "amount": 5}})["key"]
    server.http.put(
        f"/api{orders}/rows/{key}", json={"values": {"customer": "Edith", "amount": 6}}
    ).raise_for_status()
    table = {"text": "Amount;Customer\n7,50;Mary\n"}
    assert server.http.post(f"/api{orders}/import", json=table).json()["errors"][0]["field"] == "shop"
    assert (
        server.post(f"{orders}/import", table | {"values": {"shop": "Leeds"}})["message"]
        == "1 orders from Leeds."
    )

    assert [it["values"]["amount"] for it in server.get(f"{orders}/rows", after="2")["items"]] == [6, 7.5]
    assert "7.5,Mary" in server.http.get(f"/api{orders}/export?search=mary").text
    server.http.delete(f"/api{orders}/rows/{key}").raise_for_status()
    assert server.get(f"{orders}/rows", search="edith")["items"] == []


def test_after_a_restart_it_is_the_same_agent_and_has_its_parameters(supervaizer, shared_server, tmp_path):
    server = shared_server
    with refund_desk(supervaizer, server, tmp_path) as first:
        slug = first["agents"][0]["slug"]
    eventually(lambda: server.get(f"/controllers/{first['id']}")["health"] == "down")
    server.patch(f"/agents/{slug}/settings", {"SIGNATURE": "The café"})
    job_id = server.launch(slug, {"orders": ["1"]})
    eventually(lambda: "cannot be reached" in str(server.get(f"/jobs/{job_id}/state")["job"]["steps"]))

    with refund_desk(supervaizer, server, tmp_path, first):
        (question,) = waiting(server, job_id, "question")
        assert server.http.get(f"/api/outputs/{question['document_id']}").text.endswith("The café")
        server.post(f"/jobs/{job_id}/stop")
        server.http.delete(f"/api/controllers/{first['id']}").raise_for_status()


def test_hello_world_is_reached_with_no_handshake(supervaizer, shared_server, tmp_path):
    server = shared_server
    with running(
        supervaizer, ["-m", "supervaizer.examples.local_server"], tmp_path, SUPERVAIZER_LOCAL_MODE="true"
    ) as url:
        added = eventually(
            lambda: (
                (
                    it := server.http.post("/api/controllers", json={"url": url, "api_key": "local-dev"})
                ).is_success
                and it.json()
            )
        )
        assert (
            "does not take our key"
            in server.http.post("/api/controllers", json={"url": url, "api_key": "other"}).text
        )

        plain = ended(server, server.launch("hello-world-ai-agent"))
        job_id = server.launch("hello-world-ai-agent", {"enable_human_review": True})
        eventually(
            lambda: server.get(f"/jobs/{job_id}")["counts"]["completed"]
        )  # its sync says so, with another case
        server.post(f"/steps/{waiting(server, job_id, 'question')[0]['step_id']}/answer", {"approved": True})

        assert (plain["counts"]["completed"], ended(server, job_id)["status"]) == (3, "completed")
        output = server.cases(job_id)[0]["steps"][0]["outputs"][0]
        assert (output["type"], server.http.get(f"/api/outputs/{output['id']}").status_code) == (
            "decision",
            404,
        )
        server.http.delete(f"/api/controllers/{added['id']}").raise_for_status()


def test_consumption_is_recorded_on_its_job_once(supervaizer, shared_server, tmp_path):
    """Version 1.8 of the package cannot send this, so the request is written after its documentation."""
    server, made = shared_server, shared_server.post("/controllers", {"name": "Billing"})
    key = dict(line.split("=", 1) for line in made["settings"].splitlines())["SUPERVAIZE_API_KEY"]
    with refund_desk(supervaizer, server, tmp_path, made) as record:
        slug = record["agents"][0]["slug"]
        [order, *_] = server.get(f"/missions/{server.mission()}/resources/{slug}.orders/rows")["items"]
        job_id = server.launch(slug, {"orders": [order["values"]["id"]]})
        waiting(server, job_id, "question")
        used = {"sku": "letter", "quantity": "12.50", "unit": "page", "job_id": job_id, "case_id": None}
        used |= {"idempotency_key": "a", "occurred_at": "2026-10-30T10:00:00+00:00"}
        records = [used, used, used | {"idempotency_key": "b"}, used | {"job_id": "other"}]

        answer = server.client(headers={"authorization": f"Api-Key {key}"}).post(
            "/w/any/api/v1/billing/consumption/", json={"agent_slug": "refund-desk", "records": records}
        )

        assert [(it["status"], it["reason"]) for it in answer.json()["results"]] == [
            ("accepted", None),
            ("duplicate", None),
            ("accepted", None),
            ("rejected", "unknown_job"),
        ]
        assert server.http.get(f"/jobs/{job_id}").text.count("Consumed 12.50 page of letter") == 2
        server.post(f"/jobs/{job_id}/stop")
        server.http.delete(f"/api/controllers/{made['id']}").raise_for_status()
