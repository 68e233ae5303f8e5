"""What a release stored: a data folder's contents with work that waits, beside the project that made it.

For a new format, copy the last one's project to `release/format_NNNN/project` and run
`PYTHONPATH=tests python -m support.stored NNNN`. A released one is never made again.
"""

import contextlib
import shutil
import signal
import sqlite3
import sys
import tempfile
from pathlib import Path

from support import chatting
from support.assisting import Model
from support.server import ROOT, Server
from support.waiting import eventually

RELEASES = ROOT / "tests/release"
KEY = "the key of what the releases stored"
RULES = {"rules": [{"name": "Held", "when": "step.effect == 'rule'", "decision": "pause"}]}


def prepared(server, release):
    shutil.copytree(release / "project", server.project, dirs_exist_ok=True)
    server.environment["CASEWORK_SECRET_KEY"] = KEY
    server.script_models(model := Model())
    return model


def dump(ledger):
    """Return a SQLite ledger as SQL. Its full-text indexes are left empty, since triggers fill them."""
    schema = ledger.execute("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
    indexes = [name for _, name, sql in schema if sql.startswith("CREATE VIRTUAL")]
    own = [
        it
        for it in schema
        if not (it[0] == "table" and it[1].startswith(tuple(f"{name}_" for name in indexes)))
    ]
    lines = [sql for _, _, sql in sorted(own, key=lambda it: it[0] != "table")]
    for table in (name for kind, name, _ in own if kind == "table" and name not in indexes):
        quoted = ", ".join(
            f'quote("{it[1]}")' for it in ledger.execute(f'PRAGMA table_info("{table}")').fetchall()
        )
        lines += [
            f'INSERT INTO "{table}" VALUES({",".join(row)})'
            for row in ledger.execute(f'SELECT {quoted} FROM "{table}"')
        ]
    return "".join(f"{it};\n" for it in ["BEGIN", *lines, "COMMIT"])


def record(server, release):
    model = prepared(server, release)
    ask = chatting.call("ask_user", question="Which year?")
    model.says("Find", chatting.calls(chatting.spawn("Digger")), "It is in the attic.", chatting.calls(ask))
    model.says("Digger", "In the attic")
    server.start().patch("/agents/claims/settings", {"api_key": "ten-chars!"})
    server.http.put("/api/rules", json=RULES).raise_for_status()
    schedule = server.post("/schedules", {"agent": "approval", "input": {"amount": 1}, "cron": "0 0 29 2 *"})
    server.patch(f"/schedules/{schedule['id']}", {"enabled": False})
    server.person("reviewer")
    thread = server.post("/threads", {"agent": "helper"})["id"]
    for text in ("Find the file", "And the older one?"):
        server.post(f"/threads/{thread}/messages", {"text": text})
        chatting.at_rest(server.http, thread)
    server.at_rest(server.launch("approval", {"amount": 21}))
    job_id = server.launch("claims", budget={"limit": 5})
    eventually(lambda: [len(it["steps"]) for it in server.cases(job_id)] == [2] * 5)
    server.kill(signal.SIGTERM)

    with contextlib.closing(sqlite3.connect(server.data / "ledger.db")) as ledger:
        (release / "ledger.sql").write_text(dump(ledger))
    shutil.copytree(server.data / "outputs", release / "outputs")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as made:
        record(made, RELEASES / f"format_{sys.argv[1]}")
