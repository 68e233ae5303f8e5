"""Every route, as each role, as somebody from another mission, and as nobody."""

import re
from unittest.mock import Mock

import pytest
from fastapi.routing import iter_route_contexts

from casework.app.web import create_app
from casework.core.model.roles import Role
from support.routes import CALLS
from support.scene import LOOPBACK, MARK, Scene
from support.server import Server


@pytest.fixture(scope="module")
def api(restate, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("roles")) as server:
        server.script_models(lambda _: "Fine")
        server.project.joinpath("casework.toml").write_text(LOOPBACK)
        yield server.add("office", "assorted", "modelled", "porter").start()


@pytest.fixture(scope="module")
def cast(api):
    """The mission, and each person's client. They use tokens, which signing out leaves alone."""
    mission = api.mission(f"{MARK} mission")
    people = {role: api.person(role, *[mission] * (role != "admin")) for role in Role}
    people["outsider"] = api.person("operator", api.mission("Another"))
    for client in people.values():
        token = client.post("/api/tokens", json={"name": "Tests"}).json()["token"]
        client.headers["authorization"] = f"Bearer {token}"
    return mission, people


def send(client, request):
    with client.stream(**request) as response:
        is_stream = response.headers.get("content-type", "").startswith("text/event-stream")
        return response.status_code, "" if is_stream else response.read().decode(errors="replace")


def test_the_table_has_every_route():
    app = create_app(Mock(default_mission_id="", url=""))

    routes = {
        (method, re.sub("{.*?}", "{}", route.path))
        for route in iter_route_contexts(app.routes)
        if route.path != "/static"
        for method in route.methods - {"HEAD"}
    }

    assert routes == {call.route for call in CALLS}


@pytest.mark.parametrize("call", CALLS, ids=str)
def test_a_route_lets_in_exactly_those_who_may(api, cast, call):
    mission, people = cast

    def request():
        scene = Scene(api, mission)
        scene.email = people["operator"].person["email"]
        return call.request(scene)

    if call.role == "anyone":
        status, _ = send(api.client(), request())
        assert status == 404 if "openid" in call.address else status < 400  # no provider is set up here
        return

    if call.role == "signed":
        assert {send(client, request())[0] for client in (api.client(), *people.values())} == {401}
        return

    if call.role in ("private", "reporter"):
        own, refusals = request(), {404} if call.role == "private" else {403, 404}
        assert {send(client, own)[0] for client in people.values()} == refusals
        assert (send(api.client(), own)[0], send(api.http, own)[0] < 400) == (401, True)
        return

    least, shared = "admin" if call.role == "holder" else call.role, request()
    refusals = {role: 404 if call.role == "holder" else 403 for role in Role if not role.covers(least)}
    if call.in_mission or "operator" in refusals:
        refusals["outsider"] = 404 if call.in_mission else refusals["operator"]
    newest = api.get("/audit", limit=1)

    assert send(api.client(), shared)[0] == 401
    answers = {who: send(people[who], shared) for who in refusals}
    assert {who: status for who, (status, _) in answers.items()} == refusals
    assert not any(MARK in text for _, text in answers.values())
    assert api.get("/audit", limit=1) == newest, "a refused call changed something"

    if call.needs_a_controller:  # The scene's agent is in Python. tests/remote shows these pages at work.
        assert {send(people[who], shared)[0] for who in people.keys() - refusals.keys()} <= {404, 409}
        return

    if call.address == "/connections/callback":  # No sign-in has begun in this browser.
        assert send(people["admin"], shared)[0] == 409
        return

    for who in people.keys() - refusals.keys():
        status, text = send(people[who], shared if call.method == "GET" else request())
        assert status < 400, f"{who}: {text[-600:]}"
        assert who != "outsider" or MARK not in text

    only_looks = call.method == "GET" or re.search(
        "preview|backtest|count_letters|look|session|signout|check|/tests|=test|/mcp", call.address
    )
    assert only_looks or api.get("/audit", limit=1)["items"][0]["actor"] != "owner", (
        "it is not in the audit log"
    )
