"""How long a replay of 1,000 unchanged cases takes, beside the job that recorded them. Prints Markdown."""

import argparse
import time

from figures import on_disk, spread
from serving import Served, serving
from workload import CASES


def seconds(server: Served) -> tuple[float, float]:
    began = time.perf_counter()
    job = server.run("many", cases=CASES, plain=0, paid=0)
    between = time.perf_counter()
    replay = server.call("POST", "/replays", {"job_id": job["id"]})
    replay = server.call("GET", f"/replays/{replay['id']}?wait=60")
    if (replay["counts"]["same"], replay["model_calls"]) != (CASES, 0):
        raise RuntimeError(f"The replay gave {replay}.")
    return between - began, time.perf_counter() - between


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--database-url", default="", help="An empty PostgreSQL database, in place of SQLite."
    )
    given = parser.parse_args()
    with on_disk() as folder, serving(folder, database_url=given.database_url) as server:
        _, *pairs = (seconds(server) for _ in range(given.rounds + 1))
    print("| The job, s | Its replay, s |\n| --- | --- |")
    print(f"| {spread([it[0] for it in pairs], 2)} | {spread([it[1] for it in pairs], 2)} |")


if __name__ == "__main__":
    main()
