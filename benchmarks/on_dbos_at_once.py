"""Times many DBOS workflows at once, within their own process.

Usage: on_dbos_at_once.py DATABASE_URL async|plain WORKFLOWS STEPS ROUNDS seconds|cpu
"""

import asyncio
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from dbos import DBOS

URL, STYLE, WORKFLOWS, STEPS, ROUNDS, CLOCK = sys.argv[1:]
THREADS = 40
DBOS(
    config={
        "name": "benchmark",
        "system_database_url": URL.replace("@/", "@localhost/"),
        "sys_db_pool_size": THREADS,
        "log_level": "ERROR",
    }
)


@DBOS.step()
def nothing(number: int) -> int:
    return number


@DBOS.step()
async def nothing_async(number: int) -> int:
    return number


@DBOS.workflow()
def case(number: int) -> int:
    return sum(nothing(number) for _ in range(int(STEPS)))


@DBOS.workflow()
async def case_async(number: int) -> int:
    return sum([await nothing_async(number) for _ in range(int(STEPS))])


async def measure(count: int) -> float:
    clock = time.process_time if CLOCK == "cpu" else time.perf_counter
    began = clock()
    if STYLE == "async":
        total = sum(await asyncio.gather(*map(case_async, range(count))))
    else:
        with ThreadPoolExecutor(THREADS) as pool:
            total = await asyncio.to_thread(sum, pool.map(case, range(count)))
    if total != int(STEPS) * sum(range(count)):
        raise RuntimeError(f"The work gave {total}.")
    return clock() - began


async def main() -> list[float]:
    await measure(2 * THREADS)
    return [await measure(int(WORKFLOWS)) for _ in range(int(ROUNDS))]


DBOS.launch()
print(json.dumps(asyncio.run(main())), flush=True)
DBOS.destroy()
