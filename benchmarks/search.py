"""What the search index adds to the core benchmark. Prints Markdown."""

import argparse
import shutil
import statistics
from functools import partial
from pathlib import Path

from figures import on_disk, spread, timed
from serving import serving

CASES, JOBS = 1_000, 6
_TURN_OFF = """
from casework.features.search.hooks import SearchHooks

SearchHooks.before_commit = lambda self, uow: None
"""


def seconds(with_search: bool) -> float:
    """Return the mean time of jobs that follow each other, so that indexing goes on while they run."""
    with on_disk() as folder:
        agents = shutil.copytree(Path(__file__).with_name("agents"), Path(folder, "project/agents"))
        if not with_search:
            (agents / "without_search.py").write_text(_TURN_OFF)
        with serving(f"{folder}/data", agents.parent) as server:
            _, *times = (timed(partial(server.run, "many", cases=CASES, plain=0)) for _ in range(JOBS + 1))
            if bool(server.call("GET", "/cases?limit=1")["items"]) != with_search:
                raise RuntimeError("The index is not as this round wants it.")
    return statistics.mean(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=6)
    pairs = []
    for number in range(parser.parse_args().rounds):
        times = {it: seconds(it) for it in ((False, True) if number % 2 else (True, False))}
        pairs.append((times[False], times[True]))
    without, with_search = (spread([it[side] for it in pairs], 2) for side in (0, 1))
    longer = spread([100 * (indexed / free - 1) for free, indexed in pairs], 0)
    print("| Seconds without | With | Longer by, % |\n| --- | --- | --- |")
    print(f"| {without} | {with_search} | {longer} |")


if __name__ == "__main__":
    main()
