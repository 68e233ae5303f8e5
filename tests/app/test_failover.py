"""A PostgreSQL that turns read-only, or gives way to its standby, while a job is at work."""

from collections import Counter

import pytest

from support import programs
from support.postgres import Cluster
from support.waiting import eventually

CASES = 150
BUSY = """
    import os
    import time

    from casework import Agent

    agent = Agent("busy", concurrency=10)


    def pay(name: str) -> None:
        time.sleep(0.1)
        with open(os.environ["EFFECTS"], "a") as effects:
            print(name, file=effects)


    @agent.case
    async def invoice(case, number: int) -> None:
        await case.step("Book", pay, f"book {number}")
        await case.step("Pay", pay, f"pay {number}")


    @agent.job
    async def run(job, launch: dict[str, int]) -> None:
        await job.map(invoice, range(launch["cases"]))
"""


@pytest.fixture
def primary(postgres):
    with Cluster(programs.postgres()) as cluster:
        yield cluster


def under_load(server, database_url):
    server.environment["CASEWORK_DATABASE_URL"] = database_url
    job_id = server.write("busy", BUSY).start().launch("busy", {"cases": CASES})
    eventually(lambda: len(server.effects()) >= 40)
    return job_id


def check_outage(server):
    assert server.http.post("/api/missions", json={"name": "Meanwhile"}).status_code == 503
    eventually(lambda: server.http.get("/healthz").status_code == 503)
    assert len(server.effects()) < 2 * CASES


def check_recovery(server, job_id):
    eventually(lambda: server.http.get("/healthz").status_code == 200)
    job = eventually(lambda: (it := server.at_rest(job_id))["ended_at"] and it)
    assert (job["status"], job["counts"]["completed"]) == ("completed", CASES)
    assert (len(server.effects()), set(Counter(server.effects()).values())) == (2 * CASES, {1})


def test_a_standby_is_promoted_and_no_step_runs_twice(server, primary):
    url = primary.new_database()
    with Cluster(programs.postgres(), standby_of=primary) as standby:
        primary.set("synchronous_standby_names", "*")
        job_id = under_load(server, standby.also_at(url))

        primary.crash()
        check_outage(server)
        standby.promote()

        check_recovery(server, job_id)


def test_a_read_only_database_is_an_outage(server, primary):
    job_id = under_load(server, primary.new_database())

    primary.set("default_transaction_read_only", "on")
    check_outage(server)
    primary.set("default_transaction_read_only", "off")

    check_recovery(server, job_id)
