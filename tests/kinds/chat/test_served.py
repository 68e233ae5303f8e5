"""Chat on a real server: a crash, privacy, and the terminal."""

from support.assisting import HOLD, Model
from support.chatting import at_rest, begin_at, call, calls, checklist, declared, spawn
from support.waiting import eventually
from support.workflows import write_files

PROBE = {
    "plugins/probe/README.md": "Notes each call.",
    "plugins/probe/plugin.toml": "[tools.note]",
    "plugins/probe/__init__.py": """
        import os

        def note(what: str) -> None:
            with open(os.environ["EFFECTS"], "a") as file:
                print(what, file=file)
    """,
}


def test_three_workers_outlive_a_kill_and_repeat_no_finished_call(server):
    provider = server.script_models(model := Model())
    write_files(server.project, PROBE | declared(integrations=["probe"]))
    model.says("Go", calls(*(spawn(word, tools=["probe"]) for word in "abcd")), "All done")
    for word in "abcd":
        first, second = (calls(call("probe_note", what=f"{word}{number}")) for number in (1, 2))
        model.says(word, first, *[HOLD] * (word != "d"), second, f"{word} done")
    server.start().patch("/governance", {"agent_jobs": 3})
    thread_id = server.post("/threads", {"agent": "helper"})["id"]
    assert server.http.post(f"/api/threads/{thread_id}/messages", json={"text": "Go"}).status_code == 202
    eventually(lambda: [len(model.requests[word]) for word in "abcd"] == [2, 2, 2, 0])

    server.kill()
    for word in "abc":
        model.let_go(word)
    thread = at_rest(server.start().http, thread_id)

    assert thread["messages"] == [{"role": "user", "text": "Go"}, {"role": "assistant", "text": "All done"}]
    assert (
        model.requests["Go"][-1].results
        == [it["result"] for it in thread["workers"]]
        == [f"{it} done" for it in "abcd"]
    )
    assert sorted(server.effects()) == [f"{word}{number}" for word in "abcd" for number in (1, 2)]
    assert {word: len(it) for word, it in model.requests.items()} == {"Go": 2, "a": 4, "b": 4, "c": 4, "d": 3}
    assert [it.rejection for it in provider.requests if it.rejection] == []
    assert server.get("/budgets/agents/helper")["spent"] == thread["cost"]


def test_nobody_else_reads_a_thread_by_any_way_and_a_reviewer_sees_only_what_a_rule_paused(shared_server):
    api, mission = shared_server, shared_server.mission()
    owner, colleague, reviewer = (api.person(role, mission) for role in ("operator", "operator", "reviewer"))
    rules = {"rules": [{"name": "Files", "when": "step.effect == 'write_file'", "decision": "pause"}]}
    api.http.put(f"/api/missions/{mission}/rules", json=rules).raise_for_status()
    writing, asking = call("write_file", name="a.md", content="Shown"), call("ask_user", question="Private?")
    api.model.says("Private", calls(spawn("Private-worker"), writing), calls(asking))
    api.model.says("Private-worker", "Private result")
    thread_id = begin_at(api, owner)
    upload = owner.post(f"/api/threads/{thread_id}/files", files={"file": ("Private.txt", b"Private")}).json()
    owner.post(f"/api/threads/{thread_id}/messages", json={"text": "Private words"})
    [question] = eventually(lambda: reviewer.get("/api/inbox").json()["items"])
    turn = question["case_id"]

    within = [f"jobs/{thread_id}{it}" for it in ("", "/state", "/export", "/cases", "/analytics", "/input")]
    within += [f"cases/{turn}", f"steps/{turn}-00001/conversation", f"outputs/{upload['id']}"]
    pages = [*(f"/api/{it}" for it in within), f"/jobs/{thread_id}", f"/cases/{turn}", f"/chat/{thread_id}"]
    around = [
        "/",
        "/chat",
        "/inbox",
        "/api/jobs",
        "/api/threads",
        f"/steps/{question['step_id']}",
        f"/missions/{mission}/analytics",
    ]
    assert {owner.get(it).status_code for it in pages} == {200}
    for client in (colleague, api.http):
        assert {client.get(it).status_code for it in pages} == {404}
        assert [it for it in around if "Private" in client.get(it).raise_for_status().text] == []
        assert client.post(f"/api/missions/{mission}/rules/backtest", json=rules).json()["checked"] == 0
    assert "Private" not in api.http.get("/api/audit").text

    assert question["show"]["content"] == "Shown"
    reviewer.post(f"/api/steps/{question['step_id']}/answer", json={"approved": True}).raise_for_status()
    eventually(lambda: at_rest(owner, thread_id)["messages"][-1]["text"] == "Private?")
    assert (reviewer.get("/api/inbox").json()["items"], owner.get(f"/cases/{turn}").status_code) == ([], 200)


def test_in_a_terminal(shared_server, tmp_path):
    api = shared_server
    (tmp_path / "notes.txt").write_text("Monday")
    api.model.says(
        "Plan",
        calls(spawn("planner", tools=["crm"])),
        calls(call("ask_user", question="When?")),
        "[red]Planned\x1b",
    )
    api.model.says("planner", calls(checklist(Read="completed")), "A plan")
    agent = api.get(f"/threads/{begin_at(api)}")["agent"]

    done = api.command(
        "chat", agent, input="/upload absent\n/upload notes.txt\nPlan it\n\nSoon\n", cwd=tmp_path
    )

    assert (done.returncode, done.stdout) == (0, "When?\n[red]Planned\ufffd\n")
    assert all(
        it in done.stderr
        for it in ("absent cannot be read", "Worker planner: completed", "without crm", "✓ Read")
    )
    assert ("Uploaded: notes.txt" in api.model.sent("Plan"), api.model.requests["Plan"][-1].results[1]) == (
        True,
        "Soon",
    )
