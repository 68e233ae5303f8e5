"""Backups, moving to PostgreSQL, a new secrets key, and `doctor`."""

import asyncio
import json
import zipfile

import pytest

from casework.app.data_folder import DataFolder
from casework.app.key_rotation import sealed_in
from casework.cli import doctor, upkeep
from casework.core.ledger.database import open_database, sqlite_url
from casework.core.model.errors import CaseworkError, Conflict
from casework.core.model.vault import Vault
from casework.features.settings import service as settings
from support import auditing
from support.bucket import bucket
from support.server import Server, casework
from support.waiting import eventually
from support.world import open_world, single

pytestmark = pytest.mark.slow

KEY, NEW_KEY = "k" * 32, "n" * 32


def test_a_backup_taken_under_load_on_sqlite_finishes_its_jobs_on_postgresql_and_s3(
    server, postgres, tmp_path
):
    file = tmp_path / "backup.zip"
    server.add("orders", "office").start().patch("/agents/office/settings", {"api_key": "the secret"})
    job_id = server.launch("orders", {"cases": 400, "seconds": 0.25, "concurrency": 20})
    eventually(lambda: server.get(f"/jobs/{job_id}")["counts"]["completed"])

    assert server.command("backup", file, "--with-key").returncode == 0
    server.kill()

    with Server(tmp_path / "there") as there, bucket() as (in_a_bucket, objects):
        there.environment |= in_a_bucket | {"CASEWORK_DATABASE_URL": postgres.new_database()}
        restored = there.add("office").command("restore", file)
        assert (restored.returncode, restored.stderr, bool(objects)) == (0, "", True)
        code = (server.project / "agents/orders.py").read_text().replace("sleep(seconds)", "sleep(0)")
        there.write("orders", code).start()
        eventually(lambda: vouch_for_all(there) or there.get(f"/jobs/{job_id}", wait=1)["ended_at"], 90)

        job, cases, again = there.get(f"/jobs/{job_id}"), there.cases(job_id), auditing.attempts(there)
        with zipfile.ZipFile(file) as packed:
            steps = list(map(json.loads, packed.read("tables/steps.jsonl").splitlines()))
        assert (job["status"], job["counts"]["completed"], job["cost"]) == ("completed", 400, 12)
        assert {it["status"] for it in steps} >= {"active", "completed"}
        assert not again.keys() & {it["id"] for it in steps if it["status"] == "completed"}
        assert (
            there.http.get(f"/api/outputs/{cases[0]['steps'][-1]['outputs'][0]['id']}").text == "0" * 70_000
        )
        assert (
            "The key opens all 1."
            in casework("doctor", there.project, "--data", there.data, environment=there.environment).stdout
        )


def vouch_for_all(server):
    for it in server.get("/inbox", limit=1000)["items"]:
        server.post(
            f"/steps/{it['step_id']}/answer",
            {"happened": False} if it["kind"] == "unsure" else {"approved": True},
        )


@pytest.fixture
def data(tmp_path):
    """A data folder with a job and a secret."""
    (folder := DataFolder(tmp_path / "data")).make()
    folder.keep_keys([KEY])

    async def nothing(case, item):
        pass

    async def fill():
        async with open_world(sqlite_url(folder.ledger), folder.outputs) as world:
            world.workspace.vault = Vault(KEY)
            await world.run(single(nothing))
            await settings.change(world.owner, None, None, {"smtp_password": "the secret"})

    asyncio.run(fill())
    return folder


def secrets_under(key, folder):
    with open_database(sqlite_url(folder.ledger)).connect() as db:
        return [Vault(key).open(it.text) for it in sealed_in(db)]


def rewritten(file, change):
    with zipfile.ZipFile(file) as packed:
        parts = {name: packed.read(name) for name in packed.namelist()}
    with zipfile.ZipFile(file, "w") as packed:
        for name, content in (parts | change).items():
            packed.writestr(name, content)


@pytest.mark.parametrize(
    ("harm", "advice"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:-100]), "cannot be read as a backup"),
        (lambda file: file.unlink(), "cannot be read as a backup"),
        (lambda file: rewritten(file, {"casework.json": "[]"}), "not a backup of Casework"),
        (lambda file: rewritten(file, {"tables/jobs.jsonl": ""}), "jobs is not whole"),
        (lambda file: rewritten(file, {"tables/jobs.jsonl": '{"id": null}'}), "jobs is not whole"),
        (lambda file: rewritten(file, {"casework.json": '{"format": "9999", "rows": {}}'}), "newer release"),
    ],
)
def test_a_damaged_backup_restores_nothing_and_leaves_room_for_a_whole_one(data, tmp_path, harm, advice):
    file, there = tmp_path / "backup.zip", DataFolder(tmp_path / "there")
    upkeep.backup(file, data, with_key=True)
    harm(file)

    with pytest.raises(CaseworkError, match=advice):
        upkeep.restore(file, there)

    upkeep.backup(file, data, with_key=True)
    upkeep.restore(file, there)
    assert secrets_under(there.secret_keys()[0], there) == ['"the secret"']


def test_a_backup_is_private_holds_no_key_unasked_and_replaces_no_ledger(data, tmp_path):
    upkeep.backup(file := tmp_path / "backup.zip", data, with_key=False)

    assert (file.stat().st_mode & 0o777, "secret.key" in zipfile.ZipFile(file).namelist()) == (0o600, False)
    with pytest.raises(Conflict, match="already"):
        upkeep.restore(file, data)
    assert "1 secret cannot be opened" in casework("restore", file, "--data", tmp_path / "there").stderr


def test_a_key_in_the_data_folder_is_replaced(data):
    upkeep.rotate_key(data)

    [key] = data.secret_keys()
    assert (secrets_under(key, data), secrets_under(KEY, data)) == (['"the secret"'], [None])


def test_a_key_in_the_environment_is_replaced_only_if_the_old_one_opens_everything(data, monkeypatch):
    data.key_file.unlink()
    monkeypatch.setenv("CASEWORK_SECRET_KEY", NEW_KEY)
    with pytest.raises(Conflict, match="CASEWORK_OLD_SECRET_KEY"):
        upkeep.rotate_key(data)

    monkeypatch.setenv("CASEWORK_OLD_SECRET_KEY", KEY)
    upkeep.rotate_key(data)

    assert (secrets_under(NEW_KEY, data), secrets_under(KEY, data)) == (['"the secret"'], [None])


def test_doctor_finds_a_new_project_well_and_makes_nothing(tmp_path):
    casework("init", tmp_path)

    assert doctor.examine(tmp_path, DataFolder(tmp_path / "data")) == 0
    assert not (tmp_path / "data").exists()


def test_doctor_names_everything_that_is_wrong(data, tmp_path):
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents/broken.py").write_text("import nowhere")
    nobody = "http://127.0.0.1:1"
    environment = {"CASEWORK_SECRET_KEY": NEW_KEY, "RESTATE_INGRESS_URL": nobody, "RESTATE_ADMIN_URL": nobody}

    done = casework("doctor", tmp_path, "--data", data.path, environment=environment)

    wrong = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("wrong")]
    assert (done.returncode, wrong) == (1, ["Project:", "Secrets:", *["Engine:"] * 3]), done.stdout
