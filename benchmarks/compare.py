"""Runs every contender in turn, several times, and prints medians with their ranges as Markdown."""

import argparse
import json
import os
import platform
import shutil
import sqlite3
import subprocess
import sys
import time
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import psycopg
from figures import durable_postgres, on_disk, spread

from support.postgres import Cluster

_PACKAGES = {"Temporal": "temporalio", "Restate": "restate-sdk"}
_COMMITS = 500


class Contender(NamedTuple):
    name: str
    store: str
    style: str = "async"


CONTENDERS = [
    *(
        Contender(name, store, style)
        for name in ("Casework", "DBOS")
        for store in ("SQLite", "PostgreSQL")
        for style in ("async", "plain")
    ),
    Contender("LangGraph", "SQLite"),
    Contender("LangGraph", "SQLite", "plain"),
    Contender("Temporal", "SQLite"),
    Contender("Restate", "its own log"),
]
Results = dict[Contender, defaultdict[str, list[float]]]


def run_once(it: Contender, postgres: Cluster) -> dict[str, float]:
    with on_disk() as folder:
        command = [
            sys.executable,
            str(Path(__file__).with_name(f"on_{it.name.lower()}.py")),
            it.style,
            folder,
        ]
        command += [postgres.new_database()] if it.store == "PostgreSQL" else []
        [line] = (it for it in subprocess.check_output(command).splitlines() if it.startswith(b'{"steps'))
    figures: dict[str, float] = json.loads(line)
    return figures


def commits_per_second(connection: Any) -> float:
    """Of one row each, one after another."""
    connection.execute("CREATE TABLE one (number INTEGER)")
    began = time.perf_counter()
    for _ in range(_COMMITS):
        connection.execute("INSERT INTO one VALUES (1)")
    return _COMMITS / (time.perf_counter() - began)


def commit_limits(postgres: Cluster) -> dict[str, float]:
    with on_disk() as folder, psycopg.connect(postgres.new_database(), autocommit=True) as server:
        file = sqlite3.connect(f"{folder}/one.db", isolation_level=None)
        file.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")
        return {"SQLite": commits_per_second(file), "PostgreSQL": commits_per_second(server)}


def report(results: Results) -> None:
    print(f"{os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}\n")
    print("| | Store | Step functions | Steps per second | One-step job, ms |\n" + "| --- " * 5 + "|")
    for it, figures in results.items():
        speed, latency = spread(figures["steps_per_second"], 0), spread(figures["job_ms"], 1)
        name = f"{it.name} {version(_PACKAGES.get(it.name, it.name))}"
        print(f"| {name} | {it.store} | {it.style} | {speed} | {latency} |")
    print()
    speeds = {it: median(figures["steps_per_second"]) for it, figures in results.items()}
    peer = max((speed for it, speed in speeds.items() if it.name not in ("Casework", "Restate")), default=0)
    for it in (it for it in results if it.name == "Casework" and peer and CONTENDERS[-1] in speeds):
        ratios = speeds[it] / peer, speeds[it] / speeds[CONTENDERS[-1]]
        print("{}, {}: {:.1f} times the fastest peer, and {:.1f} times Restate.".format(*it[1:], *ratios))
    if ours := results.get(CONTENDERS[0]):
        print(f"Warm start to a first finished job: {spread(ours['ready_seconds'], 1)} s.")
        print(f"Idle, with Restate: {spread(ours['idle_megabytes'], 0)} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", metavar="NAME", choices=sorted({it.name for it in CONTENDERS}))
    options = parser.parse_args()
    results: Results = {it: defaultdict(list) for it in CONTENDERS if it.name in (options.only or [it.name])}
    if any(it.name == "Temporal" for it in results) and not shutil.which("temporal"):
        sys.exit("Put Temporal's command line program on PATH, or name the others with --only.")
    limits = []
    with durable_postgres() as postgres:
        for number in range(options.rounds):
            limits.append(commit_limits(postgres))
            for it, figures in results.items():
                found = run_once(it, postgres)
                print(f"Round {number + 1}: {', '.join(it)}: {found}", file=sys.stderr)
                for name, value in found.items():
                    figures[name].append(value)
    report(results)
    for store in limits[0]:
        print(f"{store} commits {spread([it[store] for it in limits], 0)} times a second.")


if __name__ == "__main__":
    main()
