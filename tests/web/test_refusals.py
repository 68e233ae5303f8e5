"""Every refusal is a problem document that names its cause."""

import json
import re

import httpx2
import pytest

from casework.core.model import limits

GREET = {"agent": "greeter", "input": {"names": ["Ada"]}}


def problem(response, status):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert response.json().keys() >= {"type", "title", "status", "detail"}
    assert response.json()["status"] == status
    return response.json()["detail"]


@pytest.mark.parametrize("authorization", [None, "Bearer wrong", "Basic test-token", "Bearer é".encode()])
def test_every_route_but_healthz_needs_the_token(api, authorization):
    paths = api.get("/openapi.json")["paths"] | {"/api/openapi.json": ["get"], "/api/unknown": ["get"]}
    headers = {"authorization": authorization} if authorization else {}

    with httpx2.Client(base_url=api.url, headers=headers, trust_env=False) as stranger:
        assert stranger.get("/healthz").status_code == 200
        for path in paths.keys() - {"/healthz"}:
            for method in paths[path]:
                assert problem(stranger.request(method, re.sub("{.*?}", "x", path)), 401)
        for page in ("/", "/inbox", "/live", "/jobs/x", "/static/../api/jobs", "/static/%2e%2e/drawing.py"):
            assert stranger.get(page).status_code in (401, 404)
    assert len(paths) > 15


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"agent": "greter"}, 404, "no agent 'greter'. Did you mean 'greeter'?"),
        ({"agent": "greeter", "input": {"names": ["Ada", 7]}}, 422, "names.1: Input should be a valid str"),
        ({"agent": "greeter", "input": []}, 422, "The input for 'greeter' is not valid"),
        (GREET | {"mission_id": "nope"}, 404, "no mission 'nope'"),
        (GREET | {"imput": {}}, 422, "imput: Extra inputs are not permitted"),
        (GREET | {"title": "x" * 301}, 422, "title: String should have at most 300"),
        (GREET | {"title": "a\0b"}, 422, "title: "),
        (GREET | {"source": {"type": "external"}}, 422, "needs a `reference`"),
        ([], 422, "The request is not valid"),
        (b"", 422, "body: Field required"),
        (b'{"agent": ', 422, "not valid JSON"),
        (b"\xff\xfe\xfd", 422, "not valid JSON"),
        (b'{"agent": "fragile", "input": {"a": NaN}}', 422, "NaN is not a finite number"),
        (b'{"agent": "fragile", "input": {"a": 1e999}}', 422, "not a finite number"),
        (b'{"agent": "fragile", "input": {"a": "\\ud800"}}', 422, "not valid JSON"),
        pytest.param(b'{"input": ' + b"9" * 5000 + b"}", 422, "not valid JSON", id="digits"),
        pytest.param(b"[" * 100_000, 422, "nests more than 100 levels", id="nesting"),
    ],
)
def test_a_bad_launch_starts_nothing(api, body, status, words):
    newest = api.get("/jobs", limit=1)["items"]

    response = api.http.post("/api/jobs", content=body if isinstance(body, bytes) else json.dumps(body))

    assert words in problem(response, status)
    assert [job["id"] for job in api.get("/jobs", limit=1)["items"]] == [job["id"] for job in newest]


@pytest.mark.parametrize("announced", [True, False])
@pytest.mark.limit("REQUEST_BYTES")
def test_a_body_over_the_limit_is_refused(api, announced):
    parts = [b" " * limits.REQUEST_BYTES, json.dumps(GREET).encode()]

    response = api.http.post("/api/jobs", content=b"".join(parts) if announced else iter(parts))

    assert "over the limit of 32 MiB" in problem(response, 413)


@pytest.mark.parametrize(
    ("call", "status", "words"),
    [
        ("GET /jobs/nope", 404, "no job 'nope'"),
        ("GET /jobs/nope?wait=5", 404, "no job 'nope'"),
        ("GET /jobs/nope/state", 404, "no job 'nope'"),
        ("POST /jobs/nope/stop", 404, "no job 'nope'"),
        ("POST /jobs/nope/retry", 404, "no job 'nope'"),
        ("GET /cases/nope", 404, "no case 'nope'"),
        ("GET /outputs/' OR 1=1", 404, "no output"),
        ("GET /jobs/%00", 422, "NUL"),
        ("GET /jobs?limit=1001", 422, "limit: Input should be less than or equal to 1000"),
        ("GET /jobs?status=done", 422, "status: Input should be 'pending'"),
        ("GET /jobs/x?wait=nan", 422, "wait: "),
        ("GET /nothing", 404, "/api/openapi.json"),
        ("DELETE /jobs", 405, "Allow"),
    ],
)
def test_a_bad_address(api, call, status, words):
    method, path = call.split(" ", 1)

    assert words in problem(api.http.request(method, f"/api{path}"), status)


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"name": "  "}, 422, "name: "),
        ({"name": "Big", "metadata": {"text": "x" * 70_000}}, 413, "over the limit of 64 KiB"),
        ({"name": "Odd", "agents": ["nobody"]}, 404, "no agent 'nobody'"),
    ],
)
def test_a_bad_mission(api, body, status, words):
    assert words in problem(api.http.post("/api/missions", json=body), status)
