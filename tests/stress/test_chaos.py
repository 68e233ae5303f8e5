"""10,000 cases with questions, rules and budgets, while processes of every kind are killed at random.

Beside them, 600 cases claim invoices, need two approvals, take locks and undo their bookings.
The seed decides who is killed and when. What each step really did is noted in a file, outside Casework.
"""

import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import partial

import httpx2
import pytest

from support import auditing
from support.farm import Farm
from support.payables import Payables
from support.waiting import eventually

SEED = int(os.environ.get("SEED", "1"))
KILLS = 100
CASES = 100
"""In the job that is launched beside each kill."""
KINDS = ("runner", "web server", "Restate", "PostgreSQL")


def insist(call):
    """As a client would: again after a broken connection or a 503, and never after another error."""
    for _ in range(600):
        try:
            return call()
        except httpx2.HTTPStatusError as error:
            assert error.response.status_code == 503, error.response.text  # noqa: PT017
        except (httpx2.TransportError, StopIteration):
            pass
        time.sleep(0.2)
    pytest.fail("Casework did not come back.")


def kill_and_restart(farm, postgres, kind, chance):
    down = chance.choice([0, 0, 1, 2, 12])  # the longest outlasts a runner's heartbeat
    if kind == "PostgreSQL":
        postgres.crash()
        time.sleep(down)
        postgres.start()
        return
    victim = chance.choice({"runner": farm.runners, "web server": farm.webs, "Restate": farm.nodes}[kind])
    victim.kill()
    time.sleep(down)
    victim.spawn().ready()


@pytest.mark.timeout(3_600)
def test_nothing_is_lost_or_done_twice(restate, postgres, tmp_path):
    chance, answered, over = random.Random(SEED), Counter(), threading.Event()
    kinds = chance.sample(KINDS * (KILLS // len(KINDS)), KILLS)

    def launch(number):
        plan = {"cases": CASES, "seconds": 0.3, "concurrency": 25}
        budget = {"limit": 2 if number % 3 == 0 else 3}  # it needs 3
        return insist(lambda: farm.launch("orders", plan, number, mission_id=mission_id, budget=budget))

    def answer():
        while not over.wait(0.5):
            answered.update(insist(lambda: auditing.answer_all(farm, mission_id=mission_id)))
            insist(payables.approve_all)

    def all_have_ended():
        assert not answering.done(), answering.result()
        return all(it["ended_at"] for it in farm.get("/jobs", limit=1000)["items"])

    with Farm(tmp_path, restate, postgres.new_database()) as farm, ThreadPoolExecutor(32) as pool:
        mission_id = farm.add("orders", "payables").start().mission()
        payables, paying = Payables(farm), []
        farm.http.put(f"/api/missions/{mission_id}/rules", json=auditing.RULES).raise_for_status()
        answering, launches = pool.submit(answer), []
        try:
            for number, kind in enumerate(kinds):
                launches.append(pool.submit(launch, number))
                paying.append(pool.submit(insist, partial(payables.launch, number)))
                time.sleep(chance.choice([0.01, chance.uniform(0, 3), chance.uniform(0, 3)]))
                kill_and_restart(farm, postgres, kind, chance)
            accepted = [it.result() for it in launches]
            paid = [it.result() for it in paying]
            eventually(all_have_ended, 600)
        finally:
            over.set()

        assert sorted(it["id"] for it in farm.get("/jobs", limit=1000)["items"]) == sorted(accepted + paid)
        payables.audit(paid)
        begun = auditing.attempts(farm)
        cut_off = sum(auditing.audit(farm, job_id, CASES, begun) for job_id in accepted)
        cost = sum(Decimal(str(farm.get(f"/jobs/{it}")["cost"])) for it in accepted)
        assert Decimal(str(farm.get(f"/missions/{mission_id}")["cost"])) == cost
        assert (cut_off > 0, len(answered)) == (True, 4), (
            "The kills must hit work, with each kind of question."
        )
    print(f"Seed {SEED}: {Counter(kinds)} cut off {cut_off} attempts. ${cost} was spent. Asked: {answered}")
