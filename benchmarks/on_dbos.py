"""DBOS. Usage: on_dbos.py async|plain FOLDER [DATABASE_URL]"""

import asyncio
import sys
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor

import uvloop
from dbos import DBOS
from dbos_workflows import case, case_async
from workload import limited, measure_behind_http

STYLE, FOLDER, *DATABASE = sys.argv[1:]
THREADS = 4  # faster here than 1 or 100
URL = "".join(DATABASE).replace("@/", "@localhost/") or f"sqlite:///{FOLDER}/dbos.db"
DBOS(config={"name": "benchmark", "system_database_url": URL, "log_level": "ERROR"})


async def many(cases: int) -> int:
    if STYLE == "async":
        return await limited(case_async, cases)
    with ThreadPoolExecutor(THREADS) as pool:
        return await asyncio.to_thread(sum, pool.map(case, range(cases)))


async def accept(number: int) -> Awaitable[int]:
    if STYLE == "async":
        return (await DBOS.start_workflow_async(case_async, number, 1)).get_result()
    return asyncio.to_thread((await asyncio.to_thread(DBOS.start_workflow, case, number, 1)).get_result)


DBOS.launch()
uvloop.run(measure_behind_http(many, accept))
DBOS.destroy()
