"""Times Casework at size: large jobs, many that wait, long cases, and the console on a million steps."""

import argparse
import statistics
import threading
import time
from contextlib import ExitStack
from functools import partial
from typing import Any

from figures import durable_postgres, on_disk, spread, timed
from serving import Served, serving

SIZE = 100_000
_IDLE_SECONDS = 30


def row(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)


def time_large_jobs(server: Served) -> str:
    peak, done = 0.0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.25):
            peak = max(peak, server.megabytes())

    def per_case(cases: int) -> float:
        return timed(partial(server.run, "large", cases=cases)) / cases * 1000

    threading.Thread(target=watch).start()
    smaller, larger = [per_case(SIZE // 10) for _ in range(3)], per_case(SIZE)
    done.set()
    row("A case of 8 steps in a job of 10,000, ms", spread(smaller, 2))
    row(
        "The same in a job of 100,000, ms",
        f"{larger:.2f}, or {larger / statistics.median(smaller):.2f} times that",
    )
    row("The most memory meanwhile, with Restate, MB", f"{peak:,.0f}")
    return str(server.call("GET", "/jobs?limit=1")["items"][0]["id"])


def time_beside_a_large_job(server: Served) -> None:
    job_id = server.call("POST", "/jobs", {"agent": "large", "input": {"cases": SIZE // 10}})["id"]
    time.sleep(2)
    times = [timed(partial(server.run, "one", number=0, plain=0)) * 1000 for _ in range(15)]
    if server.call("POST", f"/jobs/{job_id}/stop")["status"] != "cancelled":
        raise RuntimeError("The large job ended first.")
    row("A one-step job while a large one keeps the runner busy, ms", spread(times, 0))


def time_waiting(server: Served) -> str:
    def cpu() -> list[float]:
        return [sum(it.cpu_times()[:2]) for it in server.processes()[:2]]

    def resume(question: dict[str, Any]) -> float:
        sent = time.time()
        server.call("POST", f"/steps/{question['step_id']}/answer", {"approved": True})
        time.sleep(0.3)
        return float(server.call("GET", f"/cases/{question['case_id']}")["result"] - sent) * 1000

    job_id = server.run("asking", cases=SIZE)["id"]
    began = time.perf_counter()
    while server.call("GET", "/cases?limit=1")["indexing"]:
        time.sleep(_IDLE_SECONDS / 3)
    row("The wait until the search has indexed all of these cases, s", f"{time.perf_counter() - began:.0f}")
    before = cpu()
    time.sleep(_IDLE_SECONDS)
    ours, restates = ((now - then) / _IDLE_SECONDS for now, then in zip(cpu(), before, strict=True))
    row("Share of a core while 100,000 cases wait", f"{ours:.1%}, and Restate {restates:.1%}")
    questions = server.call("GET", f"/inbox?job_id={job_id}&limit=30")["items"]
    row("From an answer to its case's next step, ms", spread(list(map(resume, questions)), 0))
    return str(job_id)


def time_long_case(server: Served) -> None:
    runs = [server.run("long", steps=1_000)["result"] for _ in range(5)]
    for what, first in (("first", 0), ("last", 899)):
        row(
            f"A step among the {what} 100 of 1,000 in a case, ms",
            spread([(it[first + 100] - it[first]) * 10 for it in runs], 2),
        )


def time_pages(server: Served, large: str, waiting: str) -> None:
    mission = f"/missions/{server.call('GET', f'/jobs/{large}')['mission_id']}"
    paths = ["/", mission, f"{mission}/analytics", "/costs", "/audit", f"/cases/{large}-0099999", "/metrics"]
    views = (
        "",
        "?status=failed",
        "?status=active",
        "?sort=-cost",
        "?sort=title",
        "?search=99998",
        "/analytics",
    )
    paths += [f"/jobs/{large}{it}" for it in views] + [f"/jobs/{waiting}", f"/jobs/{waiting}/analytics"]
    paths += [f"/inbox{it}" for it in ("", f"?job_id={large}", f"?job_id={waiting}", "?due=late")]
    paths += [
        "/api/jobs",
        f"/api/jobs/{large}/state",
        "/api/inbox",
        f"/api/inbox?job_id={large}",
        "/api/costs",
    ]
    for path in paths:
        name = path.replace(large, "LARGE").replace(waiting, "WAITING").replace(mission, "/missions/ID")
        time_page(server, path, name)
    whole = partial(server.fetch, "GET", f"/jobs/{large}/analytics?whole=true")
    row("The analytics of every case of LARGE, s", spread([timed(whole) for _ in range(3)], 1))
    row(
        "Exporting 100,000 cases as CSV, s",
        f"{timed(partial(server.fetch, 'GET', f'/api/jobs/{large}/export')):.1f}",
    )


def time_searches(server: Served, large: str) -> None:
    # Another case may match too, since the steps return times, whose fraction can be these digits.
    found = [it["id"] for it in server.call("GET", "/cases?search=order+99998")["items"]]
    if f"{large}-0099999" not in found or len(found) > 5:
        raise RuntimeError(f"The search did not find its case, but {found}.")
    for query in ("order 99998", "order", "ord&status=failed", "order parcel", "parcel&until=2020-01-01", ""):
        for path in ("/api/cases", "/search"):
            time_page(server, f"{path}?search={query.replace(' ', '+')}")
    for words in ("99998", "parcel", "nowhere"):
        time_page(server, f"/inbox?search={words}")


def time_page(server: Served, path: str, name: str = "") -> None:
    server.fetch("GET", path)  # This compiles its templates.
    row(
        f"`{name or path}`, ms",
        spread([timed(partial(server.fetch, "GET", path)) * 1000 for _ in range(9)], 0),
    )


def time_erasure(server: Served) -> None:
    for what, dry_run in (("Finding", True), ("Erasing", False)):
        seconds = timed(
            partial(server.call, "POST", "/erasures", {"text": "Order 99998", "dry_run": dry_run})
        )
        row(f"{what} one person's data, s", f"{seconds:.1f}")


def time_import(server: Served) -> None:
    lines = (
        f"{n:07};Customer {n};c{n}@shop.example;{n % 900},{n % 100:02};{n % 28 + 1}.02.2027;yes"
        for n in range(SIZE)
    )
    table = {"text": "\n".join(["Number;Customer;Email;Total;Placed;Paid", *lines])}

    def take_in() -> None:
        mission_id = server.call("POST", "/missions", {"name": "Import"})["id"]
        if server.call("POST", f"/missions/{mission_id}/resources/orders/import", table)["added"] != SIZE:
            raise RuntimeError("Not every row was imported.")

    row("Importing 100,000 rows of 6 columns, s", spread([timed(take_in) for _ in range(3)], 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="keep the ledger in PostgreSQL, not SQLite")
    options = parser.parse_args()
    with ExitStack() as stack:
        url = stack.enter_context(durable_postgres()).new_database() if options.postgres else ""
        server = stack.enter_context(serving(stack.enter_context(on_disk()), database_url=url))
        print("| | Measured |\n| --- | --- |")
        large, waiting = time_large_jobs(server), time_waiting(server)
        time_searches(server, large)
        time_pages(server, large, waiting)
        time_long_case(server)
        time_beside_a_large_job(server)
        time_import(server)
        time_erasure(server)


if __name__ == "__main__":
    main()
