"""What a workflow's step costs beside a Python step, and how long 1,000 tests take. Prints Markdown."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

from figures import on_disk, spread
from serving import Served, serving
from workload import CASES, STEPS

TESTS = 1_000
KINDS = {
    "Each step reads a value": "${{ item }}",
    "Each step works out an expression": "${{ item * 2 - item }}",
}
REFUNDS = Path(__file__).parents[1] / "examples/workflows/refunds.yaml"
TEST = """
  - name: order NUMBER
    inputs: {orders: [ANUMBER]}
    mocks:
      lookup: {result: {body: {email: customer@shop.example, lines: [{price: NUMBER, returned: true}]}}}
      approve: {result: {approved: true}}
      pay: {result: {status: 201}}
      tell: {result: {}}
    expect:
      status: completed
      output: [{refunded: NUMBER, told: true}]
"""


def publish(server: Served, name: str, value: str) -> None:
    """The same work as the Python agent `many`."""
    spec = {
        "name": name,
        "inputs": {"numbers": {"type": "array"}},
        "cases": {"each": "${{ inputs.numbers }}"},
        "steps": [{"id": f"s{step}", "uses": "data.set", "with": {"n": value}} for step in range(STEPS)],
        "output": "${{ " + " + ".join(f"steps.s{step}.n" for step in range(STEPS)) + " }}",
        "tests": [{"name": "adds", "inputs": {"numbers": [1]}, "expect": {"output": [STEPS]}}],
    }
    server.call("POST", f"/workflows/named/{name}/versions", {"spec": spec, "base": None})


def seconds_of_job(server: Served, agent: str, launch: dict[str, object]) -> float:
    began = time.perf_counter()
    job = server.call("POST", "/jobs", {"agent": agent, "input": launch})
    result = server.call("GET", f"/jobs/{job['id']}?wait=60")["result"]
    if (sum(result) if isinstance(result, list) else result) != STEPS * sum(range(CASES)):
        raise RuntimeError(f"The work gave {json.dumps(result)[:200]}.")
    return time.perf_counter() - began


def seconds_of_tests(file: Path) -> float:
    began = time.perf_counter()
    said = subprocess.check_output([sys.executable, "-m", "casework", "test", file], text=True)
    if not said.endswith(f"{TESTS:,} passed, 0 failed.\n"):
        raise RuntimeError(f"The tests gave {said}")
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    with on_disk() as folder:
        print("| | Steps per second, Python | Workflow | Times as long |\n| --- | --- | --- | --- |")
        with serving(folder) as server:
            for number, (kind, value) in enumerate(KINDS.items()):
                publish(server, f"w{number}", value)
                jobs = {"many": {"cases": CASES, "plain": 0}, f"w{number}": {"numbers": list(range(CASES))}}
                _, *pairs = (
                    [seconds_of_job(server, *job) for job in jobs.items()] for _ in range(rounds + 1)
                )
                speeds = [spread([CASES * STEPS / pair[side] for pair in pairs], 0) for side in (0, 1)]
                print(f"| {kind} | {speeds[0]} | {speeds[1]} | {spread([b / a for a, b in pairs], 2)} |")
        tests = "".join(TEST.replace("NUMBER", str(number)) for number in range(1, TESTS + 1))
        (file := Path(folder, "refunds.yaml")).write_text(
            REFUNDS.read_text().partition("\ntests:")[0] + f"\ntests:{tests}"
        )
        _, *times = (seconds_of_tests(file) for _ in range(rounds + 1))
        print(f"\n`casework test` with {TESTS:,} tests: {spread(times, 2)} s")


if __name__ == "__main__":
    main()
