"""Agents that call models, or spend under a budget."""

import asyncio
import os
from pathlib import Path

from casework import Agent, Tool, current_step

EFFECTS = Path(os.environ["EFFECTS"])


def note(line):
    with EFFECTS.open("a") as file:
        file.write(f"{line}\n")


async def released():
    while not EFFECTS.with_suffix(".go").exists():  # noqa: ASYNC110
        await asyncio.sleep(0.02)


def look_up(order: int) -> str:
    note(f"look_up {order}")
    return "Found"


async def refund(amount: float) -> str:
    note(f"refund {amount}")
    await released()
    return "Paid"


asker = Agent("asker")


@asker.case
async def ask(case, launch):
    tools = [look_up, Tool(refund, effect="refund")] if launch.get("tools") else []
    return await case.llm("Ask", launch.get("prompt", "Well?"), model=launch.get("model"), tools=tools)


@asker.job
async def ask_once(job, launch):
    return (await job.map(ask, [launch]))[0].value


buyer = Agent("buyer")


async def buy(item):
    note(f"buy {item}")
    await released()
    current_step().add_cost("0.1")


@buyer.case
async def order(case, item):
    await case.step("Buy", buy, item, estimate="0.1")


@buyer.job
async def order_all(job):
    await job.map(order, range(200), concurrency=200)
