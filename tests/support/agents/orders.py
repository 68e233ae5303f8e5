"""An agent for many processes and many kills. Each attempt notes in a file that it ran, and where."""

import asyncio
import os
from pathlib import Path

from pydantic import BaseModel

from casework import Agent, current_step

RELEASE = "old"


class Review(BaseModel):
    approved: bool


async def act(kind: str, number: int, seconds: float) -> int:
    """Gives its attempt, so a recorded result shows which run it came from."""
    step = current_step()
    with Path(os.environ["EFFECTS"]).open("a") as file:  # noqa: ASYNC230
        file.write(f"{step.idempotency_key} {step.attempt} {kind} {os.getpid()}\n")
    await asyncio.sleep(seconds)
    step.add_cost("0.01")
    if kind == "ship" and number % 50 == 0:
        step.add_output("label", f"{number:07}" * 10_000)
    return step.attempt


agent = Agent("orders", output_types=["label"])


@agent.case
async def order(case, item: tuple[int, float]):
    number, seconds = item
    await case.step("Check", act, "check", number, seconds, estimate="0.01")
    if number % 10 == 3:
        await case.ask("Go on?", Review)
    if number % 10 == 5:
        await case.sleep("Rest", 2)
    await case.step("Charge", act, "charge", number, seconds, effect="charge", once=True, estimate="0.01")
    await case.step("Ship", act, "ship", number, seconds, estimate="0.01")
    return RELEASE


@agent.job
async def run(job, plan: dict):
    items = [(number, plan.get("seconds", 0)) for number in range(plan["cases"])]
    results = await job.map(order, items, concurrency=plan.get("concurrency"))
    return sorted({result.value for result in results})
