"""The work that every contender does, and how it is timed."""

import json
import statistics
import time
from collections.abc import Callable

CASES, STEPS, JOBS = 1_000, 5, 200
CONCURRENCY = 100
_WARM_UP = 20


def measure(run_cases: Callable[[int], int], run_job: Callable[[int], int], **more: float) -> None:
    """Print one run's figures as JSON. Each step gives its case's number, and the sums are checked."""
    run_cases(_WARM_UP)
    seconds = _timed(run_cases, CASES, STEPS * sum(range(CASES)))
    latencies = [_timed(run_job, number, number) for number in range(_WARM_UP + JOBS)][_WARM_UP:]
    figures = {"steps_per_second": CASES * STEPS / seconds, "job_ms": statistics.median(latencies) * 1000}
    print(json.dumps(figures | more))


def _timed(work: Callable[[int], int], argument: int, expected: int) -> float:
    began = time.perf_counter()
    result = work(argument)
    seconds = time.perf_counter() - began
    if result != expected:
        raise RuntimeError(f"The work gave {result}, not {expected}.")
    return seconds
