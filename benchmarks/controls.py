"""What ten rules and three budgets add to the time of 1,000 cases. Prints Markdown."""

import argparse
import time

from figures import on_disk, spread
from serving import Served, serving
from workload import CASES, STEPS

# None applies, so each step gets past all of them.
BEFORE = [
    "step.effect == 'refund' && step.args.amount > 100",
    "step.args.number > 1000000",
    "step.title.startsWith('Delete')",
    "step.title.matches('(?i)wire|transfer')",
    "step.estimate > 5",
    "has(case.metadata.vip) && case.metadata.vip",
    "job.agent in ['payroll', 'billing'] && case.lane == 'work'",
    "has(mission.metadata.frozen) || case.cost > 50",
    "step.effect == 'send_email' && !step.args.to.endsWith('@shop.example')",
    "case.title.contains('Test')",
]
AFTER = ["step.cost > 1", "step.result < 0"]

Rules = list[dict[str, str]]


def rules(conditions: list[str], phase: str) -> Rules:
    return [{"name": when, "when": when, "decision": "pause", "phase": phase} for when in conditions]


KINDS = {
    "The core benchmark": (rules(BEFORE, "before"), 0),
    "Two of the rules are checked after the step": (rules(BEFORE[:8], "before") + rules(AFTER, "after"), 0),
    "Each step estimates and costs $0.001": (rules(BEFORE, "before"), 1),
}


def seconds(server: Served, mission_id: str, rules: Rules, paid: int) -> float:
    """Without rules, also without budgets."""
    launch = {"agent": "many", "input": {"cases": CASES, "plain": 0, "paid": paid}, "mission_id": mission_id}
    for scope in ("workspace", f"missions/{mission_id}"):
        server.fetch("PUT" if rules else "DELETE", f"/api/budgets/{scope}", {"limit": 1_000_000})
    server.call("PUT", f"/missions/{mission_id}/rules", {"rules": rules})
    began = time.perf_counter()
    job = server.call("POST", "/jobs", launch | {"budget": {"limit": 1_000} if rules else None})
    job = server.call("GET", f"/jobs/{job['id']}?wait=60")
    if (job["result"], job["cost"]) != (STEPS * sum(range(CASES)), paid * CASES * STEPS / 1_000):
        raise RuntimeError(f"The work gave {job}.")
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    print("| | Steps per second, without | With | Longer by, % |\n| --- | --- | --- | --- |")
    for kind, (ten, paid) in KINDS.items():
        with (
            on_disk() as folder,
            serving(folder) as server,
        ):
            mission_id = server.call("POST", "/missions", {"name": "Benchmark"})["id"]
            _, *pairs = (
                [seconds(server, mission_id, it, paid) for it in ([], ten)] for _ in range(rounds + 1)
            )
        speeds = [spread([CASES * STEPS / pair[side] for pair in pairs], 0) for side in (0, 1)]
        longer = spread([100 * (governed / free - 1) for free, governed in pairs], 0)
        print(f"| {kind} | {speeds[0]} | {speeds[1]} | {longer} |")


if __name__ == "__main__":
    main()
