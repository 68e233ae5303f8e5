"""A whole `casework dev`, driven over HTTP from this process. Usage: on_casework.py async|plain FOLDER"""

import sys
import time

import psutil
from serving import serving
from workload import measure

STYLE, FOLDER = sys.argv[1:]
_IDLE_SECONDS = 3


def run(agent: str, **launch: int) -> int:
    started = server.call(
        "POST", "/jobs", {"agent": agent, "input": launch | {"plain": int(STYLE == "plain")}}
    )
    result: int = server.call("GET", f"/jobs/{started['id']}?wait=60")["result"]
    return result


with serving(FOLDER) as server:  # a first start makes the data folder
    run("one", number=0)
began = time.perf_counter()
with serving(FOLDER) as server:
    run("one", number=0)
    ready = time.perf_counter() - began
    time.sleep(_IDLE_SECONDS)
    process = psutil.Process(server.pid)
    memory = sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])
    measure(
        lambda cases: run("many", cases=cases),
        lambda number: run("one", number=number),
        ready_seconds=ready,
        idle_megabytes=memory / 1e6,
    )
