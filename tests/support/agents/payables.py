"""An agent that claims, approves, locks and undoes. Its ERP is a file, in which repeated keys count once."""

import asyncio
import os
from pathlib import Path

from casework import Agent, current_step

agent = Agent("payables")


async def post(what: str, invoice: int) -> int:
    with Path(os.environ["EFFECTS"]).with_suffix(".erp").open("a") as file:
        file.write(f"{current_step().idempotency_key} {what} {invoice}\n")
    await asyncio.sleep(0.1)
    return invoice


async def unbook(invoice: int) -> None:
    await post("unbook", invoice)


async def pay(invoice: int) -> None:
    if invoice % 3 == 0:
        raise ValueError("The account is closed.")
    await post("pay", invoice)


@agent.case
async def handle(case, invoice: int):
    if not await case.claim(str(invoice)):
        return "duplicate"
    approvers = (await case.approve("Pay it?", approvals=2, by="finance")).by
    async with case.lock(f"supplier {invoice % 4}"):
        await case.step("Pay", pay, await case.step("Book", post, "book", invoice, undo=unbook))
    return approvers


@agent.job
async def run(job, invoices: list[int]):
    await job.map(handle, invoices)
