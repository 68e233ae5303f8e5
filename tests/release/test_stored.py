"""What each release stored opens, whole, and its work goes on to the end."""

import contextlib
import shutil
import sqlite3

import pytest

from support import chatting, stored
from support.server import PASSWORD
from support.waiting import eventually


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize("release", sorted(stored.RELEASES.glob("format_*")), ids=lambda it: it.name)
def test_its_jobs_and_its_thread_finish(request, server, release, database, tmp_path):
    model = stored.prepared(server, release)
    model.says("Find", "It is from 1999.")
    shutil.copytree(release / "outputs", server.data / "outputs")
    with contextlib.closing(sqlite3.connect(server.data / "ledger.db")) as ledger:
        ledger.executescript((release / "ledger.sql").read_text())
    if database == "postgresql":  # restoring fills the old tables, and then upgrades them
        server.command("backup", tmp_path / "old.zip").check_returncode()
        server.environment["CASEWORK_DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
        server.command("restore", tmp_path / "old.zip").check_returncode()
    server.start()

    jobs = {it["agent_slug"]: it["id"] for it in server.get("/jobs")["items"]}
    server.post(f"/jobs/{jobs['claims']}/events", {"name": "receipt", "data": {"approved": True}})
    assert server.approve_all(jobs["approval"])["result"] == [42, True]
    assert sorted(it["kind"] for it in server.inbox(jobs["claims"])) == ["question", "rule"]
    server.approve_all(jobs["claims"])
    job = eventually(lambda: (it := server.get(f"/jobs/{jobs['claims']}"))["ended_at"] and it)
    assert (job["result"], job["cost"]) == ([["120.50", 10]] * 5, 1.25)
    assert server.get(f"/budgets/jobs/{job['id']}")["spent"] == 1.25
    cases = server.cases(job["id"])
    assert {case["steps"][0]["attempts"] for case in cases} == {1}
    assert (
        server.http.get(f"/api/outputs/{cases[1]['steps'][0]['outputs'][0]['id']}").text == "Zoë\n" * 14_000
    )

    [thread] = server.get("/threads")["items"]
    server.post(f"/threads/{thread['id']}/messages", {"text": "1999"})
    thread = chatting.at_rest(server.http, thread["id"])
    assert [it["text"] for it in thread["messages"][1::2]] == [
        "It is in the attic.",
        "Which year?",
        "It is from 1999.",
    ]
    assert "In the attic" in model.sent("Find")

    [person], [schedule] = server.get("/people")["items"], server.get("/schedules")["items"]
    assert (
        server.client().post("/api/session", json={"email": person["email"], "password": PASSWORD}).is_success
    )
    assert schedule["cron"] == "0 0 29 2 *"
    assert len(server.get(f"/missions/{job['mission_id']}/resources/claims/rows")["items"]) == 5
