"""Agents for the tests of stops, retries and optional groups of fields."""

from pathlib import Path

from pydantic import BaseModel, Field

from casework import Agent, current_step

agent = Agent("staged", title="Payouts", output_types=["report"])


class Review(BaseModel):
    approved: bool


def look_up(path: str) -> str:
    return {"customer_id": path}["customer_id"] if Path(path).exists() else {}["customer_id"]


def refund(amount: int) -> int:
    return amount


@agent.case
async def check(case, path: str) -> str:
    if path == "ask":
        await case.ask("Go on?", Review)
        return path
    return await case.step("Look up", look_up, path)


@agent.case(lane="actions")
async def pay(case, path: str) -> int:
    return await case.step("Pay", refund, 75, effect="refund")


@agent.case(lane="deliverable")
async def report(case, paid: int) -> None:
    await case.step("Report", lambda: current_step().add_output("report", f"Paid {paid}"))


@agent.job
async def run(job, launch: dict[str, list[str]]) -> int:
    checked = await job.map(check, launch["paths"])
    paid = await job.map(pay, [it.value for it in checked if it.ok])
    await job.start(report, len(paid))
    return len(paid)


class Reminder(BaseModel):
    days: int = 30


class Style(BaseModel):
    note: str = "class default"


class Address(BaseModel):
    city: str


class Groups(BaseModel):
    reminder: Reminder | None = None
    style: Style = Field(default_factory=lambda: Style(note="factory default"))
    address: Address | None
    home: Address | None = Address(city="Leeds")


groups = Agent("groups")


@groups.job
async def give_back(job, launch: Groups) -> Groups:
    return launch


delegating = Agent("delegating")


@delegating.case
async def hand_on(case, slug: str):
    return await case.delegate("Hand on", slug, {})


@delegating.job
async def delegate(job, launch: dict[str, str]) -> None:
    [done] = await job.map(hand_on, [launch["slug"]])
    _ = done.value
