"""What the benchmarks share: stores on disk, timing, and medians with their ranges."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from support import programs
from support.postgres import Cluster


def on_disk() -> tempfile.TemporaryDirectory[str]:
    """Not the system's temporary folder, which may be in memory and make every fsync free."""
    return tempfile.TemporaryDirectory(dir=Path(__file__).parent, prefix=".run-")


def durable_postgres() -> Cluster:
    return Cluster(programs.postgres() or sys.exit(programs.ADVICE["PostgreSQL"]), durable=True)


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def spread(values: list[float], places: int) -> str:
    low, middle, high = (f"{pick(values):,.{places}f}" for pick in (min, statistics.median, max))
    return f"{middle} ({low} to {high})"
