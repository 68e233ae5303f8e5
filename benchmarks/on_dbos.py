"""DBOS on its SQLite store, called in this process. Usage: on_dbos.py async|plain FOLDER"""

import asyncio
import sys

from dbos import DBOS
from workload import CONCURRENCY, STEPS, measure

STYLE, FOLDER = sys.argv[1:]
DBOS(config={"name": "benchmark", "system_database_url": f"sqlite:///{FOLDER}/dbos.db", "log_level": "ERROR"})


@DBOS.step()
def nothing(number: int) -> int:
    return number


@DBOS.step()
async def nothing_async(number: int) -> int:
    return number


@DBOS.workflow()
def case(number: int, steps: int = STEPS) -> int:
    return sum(nothing(number) for _ in range(steps))


@DBOS.workflow()
async def case_async(number: int, steps: int = STEPS) -> int:
    return sum([await nothing_async(number) for _ in range(steps)])


async def cases_async(cases: int) -> int:
    slots = asyncio.Semaphore(CONCURRENCY)

    async def limited(number: int) -> int:
        async with slots:
            return await case_async(number)

    return sum(await asyncio.gather(*map(limited, range(cases))))


DBOS.launch()
if STYLE == "async":
    with asyncio.Runner() as loop:
        measure(lambda cases: loop.run(cases_async(cases)), lambda number: loop.run(case_async(number, 1)))
else:
    # One after another, which is faster here than from a pool of 4 or 100 threads.
    measure(lambda cases: sum(map(case, range(cases))), lambda number: case(number, 1))
DBOS.destroy()
