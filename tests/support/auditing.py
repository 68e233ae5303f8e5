"""Seeing jobs of `orders` through, and holding the ledger against what their steps really did."""

from collections import defaultdict
from decimal import Decimal

RULES = {
    "rules": [
        {
            "name": "Some charges",
            "when": "step.effect == 'charge' && int(step.args.number) % 10 == 7",
            "decision": "pause",
        }
    ]
}


def attempts(server):
    """By step, those that began."""
    found = defaultdict(list)
    for line in server.effects():
        step_id, attempt, *_ = line.split()
        found[step_id].append(int(attempt))
    return found


def answer_all(server, **chosen):
    """As a careful person would. Gives the kinds of the questions."""
    questions = server.get("/inbox", limit=1000, **chosen)["items"]
    begun = attempts(server) if any(it["kind"] == "unsure" for it in questions) else {}
    for it in questions:
        if it["kind"] == "unsure":
            done = begun.get(it["step_id"])
            values = {"happened": True, "result": done[-1]} if done else {"happened": False}
        elif it["kind"] == "budget":
            values = {"limit": server.get(f"/budgets/jobs/{it['job_id']}")["limit"] + 1}
        else:
            values = {"approved": True}
        answered = server.http.post(f"/api/steps/{it['step_id']}/answer", json=values)
        if answered.status_code not in (404, 409):  # a higher limit ends the others' wait too
            answered.raise_for_status()
    return [it["kind"] for it in questions]


def audit(server, job_id, size, begun=None):
    """Gives how many attempts were cut off."""
    job, cases, begun = server.get(f"/jobs/{job_id}"), server.cases(job_id), begun or attempts(server)
    assert (job["status"], job["counts"]["completed"], len(cases)) == ("completed", size, size), job
    cut_off = 0
    for case in cases:
        steps = [it for it in case["steps"] if it["title"] in ("Check", "Charge", "Ship")]
        assert [it["status"] for it in steps] == ["completed"] * 3, case
        for step in steps:
            ran = begun[step["id"]]
            assert ran == sorted(set(ran)), step
            assert step["result"] == ran[-1], f"A recorded step ran again: {step} {ran}"
            assert step["title"] != "Charge" or len(ran) == 1, f"A `once` step ran twice: {step} {ran}"
            # What a person vouched for has no cost, since its attempt never reported one.
            assert step["cost"] == 0.01 or (step["title"], step["cost"]) == ("Charge", 0), step
            cut_off += len(ran) - 1 + (not step["cost"])
        assert _sum(steps) == _sum([case]), case
    budget = server.get(f"/budgets/jobs/{job_id}")
    assert _sum(cases) == _sum([job]) == Decimal(str(budget["spent"]))
    assert (budget["reserved"], budget["spent"] <= (budget["limit"] or budget["spent"])) == (0, True), budget
    return cut_off


def _sum(records):
    return sum(Decimal(str(it["cost"])) for it in records)
