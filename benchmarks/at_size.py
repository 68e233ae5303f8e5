"""Times the console on a job of 100,000 cases, and an import of as many rows. Prints Markdown."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from compare import spread
from serving import Served, serving

SIZE = 100_000


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def report(what: str, work: Callable[[], object], times: int) -> None:
    print(f"| {what} | {spread([timed(work) * 1000 for _ in range(times)], 0)} |", flush=True)


def time_pages(server: Served) -> None:
    job = server.call("POST", "/jobs", {"agent": "large", "input": {"cases": SIZE}})
    while job["status"] != "awaiting":
        job = server.call("GET", f"/jobs/{job['id']}?wait=60")
    here = f"/jobs/{job['id']}"
    pages = {
        "The job's page": here,
        "Its failed cases": f"{here}?status=failed",
        "Its dearest cases": f"{here}?sort=-cost",
        "A search for one case": f"{here}?search=99998",
        "The inbox, with 1,000 questions": "/inbox",
        "Its analytics": f"{here}/analytics",
    }
    for what, path in pages.items():
        server.fetch("GET", path)  # compiles its templates
        report(what, partial(server.fetch, "GET", path), 9)
    report("Its export as CSV", partial(server.fetch, "GET", f"/api{here}/export"), 1)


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

    report("Importing 100,000 rows of 6 columns", take_in, 3)


if __name__ == "__main__":
    print("| | Milliseconds |\n| --- | --- |")
    with (
        tempfile.TemporaryDirectory(dir=Path(__file__).parent, prefix=".run-") as folder,
        serving(folder) as served,
    ):
        time_import(served)
        time_pages(served)
