"""Agents whose work is long: slow steps, a polling loop, and a job that goes through pages."""

import asyncio
import time

from casework import Agent, Case, Job

slow = Agent("slow")


@slow.job
async def call_slow_api(job: Job, launch: dict[str, int]) -> None:
    await job.step("Call", asyncio.sleep, 3_000, timeout=3_600)


async def cpu_seconds() -> float:
    return time.process_time()


polling = Agent("polling")


@polling.case
async def poll(case: Case, turns: int) -> list[float]:
    times = []
    for _ in range(turns):
        times.append(await case.step("Look", cpu_seconds))
        await case.sleep("Pause", 0.01)
    return times


@polling.job
async def poll_once(job: Job, launch: dict[str, int]) -> list[float]:
    """Returns the server's CPU seconds at each turn."""
    return (await job.map(poll, [launch["turns"]]))[0].value


paging = Agent("paging")


@paging.case
async def handle(case: Case, number: int) -> float:
    return await case.step("Handle", cpu_seconds)


@paging.job
async def go_through_pages(job: Job, launch: dict[str, int]) -> list[float]:
    """Returns the server's CPU seconds at each page of five items."""
    return [(await job.map(handle, range(5)))[0].value for _ in range(launch["turns"])]
