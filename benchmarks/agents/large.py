"""Agents for work at size, and a resource to import into."""

import time
from datetime import date
from decimal import Decimal

from pydantic import BaseModel

from casework import Agent, Case, Job, current_step


class Order(BaseModel):
    number: str
    customer: str
    email: str
    total: Decimal
    placed: date
    paid: bool


class Review(BaseModel):
    approved: bool


async def check(number: int) -> None:
    current_step().add_cost(Decimal(number % 7) / 100)
    if number % 100 == 98:
        raise ValueError(f"Order {number} has no address")


async def now() -> float:
    return time.time()


large = Agent("large")
orders = large.resource("orders", Order, key="number")


@large.case
async def handle(case: Case, number: int) -> None:
    """1 in 100 fails."""
    for step in range(7):
        await case.step(f"Step {step}", now)
    await case.step("Check", check, number)


@large.job
async def handle_all(job: Job, launch: dict[str, int]) -> None:
    await job.map(handle, range(launch["cases"]), title=lambda number: f"Order {number}")


asking = Agent("asking")


@asking.case
async def ask(case: Case, number: int) -> float:
    """Gives the time at which its code went on."""
    await case.step("Prepare", now)
    await case.ask("Ship it?", Review)
    return await case.step("Ship", now)


@asking.job
async def ask_all(job: Job, launch: dict[str, int]) -> None:
    await job.map(ask, range(launch["cases"]), title=lambda number: f"Parcel {number}")


long = Agent("long")


@long.case
async def go_on(case: Case, steps: int) -> list[float]:
    return [await case.step("Step", now) for _ in range(steps)]


@long.job
async def go_on_once(job: Job, launch: dict[str, int]) -> list[float]:
    return (await job.map(go_on, [launch["steps"]]))[0].value
