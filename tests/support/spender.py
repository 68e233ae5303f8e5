"""A runner process that shares one job with others, and prints how many steps it ran.

Usage: spender.py DATABASE_URL JOB_ID FOLDER SLICE
"""

import asyncio
import os
import sys
from pathlib import Path

from casework import Agent, current_step
from casework.app.extensions import EXTENSIONS
from casework.core.ledger.ledger import open_ledger
from casework.core.ledger.queries import jobs
from casework.core.model.vault import Vault
from casework.core.runtime import runner
from casework.core.runtime.project.definition import definition_of
from casework.core.runtime.project.registry import AgentRegistry

URL, JOB_ID, FOLDER, SLICE = sys.argv[1:]
READY = Path(FOLDER, f"ready-{os.getpid()}")
runner.PASSES_PER_LOOP = 50  # so that it takes four processes to have 200 cases at once
agent, ran = Agent("subject"), []


async def buy():
    ran.append(1)
    await asyncio.sleep(0.2)
    current_step().add_cost("0.1")


@agent.case
async def work(case, item):
    READY.with_name(f"working-{os.getpid()}").touch()
    while len(list(READY.parent.glob("working-*"))) < 4:  # noqa: ASYNC110
        await asyncio.sleep(0.005)
    await asyncio.sleep(item % 50 / 100)
    await case.step("Buy", buy, estimate="0.1")


@agent.job
async def run(job):
    await job.map(work, range(200), concurrency=200)


async def main():
    async with open_ledger(URL, Path(FOLDER), EXTENSIONS) as ledger:
        worker = runner.Runner(
            ledger, AgentRegistry({"subject": definition_of(agent)}), Vault(""), linger=0, id=SLICE
        )
        while (await ledger.read(jobs.one, JOB_ID)).status in ("pending", "active"):
            await worker.work(f"{JOB_ID}:{SLICE}")
            await asyncio.sleep(0.02)


READY.touch()
asyncio.run(main())
print(len(ran))
