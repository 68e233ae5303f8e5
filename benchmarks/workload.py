"""The work that every contender does, and how it is timed."""

import asyncio
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from typing import Any

from serving import Served

CASES, STEPS, JOBS = 1_000, 5, 200
CONCURRENCY = 100
_WARM_UP = 20


def measure(server: Served, style: str, **more: float) -> None:
    """Print one run's figures as JSON. Each step gives its case's number, and the sums are checked."""

    def timed(agent: str, expected: int, **launch: int) -> float:
        began = time.perf_counter()
        result = server.run(agent, plain=int(style == "plain"), **launch)["result"]
        seconds = time.perf_counter() - began
        if result != expected:
            raise RuntimeError(f"The work gave {result}, not {expected}.")
        return seconds

    timed("many", STEPS * sum(range(_WARM_UP)), cases=_WARM_UP)
    seconds = timed("many", STEPS * sum(range(CASES)), cases=CASES)
    latencies = [timed("one", number, number=number) for number in range(_WARM_UP + JOBS)][_WARM_UP:]
    figures = {"steps_per_second": CASES * STEPS / seconds, "job_ms": statistics.median(latencies) * 1000}
    print(json.dumps(figures | more), flush=True)


async def limited(case: Callable[[int], Awaitable[int]], cases: int) -> int:
    slots = asyncio.Semaphore(CONCURRENCY)

    async def in_turn(number: int) -> int:
        async with slots:
            return await case(number)

    return sum(await asyncio.gather(*map(in_turn, range(cases))))


async def measure_behind_http(
    many: Callable[[int], Awaitable[int]], accept: Callable[[int], Awaitable[Awaitable[int]]]
) -> None:
    """Give a peer Casework's two routes on the same web server, and time it from another process.

    `accept` starts a one-step job, and gives its result to await.
    """
    import socket

    from fastapi import FastAPI

    from casework.core.engine.http_server import serving

    app, jobs = FastAPI(), list[asyncio.Future[int]]()

    @app.post("/api/jobs", status_code=202)
    async def start(launch: dict[str, Any]) -> dict[str, int]:
        given = launch["input"]
        work = many(given["cases"]) if launch["agent"] == "many" else await accept(given["number"])
        jobs.append(asyncio.ensure_future(work))
        return {"id": len(jobs) - 1}

    @app.get("/api/jobs/{number}")
    async def result(number: int) -> dict[str, Any]:
        return {"status": "completed", "result": await jobs[number]}

    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with serving(app, listener, http="httptools"):
            command = [sys.executable, __file__, f"127.0.0.1:{listener.getsockname()[1]}"]
            await asyncio.to_thread(subprocess.check_call, command)


if __name__ == "__main__":
    measure(Served(0, sys.argv[1]), "")
