"""Times many DBOS workflows at once, within their own process.

Usage: on_dbos_at_once.py DATABASE_URL async|plain WORKFLOWS STEPS ROUNDS seconds|cpu
"""

import asyncio
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from dbos import DBOS
from dbos_workflows import case, case_async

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


async def measure(count: int) -> float:
    clock = time.process_time if CLOCK == "cpu" else time.perf_counter
    began = clock()
    if STYLE == "async":
        total = sum(await asyncio.gather(*(case_async(it, int(STEPS)) for it in range(count))))
    else:
        with ThreadPoolExecutor(THREADS) as pool:
            total = await asyncio.to_thread(sum, pool.map(case, range(count), [int(STEPS)] * count))
    if total != int(STEPS) * sum(range(count)):
        raise RuntimeError(f"The work gave {total}.")
    return clock() - began


async def main() -> list[float]:
    await measure(2 * THREADS)
    return [await measure(int(WORKFLOWS)) for _ in range(int(ROUNDS))]


DBOS.launch()
print(json.dumps(asyncio.run(main())), flush=True)
DBOS.destroy()
