"""Runs every contender in turn, several times, and prints medians with their ranges as Markdown."""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).parent
NAMES = {"casework": "Casework", "dbos": "DBOS", "langgraph": "LangGraph"}
STYLES = ("async", "plain")

Figures = defaultdict[str, list[float]]


def run_once(contender: str, style: str) -> dict[str, float]:
    # Not the system's temporary folder, which may be in memory and make every fsync free.
    with tempfile.TemporaryDirectory(dir=HERE, prefix=".run-") as folder:
        command = [sys.executable, str(HERE / f"on_{contender}.py"), style, folder]
        figures: dict[str, float] = json.loads(subprocess.check_output(command).splitlines()[-1])
    return figures


def spread(values: list[float], places: int) -> str:
    low, middle, high = (f"{pick(values):,.{places}f}" for pick in (min, statistics.median, max))
    return f"{middle} ({low} to {high})"


def report(results: dict[tuple[str, str], Figures]) -> None:
    print(f"{os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}\n")
    print("| | Step functions | Steps per second | One-step job, ms |\n| --- | --- | --- | --- |")
    for (contender, style), figures in results.items():
        speed, latency = spread(figures["steps_per_second"], 0), spread(figures["job_ms"], 1)
        print(f"| {NAMES[contender]} {version(contender)} | {style} | {speed} | {latency} |")

    speeds = {key: statistics.median(figures["steps_per_second"]) for key, figures in results.items()}
    fastest_peer = max(speed for (contender, _), speed in speeds.items() if contender != "casework")
    print()
    for style in STYLES:
        print(f"With {style} steps: {speeds['casework', style] / fastest_peer:.1f} times the fastest peer.")
    ours = results["casework", "async"]
    print(f"Warm start to a first finished job: {spread(ours['ready_seconds'], 1)} s.")
    print(f"Idle, with Restate: {spread(ours['idle_megabytes'], 0)} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    results: dict[tuple[str, str], Figures] = {(c, s): defaultdict(list) for c in NAMES for s in STYLES}
    for number in range(parser.parse_args().rounds):
        for (contender, style), figures in results.items():
            print(f"Round {number + 1}: {contender}, {style}", file=sys.stderr)
            for name, value in run_once(contender, style).items():
                figures[name].append(value)
    report(results)


if __name__ == "__main__":
    main()
