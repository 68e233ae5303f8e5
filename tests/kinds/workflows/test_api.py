"""Workflows over HTTP, on the real engine."""

import time

import pytest

from casework.core.model import limits
from casework.features.triggers.signatures import signature
from casework.kinds.workflows.language.yaml_text import Document
from support.waiting import eventually
from support.workflows import named, write_files

SPEC = """
name: tested
steps: [{id: a, uses: data.set, with: {word: 'no'}}]
output: ${{ steps.a.word }}
tests: [{name: right, expect: {output: 'no'}}, {name: wrong, expect: {output: other}}]
"""


def ended(api, run_id):
    return eventually(
        lambda: (run := api.get(f"/workflows/tests/{run_id}"))["status"] in ("completed", "failed") and run
    )


@pytest.mark.parametrize("spec", [SPEC, Document(SPEC, "").value], ids=["text", "object"])
def test_a_run_is_queued_and_completes_with_its_report(api, spec):
    newest = api.get("/jobs", limit=1)["items"]

    accepted = api.http.post("/api/workflows/tests", json={"spec": spec, "file": "../../no/such.yaml"})

    run_id = accepted.json()["runId"]
    assert (accepted.status_code, accepted.json()) == (
        202,
        {"runId": run_id, "resultUrl": f"/api/workflows/tests/{run_id}", "status": "queued"},
    )
    run = ended(api, run_id)
    assert (run["status"], run["report"]["passed"], run["report"]["failed"]) == ("completed", 1, 1)
    assert [(it["name"], it["passed"], it["failures"]) for it in run["report"]["cases"]] == [
        ("right", True, []),
        ("wrong", False, ['output: expected "other", got "no"']),
    ]
    assert [it["id"] for it in api.get("/jobs", limit=1)["items"]] == [it["id"] for it in newest]


def test_an_id_names_one_run_which_is_for_whoever_started_it(api):
    run_id, operator = "A_b-" * 25, api.person("operator")
    unknown = api.http.get(f"/api/workflows/tests/{run_id}")
    assert (unknown.status_code, unknown.json()) == (202, {"status": "queued"})

    api.post("/workflows/tests", {"spec": "name: [", "file": "a.yaml", "runId": run_id})
    first = ended(api, run_id)
    assert api.post("/workflows/tests", {"spec": SPEC, "runId": run_id})["runId"] == run_id
    ended(api, api.post("/workflows/tests", {"spec": SPEC})["runId"])

    assert (first["status"], "a.yaml:" in first["error"]) == ("failed", True)
    assert api.get(f"/workflows/tests/{run_id}") == first
    assert operator.get(f"/api/workflows/tests/{run_id}").status_code == 404


@pytest.mark.parametrize("run_id", ["", "a b", "a.b", "a%2Fb", "é", "a\n", "a" * 101])
def test_any_other_id_is_refused(api, run_id):
    assert api.http.post("/api/workflows/tests", json={"spec": SPEC, "runId": run_id}).status_code == 422
    assert api.http.get(f"/api/workflows/tests/{run_id.replace(chr(10), '%0A') or '%20'}").status_code in (
        404,
        422,
    )


def test_a_spec_that_is_too_large_or_of_no_kind_is_refused(api):
    deep = []
    for _ in range(150):
        deep = [deep]
    specs = ["#" * (limits.WORKFLOW_BYTES + 1), {"a": "#" * limits.WORKFLOW_BYTES}, 7, {"name": deep}]

    statuses = [api.http.post("/api/workflows/tests", json={"spec": it}).status_code for it in specs]

    assert statuses == [413, 413, 422, 422]


def test_a_new_file_is_published_and_its_webhook_starts_a_job(api):
    text = """
        inputs: {n: {}}
        triggers: [{webhook: {secret: hook}}]
        steps: [{id: a, uses: data.set}]
        output: ${{ inputs.n }}
    """
    write_files(api.project, {"workflows/hooked.yaml": named(text, "hooked")})
    eventually(lambda: api.http.get("/api/agents/hooked").is_success)
    api.patch("/agents/hooked/settings", {"hook": "the right key"})

    def call(key):
        now, body = str(int(time.time())), b'{"n": 7}'
        headers = {
            "webhook-id": "1",
            "webhook-timestamp": now,
            "webhook-signature": signature(key, "1", now, body),
        }
        return api.client().post("/api/hooks/hooked", content=body, headers=headers)

    wrong, first, again = map(call, ["another key", "the right key", "the right key"])

    assert [it.status_code for it in (wrong, first, again)] == [401, 202, 202]
    assert (api.at_rest(first.json()["id"])["result"], again.json()["id"]) == (7, first.json()["id"])
