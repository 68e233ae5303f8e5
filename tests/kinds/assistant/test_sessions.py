"""Sessions on a real Restate server, with a replay forced after every step."""

import subprocess

import pytest

from casework.testing import Fault, Reply
from support.assisting import HOLD, Model, at_rest, calling, doubling, exchange, instruct, submitting
from support.server import Server
from support.waiting import eventually, long
from support.workflows import named, write_files

PROTOCOLS = {"anthropic": "claude-sonnet-4-6", "openai": "gpt-5.2"}
PROBE = {
    "plugins/probe/README.md": "Notes each call.",
    "plugins/probe/plugin.toml": "tools.note.pure = true",
    "plugins/probe/__init__.py": """
        import os

        def note() -> None:
            with open(os.environ["EFFECTS"], "a") as file:
                print("tested", file=file)
    """,
}
NOTING = named("steps: [{id: a, uses: probe.note}]\ntests: [{name: t, expect: {ran: [a]}}]")


def outline(session):
    return [(it["status"], it["reply"]) for it in session["exchanges"]]


@pytest.fixture(scope="module")
def api(restate, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("assist")) as server:
        server.model = Model()
        server.provider = server.script_models(server.model)
        yield server.add("replaying", "office").start()


@pytest.mark.parametrize("provider", [it if not place else long(it) for place, it in enumerate(PROTOCOLS)])
def test_a_session_outlives_a_kill_with_its_settings_and_its_budget_and_then_goes_on(server, provider):
    model, other = Model(), next(it for it in PROTOCOLS if it != provider)
    scripted = server.script_models(model)
    write_files(server.project, PROBE)
    server.environment |= {
        "ASSIST_PROVIDER": provider,
        "ASSIST_MODEL": PROTOCOLS[provider],
        "ASSIST_MAX_ITERATIONS": "3",
    }
    first, failing = (
        calling("run_tests", ["First try it.", None], spec=NOTING),
        calling("run_tests", spec=doubling(3)),
    )
    model.says("old", first, HOLD, failing, submitting(doubling(3)))
    model.says("old", *[calling("read_doc", name="probe")] * 3, submitting(doubling()))
    model.says("new", "What is to be doubled?")
    instruct(server.add("replaying").start(), "old", turnId="one")
    eventually(lambda: len(model.requests["old"]) == 2)
    instruct(server, "old", "Go on", turnId="two")
    assert outline(server.get("/workflows/assist/old")) == [("running", None), ("queued", None)]

    server.kill()
    model.let_go("old")
    server.environment |= {
        "ASSIST_PROVIDER": other,
        "ASSIST_MODEL": PROTOCOLS[other],
        "ASSIST_MAX_ITERATIONS": "4",
    }
    session = at_rest(server.start(), "old")

    assert outline(session) == [("failed", None), ("completed", "It doubles.")]
    assert "budget of 3 model calls, which ASSIST_MAX_ITERATIONS" in session["exchanges"][0]["error"]
    assert (session["proposal"]["spec"], session["tests"]["passed"], session["status"]) == (
        doubling(),
        1,
        "completed",
    )
    requests = model.requests["old"]
    assert [len(it.results) for it in requests] == [0, 1, 1, 2, 3, 4, 5, 6]
    assert ("expected 4, got 6" in requests[4].results[2], "Go on" in model.sent("old", 4)) == (True, True)
    assert (server.effects(), {it.protocol for it in requests}) == (["tested"], {provider})
    assert provider == "openai" or "signature" in model.sent("old")

    instruct(server, "old", "Go on", turnId="one")
    assert outline(exchange(server, "new")) == [("completed", "What is to be doubled?")]
    assert (server.get("/workflows/assist/old"), model.requests["new"][0].protocol) == (session, other)
    assert [it.rejection for it in scripted.requests if it.rejection] == []
    costs = {it["model"]: it for it in server.get("/costs", by="model")["items"]}[session["model"]]
    assert (costs["cost"], costs["unpriced"], costs["charges"]) == (session["cost"], 1, 8)


def test_a_proposal_is_repaired_saves_nothing_and_is_gone_on_from(api):
    unknown = api.http.get("/api/workflows/assist/repair")
    api.patch("/agents/office/settings", {"api_key": "s3cret-of-the-office"})
    explore = Reply("Looking.", calls=[("search_catalog", {"query": "office"}), ("run_tests", "{ broken")])
    api.model.says("repair", explore, submitting(doubling(3)), submitting(doubling()), "Twice n.")

    accepted = instruct(api, "repair", spec=doubling(5), file="../a.yaml")
    session = at_rest(api, "repair")

    assert (unknown.status_code, unknown.json()) == (202, {"status": "queued"})
    turn_id = session["exchanges"][0]["turnId"]
    assert accepted == {
        "sessionId": "repair",
        "turnId": turn_id,
        "resultUrl": "/api/workflows/assist/repair",
        "status": "queued",
    }
    assert [(it["tool"], it["failed"]) for it in session["activity"]] == [
        (None, False),
        ("search_catalog", False),
        ("run_tests", True),
        ("submit_workflow", True),
        ("submit_workflow", False),
    ]
    assert (session["proposal"]["summary"], session["proposal"]["base"]) == ("It doubles.", doubling(5))
    assert (api.get("/workflows")["items"], api.get("/jobs")["items"]) == ([], [])

    instruct(api, "repair", "What does it give?", spec=doubling(5))
    assert api.get("/workflows/assist/repair")["exchanges"][1]["instruction"] == "What does it give?"
    later = at_rest(api, "repair")
    assert (outline(later)[1], later["proposal"]) == (("completed", "Twice n."), session["proposal"])
    assert (api.model.sent("repair").count("n * 5"), "s3cret" in api.model.sent("repair")) == (1, False)


def test_a_stop_ends_the_call_and_the_queue_and_the_session_goes_on(shared_server):
    api = shared_server
    api.model.says("stop", "Which number?", calling("read_doc", name="guide"), HOLD, Fault(503), "Fine")
    exchange(api, "stop")
    instruct(api, "stop", "Seven")
    assert api.get("/workflows/assist/stop")["status"] == "running"
    instruct(api, "stop", "Or eight")
    eventually(lambda: len(api.model.requests["stop"]) == 3)

    stopped = api.post("/workflows/assist/stop/stop")

    assert [it["error"] for it in stopped["exchanges"]] == [None, *["It was stopped by Owner."] * 2]
    eventually(lambda: api.get("/budgets/agents/workflow-assistant")["reserved"] == 0)
    session = exchange(api, "stop", "Go on")
    assert (session["exchanges"][3]["reply"], len(api.model.requests["stop"][-1].results)) == ("Fine", 1)
    assert "It is tried again" in session["activity"][-1]["text"]


def test_a_call_outlives_a_restart_of_restate(api):
    api.model.says("restart", HOLD)
    instruct(api, "restart")
    eventually(lambda: api.model.requests["restart"])

    api.restate_process().kill()
    eventually(lambda: "being started again" in api.log() and api.http.get("/healthz").is_success)
    api.model.let_go("restart")

    assert (outline(at_rest(api, "restart")), len(api.model.requests["restart"])) == (
        [("completed", "At last")],
        1,
    )


def test_a_session_is_its_owners_and_takes_twenty_exchanges_in_order(api):
    owner, other = api.person("operator"), api.person("operator")
    api.model.says("full", *map(str, range(20)))

    def send(client, number):
        body = {"instruction": f"full {number}", "sessionId": "full", "turnId": f"t{number}"}
        return client.post("/api/workflows/assist", json=body)

    assert [send(owner, number).status_code for number in range(19)] == [202] * 19
    path = "/api/workflows/assist/full"
    assert [
        it.status_code
        for it in (send(other, 19), send(other, 0), other.get(path), other.post(f"{path}/stop"))
    ] == [404] * 4
    assert [send(client, n).status_code for client, n in ((api.http, 19), (owner, 20), (owner, 3))] == [
        202,
        409,
        202,
    ]
    assert "20 exchanges" in send(owner, 20).json()["detail"]
    assert outline(at_rest(api, "full")) == [("completed", str(number)) for number in range(20)]
    assert owner.get(path).json()["status"] == "completed"


@pytest.mark.parametrize(
    "wrong",
    [
        {"instruction": " "},
        {"instruction": "x" * 20_001},
        {"sessionId": "a/b"},
        {"turnId": ""},
        {"turnId": "a" * 101},
        {"spec": 7},
    ],
    ids=lambda it: str(it)[:20],
)
def test_a_request_that_is_not_valid_is_refused(api, wrong):
    assert api.http.post("/api/workflows/assist", json={"instruction": "Hello"} | wrong).status_code == 422


def test_the_command_prints_a_diff_that_patch_takes_and_leaves_the_file(api, tmp_path):
    (file := tmp_path / "a.yaml").write_text(old := doubling(3).replace("doubles", "old").rstrip())
    api.model.says("command", calling("read_doc", name="guide"), submitting(doubling()))

    done = api.command("assist", "command", "a.yaml", cwd=tmp_path)

    assert (done.returncode, file.read_text()) == (0, old)
    assert all(
        it in done.stderr for it in ("Read the document guide", "It doubles.", "removed 1 existing test: old")
    )
    subprocess.run(["git", "apply", "-p0"], input=done.stdout, text=True, cwd=tmp_path, check=True)
    assert file.read_text() == doubling()


@pytest.mark.limit("ASSIST_DAYS")
def test_a_bad_variable_is_said_and_an_old_session_is_emptied_but_knows_its_turns(server):
    server.environment["ASSIST_REASONING_EFFORT"] = "max"
    server.write("hasty", "from casework.core.model import limits\nlimits.ASSIST_DAYS = 1 / 86_400").start()

    assert (
        "ASSIST_REASONING_EFFORT is 'max'" in exchange(server, "old", turnId="one")["exchanges"][0]["error"]
    )

    eventually(lambda: server.get("/workflows/assist/old")["exchanges"][0]["instruction"] == "")
    statuses = [
        server.http.post(
            "/api/workflows/assist", json={"instruction": "x", "sessionId": "old", "turnId": it}
        ).status_code
        for it in ("one", "two")
    ]
    assert (statuses, len(server.get("/workflows/assist/old")["exchanges"])) == ([202, 409], 1)


def test_an_exchange_that_repeats_one_failing_call_ends(api):
    api.model.says("Stuck", *[calling("read_workflow", name="missing")] * 50)

    [ended] = exchange(api, "Stuck")["exchanges"]

    assert (ended["status"], len(api.model.requests["Stuck"])) == ("failed", 5)
    assert "repeating itself: the same call of read_workflow failed 5 times" in ended["error"]
