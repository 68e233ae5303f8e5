"""schemathesis makes good and bad requests from the OpenAPI document, and holds the answers against it."""

import os
import re
from unittest.mock import Mock

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from casework.app.web import create_app
from support.listener import listening
from support.scene import Scene
from support.server import TOKEN, Server

DESCRIBED = schemathesis.openapi.from_dict(create_app(Mock(default_mission_id="", url="")).openapi())
OPERATIONS = [it.ok() for it in DESCRIBED.get_all_operations()]
CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]
IN_THE_SCENE = {
    **{
        f"{it}_id": it
        for it in [
            "job",
            "case",
            "step",
            "mission",
            "person",
            "output",
            "file",
            "charge",
            "schedule",
            "thread",
            "controller",
        ]
    },
    **{it: it for it in ("slug", "resource", "dashboard", "dataset", "key")},
    "name": "own_workflow",
    "scope": "job_scope",
}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def api(request, restate, postgres, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("api")) as server, listening(lambda *_: (404, {})) as url:
        if request.param == "postgresql":
            server.environment["CASEWORK_DATABASE_URL"] = postgres.new_database()
        server.script_models(lambda _: "Fine")
        server.own_addresses = {"url": url, "webhook_url": url, "smtp_host": None}
        yield server.add("office", "modelled").start()


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda it: it.label)
def test_every_answer_is_as_described_and_none_is_a_fault_of_ours(api, operation):
    api.http.put("/api/rules", json={"rules": []})  # what earlier requests set would hold up the scene
    api.http.delete("/api/budgets/workspace")
    scene = Scene(api, api.mission(os.urandom(4).hex()))
    known = {
        it: scene[IN_THE_SCENE[it]] for it in re.findall("{(.*?)}", operation.path) if it in IN_THE_SCENE
    }
    logged = len(api.log())

    @seed(int(os.environ.get("SEED", "1")))
    @settings(
        max_examples=60,
        deadline=None,
        database=None,
        suppress_health_check=HealthCheck,
        phases=[Phase.generate],
    )
    @given(st.one_of(operation.as_strategy(mode) for mode in schemathesis.GenerationMode), st.integers(0, 3))
    def send(case, realism):
        if realism:  # or it would seldom get past a 404
            case.path_parameters.update(known)
        if isinstance(case.body, dict):  # a made-up address must never be called
            case.body |= {name: own for name, own in api.own_addresses.items() if name in case.body}
        if "wait" in case.query:
            case.query["wait"] = case.query["wait"] if isinstance(case.query["wait"], str) else 0.01
        answer = case.call(base_url=api.url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=70)
        if (operation.label, answer.status_code) != ("POST /api/controllers", 502):  # the listener is none
            case.validate_response(answer, checks=CHECKS)

    send()

    assert "Traceback" not in api.log()[logged:]
