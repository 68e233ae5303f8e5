"""A whole `casework dev`, driven over HTTP from this process. Usage: on_casework.py async|plain FOLDER"""

import contextlib
import http.client
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil
from workload import measure

from casework.server.folder import DataFolder

STYLE, DATA = sys.argv[1], DataFolder(Path(sys.argv[2]))
_IDLE_SECONDS = 3


@contextlib.contextmanager
def server() -> Iterator[tuple[psutil.Process, http.client.HTTPConnection]]:
    command = [
        sys.executable,
        "-m",
        "casework",
        "dev",
        Path(__file__).parent,
        "--data",
        DATA.path,
        "--port=0",
    ]
    environment = os.environ | {"CASEWORK_TOKEN": "benchmark"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            while (address := DATA.address()) is None:
                if process.poll() is not None:
                    sys.exit("The server did not start.")
                time.sleep(0.01)
            yield psutil.Process(process.pid), http.client.HTTPConnection(address.url.removeprefix("http://"))
        finally:
            process.terminate()


def call(method: str, path: str, body: object = None) -> Any:
    content = None if body is None else json.dumps(body).encode()
    connection.request(method, path, content, {"authorization": "Bearer benchmark"})
    return json.load(connection.getresponse())


def run(agent: str, **launch: int) -> int:
    started = call("POST", "/api/jobs", {"agent": agent, "input": launch | {"plain": int(STYLE == "plain")}})
    result: int = call("GET", f"/api/jobs/{started['id']}?wait=60")["result"]
    return result


with server() as (_, connection):  # a first start makes the data folder
    run("one", number=0)
began = time.perf_counter()
with server() as (process, connection):
    run("one", number=0)
    ready = time.perf_counter() - began
    time.sleep(_IDLE_SECONDS)
    memory = sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])
    measure(
        lambda cases: run("many", cases=cases),
        lambda number: run("one", number=number),
        ready_seconds=ready,
        idle_megabytes=memory / 1e6,
    )
