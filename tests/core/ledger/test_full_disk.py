"""A server whose data folder is a small file system of its own, which the test fills."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest

from support.waiting import eventually

AGENT = """
    from casework import Agent, current_step
    from .durable import hold

    agent = Agent("bulky", output_types=["file"])

    async def produce(size):
        await hold()
        current_step().add_cost(1)
        current_step().add_output("file", b"x" * size)

    @agent.case
    async def work(case, size):
        await case.step("Produce", produce, size)

    @agent.job
    async def run(job):
        await job.map(work, [60_000, 3_000_000])
"""


@pytest.fixture
def small_disk(server):
    """The data folder as the server sees it."""
    server.data.mkdir()
    apart = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    server.prefix = [*apart, "sh", "-c", 'mount -t tmpfs -o size=256m none "$0" && exec "$@"', server.data]
    try:
        subprocess.run([*server.prefix, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("a small disk needs Linux, with `unshare --mount` allowed")
    server.add("durable").write("bulky", AGENT).spawn()
    server.data = Path(f"/proc/{server.process.pid}/root") / server.data.relative_to("/")
    eventually(server.is_ready)
    return server.data


def test_a_full_disk_gives_a_clear_error_and_work_goes_on_when_there_is_room(server, small_disk):
    job_id = server.launch("bulky")
    eventually(lambda: len(server.effects()) == 2)

    with contextlib.suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
        while filler.write(bytes(1 << 20)):
            pass
    server.effects_file.with_suffix(".go").touch()
    refused = server.http.post("/api/jobs", json={"agent": "held", "input": {"padding": "x" * 1_000_000}})

    assert refused.status_code == 507
    assert "is full. Free some space" in refused.json()["detail"]
    eventually(lambda: server.http.get("/healthz").status_code == 503)
    assert server.get(f"/jobs/{job_id}")["status"] == "active"

    (small_disk / "filler").unlink()

    job = server.at_rest(job_id)
    outputs = [case["steps"][0]["outputs"][0]["id"] for case in server.cases(job_id)]
    assert (job["status"], job["cost"], len(server.effects())) == ("completed", 2, 2)
    assert [len(server.http.get(f"/api/outputs/{id}").content) for id in outputs] == [60_000, 3_000_000]
    assert server.at_rest(server.launch("held"))["status"] == "completed"
    assert len(server.get("/jobs")["items"]) == 2
