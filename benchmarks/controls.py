"""What ten rules and three budgets add to the time of 1,000 cases. Prints Markdown."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from compare import spread
from serving import Served, serving
from workload import CASES, STEPS

# None applies, so each step is judged by all of them.
RULES = [
    {"name": str(number), "when": when, "decision": "pause", "phase": "after" if number > 7 else "before"}
    for number, when in enumerate(
        [
            "step.effect == 'refund' && step.args.amount > 100",
            "step.args.number > 1000000",
            "step.title.startsWith('Delete')",
            "step.title.matches('(?i)wire|transfer')",
            "step.estimate > 5",
            "has(case.metadata.vip) && case.metadata.vip",
            "job.agent in ['payroll', 'billing'] && case.lane == 'work'",
            "has(mission.metadata.frozen) || case.cost > 50",
            "step.cost > 1",
            "step.result < 0",
        ]
    )
]
KINDS = {"No costs, as in the core benchmark": 0, "Each step estimates and costs $0.001": 1}


def seconds(server: Served, mission_id: str, governed: bool, paid: int) -> float:
    launch = {"agent": "many", "input": {"cases": CASES, "plain": 0, "paid": paid}, "mission_id": mission_id}
    for scope in ("workspace", f"missions/{mission_id}"):
        server.fetch("PUT" if governed else "DELETE", f"/api/budgets/{scope}", {"limit": 1_000_000})
    server.call("PUT", f"/missions/{mission_id}/rules", {"rules": RULES if governed else []})
    began = time.perf_counter()
    job = server.call("POST", "/jobs", launch | {"budget": {"limit": 1_000} if governed else None})
    job = server.call("GET", f"/jobs/{job['id']}?wait=60")
    if (job["result"], job["cost"]) != (STEPS * sum(range(CASES)), paid * CASES * STEPS / 1_000):
        raise RuntimeError(f"The work gave {job}.")
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    print("| Steps | Steps per second, without | With | Longer by |\n| --- | --- | --- | --- |")
    with (
        tempfile.TemporaryDirectory(dir=Path(__file__).parent, prefix=".run-") as folder,
        serving(folder) as server,
    ):
        mission_id = server.call("POST", "/missions", {"name": "Benchmark"})["id"]
        for kind, paid in KINDS.items():
            pairs = [
                [seconds(server, mission_id, it, paid) for it in (False, True)] for _ in range(rounds + 1)
            ][1:]
            speeds = [spread([CASES * STEPS / pair[side] for pair in pairs], 0) for side in (0, 1)]
            longer = statistics.median(governed / free - 1 for free, governed in pairs)
            print(f"| {kind} | {speeds[0]} | {speeds[1]} | {longer:.0%} |")


if __name__ == "__main__":
    main()
