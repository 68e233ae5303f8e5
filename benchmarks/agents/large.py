"""A job with many cases, of which 1 in 100 fails and 1 in 100 asks, and a resource to import into."""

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


agent = Agent("large")
orders = agent.resource("orders", Order, key="number")


async def check(number: int) -> None:
    current_step().add_cost(Decimal(number % 7) / 100)
    if number % 100 == 98:
        raise ValueError(f"Order {number} has no address")


@agent.case
async def handle(case: Case, number: int) -> None:
    await case.step("Check", check, number)
    if number % 100 == 99:
        await case.ask("Ship it?", Review)


@agent.job
async def run(job: Job, launch: dict[str, int]) -> None:
    await job.map(handle, range(launch["cases"]), title=lambda number: f"Order {number}")
