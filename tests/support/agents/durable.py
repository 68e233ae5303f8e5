"""Agents for the tests that kill things. Each step notes in a file that it ran."""

import asyncio
import os
import signal
from pathlib import Path

from pydantic import BaseModel

from casework import Agent, current_step


class Review(BaseModel):
    approved: bool


def note(what):
    with Path(os.environ["EFFECTS"]).open("a") as file:
        file.write(f"{what}\n")


async def act(seconds: float) -> int:
    """Gives its attempt, so a recorded result shows which run it came from."""
    step = current_step()
    note(f"{step.idempotency_key} {step.attempt}")
    step.add_cost("0.01")
    step.add_output("receipt", f"attempt {step.attempt}")
    await asyncio.sleep(seconds)
    return step.attempt


steady = Agent("steady", output_types=["receipt"])


@steady.case
async def work(case, plan: dict):
    attempts = [await case.step(title, act, plan["seconds"]) for title in ("First", "Second")]
    if plan.get("ask"):
        await case.ask("Go on?", Review)
    await case.sleep("Rest", plan.get("rest", 0))
    return [*attempts, await case.step("Third", act, plan["seconds"])]


@steady.job
async def run(job, plan: dict):
    results = await job.map(work, [plan] * plan["cases"], concurrency=plan.get("concurrency"))
    return [result.value for result in results]


async def hold() -> str:
    """Runs until the test lets it go."""
    note(f"hold {current_step().idempotency_key}")
    while not Path(os.environ["EFFECTS"] + ".go").exists():  # noqa: ASYNC110, ASYNC240
        await asyncio.sleep(0.02)
    return "done"


held = Agent("held")


@held.case
async def wait_for_the_test(case, once: bool):
    return await case.step("Hold", hold, once=once)


@held.job
async def hold_one(job, plan: dict):
    return (await job.map(wait_for_the_test, [plan.get("once", False)]))[0].value


def die():
    note("die")
    os.kill(os.getpid(), signal.SIGKILL)


deadly = Agent("deadly", output_types=["receipt"])


@deadly.case
async def risk(case, where: str):
    if where == "outside a step":
        await asyncio.sleep(0.05)
        die()
    if where == "in a step":
        await case.step("Crash", die)
    return await case.step("Work", act, 0.5)


@deadly.job
async def risk_all(job, plan: dict):
    await job.map(risk, ["harmless", plan["where"], "harmless too"])
