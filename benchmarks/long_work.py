"""Measures what idle jobs cost, and whether a loop's turns get dearer. Prints Markdown."""

import argparse
import time
from statistics import mean

from figures import on_disk, spread
from serving import Served, serving

EARLY, LATE, WINDOW = 200, 2_000, 100
_IDLE_SECONDS, _SECONDS_TO_BEGIN = 20, 300


def milliseconds_per_turn(server: Served, agent: str) -> tuple[float, float]:
    """Return the CPU time of a turn, over the turns that end at the early mark and at the late one."""
    job = server.run(agent, turns=LATE + 1)
    if job["status"] != "completed":
        raise RuntimeError(f"The loop ended as {job['status']}: {job['error']}")
    early, late = ((job["result"][it] - job["result"][it - WINDOW]) * 1_000 / WINDOW for it in (EARLY, LATE))
    return early, late


def report_loops(rounds: int) -> None:
    print(f"| CPU milliseconds for a turn | At turn {EARLY} | At turn {LATE:,} | Ratio |\n{'| --- ' * 4}|")
    with on_disk() as folder, serving(folder) as server:
        for agent in ("polling", "paging"):
            early, late = zip(*(milliseconds_per_turn(server, agent) for _ in range(rounds)), strict=True)
            ratio = mean(late) / mean(early)
            print(
                f"| {agent} | {spread(list(early), 1)} | {spread(list(late), 1)} | {ratio:.2f} |", flush=True
            )


def share_of_a_core(server: Served) -> float:
    before = server.cpu_seconds()
    time.sleep(_IDLE_SECONDS)
    return (server.cpu_seconds() - before) / _IDLE_SECONDS


def report_idle_jobs(count: int, rounds: int) -> None:
    with on_disk() as folder, serving(folder) as server:
        deadline = time.monotonic() + _SECONDS_TO_BEGIN
        for job_id in [
            server.call("POST", "/jobs", {"agent": "slow", "input": {}})["id"] for _ in range(count)
        ]:
            while not server.call("GET", f"/jobs/{job_id}/state")["job"]["steps"]:
                if time.monotonic() > deadline:
                    raise RuntimeError(f"Job {job_id} has not begun its step.")
                time.sleep(0.5)
        while server.call("GET", "/cases?limit=1")["indexing"]:
            time.sleep(1)
        shares = [100 * share_of_a_core(server) for _ in range(rounds)]
        print(f"{count:,} jobs inside slow steps use {spread(shares, 1)}% of a core, with Restate's share.")
        print(f"They take {server.megabytes():,.0f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=10_000, help="This many jobs are idle at once.")
    options = parser.parse_args()
    report_loops(options.rounds)
    report_idle_jobs(options.jobs, options.rounds)


if __name__ == "__main__":
    main()
