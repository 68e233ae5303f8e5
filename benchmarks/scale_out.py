"""Measures Casework beside DBOS over a network, on several runners and with many small jobs."""

import argparse
import contextlib
import json
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from figures import durable_postgres, on_disk, spread, timed
from serving import Served, environment_for, serving

from support import programs
from support.farm import Process, restate_nodes
from support.listener import free_port
from support.postgres import Cluster
from support.proxy import Proxy
from support.waiting import eventually

JOBS, CASES, STEPS = 12, 6, 10
_ONE_WAY_SECONDS = 0.002
_HEAVY_CASES = 32
_CLIENTS = 20
_HERE = Path(__file__).parent


@contextlib.contextmanager
def cluster(database_url: str, runners: int) -> Iterator[str]:
    """Run Restate and `casework serve --runners`, and give the web server's address."""
    with on_disk() as folder, contextlib.ExitStack() as stack:
        [node], port = restate_nodes(programs.restate(), Path(folder), 1), free_port()
        settings = {"RESTATE_INGRESS_URL": node.url, "RESTATE_ADMIN_URL": node.admin_url}
        command = [sys.executable, "-m", "casework", "serve", _HERE, "--data", folder, "--port", port]
        url, log_file = f"http://127.0.0.1:{port}", Path(folder, "serve.log")
        web = Process(
            [*command, "--runners", runners], environment_for(database_url) | settings, log_file, url
        )
        stack.callback(node.spawn().kill)
        stack.callback(web.spawn().kill, signal.SIGTERM)
        web.ready()
        eventually(
            lambda: len(node.http.get(f"{node.admin_url}/deployments").json()["deployments"]) > runners
        )
        time.sleep(2)  # The runners notice each other.
        yield url


def run_jobs(url: str, count: int, clients: int, **launch: int) -> None:
    """Run jobs from several clients at once, and check their results."""

    def run_some(first: int) -> None:
        server = Served(0, url)
        for _ in range(first, count, clients):
            if (job := server.run("spread", **launch))["result"] != launch["steps"] * sum(
                range(launch["cases"])
            ):
                raise RuntimeError(f"A job went wrong: {job}")

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(run_some, range(clients)))


def on_dbos(database_url: str, *arguments: object) -> list[float]:
    command = [sys.executable, str(_HERE / "on_dbos_at_once.py"), database_url, *map(str, arguments)]
    figures: list[float] = json.loads(subprocess.check_output(command).splitlines()[-1])
    return figures


def network(postgres: Cluster, rounds: int) -> None:
    seconds: dict[str, list[float]] = {}
    for style in ("plain", "async"):
        with Proxy(postgres.new_database(), _ONE_WAY_SECONDS) as proxy:
            seconds[f"DBOS, {style} steps"] = on_dbos(
                proxy.url, style, JOBS * CASES, STEPS, rounds, "seconds"
            )
    for runners in (1, 3):
        with Proxy(postgres.new_database(), _ONE_WAY_SECONDS) as proxy, cluster(proxy.url, runners) as url:
            times = [
                timed(lambda: run_jobs(url, JOBS, JOBS, cases=CASES, steps=STEPS)) for _ in range(rounds + 1)
            ]
            seconds[f"Casework, --runners {runners}"] = times[1:]
    print("| 4 ms to PostgreSQL | Steps per second |\n| --- | --- |")
    for name, times in seconds.items():
        print(f"| {name} | {spread([JOBS * CASES * STEPS / it for it in times], 0)} |")
    plain, concurrent, one, three = map(median, seconds.values())
    print(f"\nOne runner has {min(plain, concurrent) / one:.1f} times DBOS's speed.")
    print(f"Three runners take {three / one:.2f} times as long as one.\n", flush=True)


def computing(postgres: Cluster, rounds: int) -> None:
    print(
        f"| {_HEAVY_CASES} steps that compute, seconds | One runner | Two | Times as fast |\n{'| --- ' * 4}|"
    )
    seconds: dict[int, list[list[float]]] = {1: [], 8: []}
    for runners in (1, 2):
        with cluster(postgres.new_database(), runners) as url:
            run_jobs(url, JOBS, JOBS, cases=1, steps=1)
            for jobs, found in seconds.items():
                work = partial(run_jobs, url, jobs, jobs, cases=_HEAVY_CASES // jobs, steps=1, heavy=1)
                found.append([timed(work) for _ in range(rounds)])
    for jobs, (one, two) in seconds.items():
        print(f"| In {jobs} job(s) | {spread(one, 1)} | {spread(two, 1)} | {median(one) / median(two):.2f} |")
    print(flush=True)


def small_jobs(postgres: Cluster, count: int) -> None:
    print(f"| {count:,} jobs of one case | CPU milliseconds for each |\n| --- | --- |")
    for store, database_url in (("SQLite", ""), ("PostgreSQL", postgres.new_database())):
        with on_disk() as folder, serving(folder, database_url=database_url) as server:
            before = server.cpu_seconds()
            run_jobs(server.url, count, _CLIENTS, cases=1, steps=1)
            print(
                f"| Casework, {store} | {(server.cpu_seconds() - before) * 1_000 / count:.1f} |", flush=True
            )
    [seconds] = on_dbos(postgres.new_database(), "plain", count, 1, 1, "cpu")
    print(f"| DBOS, PostgreSQL | {seconds * 1_000 / count:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=20_000, help="This many small jobs are run.")
    parts = ["network", "computing", "small_jobs"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    with durable_postgres() as postgres:
        if "network" in options.only:
            network(postgres, options.rounds)
        if "computing" in options.only:
            computing(postgres, options.rounds)
        if "small_jobs" in options.only:
            small_jobs(postgres, options.jobs)


if __name__ == "__main__":
    main()
