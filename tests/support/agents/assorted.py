"""Agents that show one thing each, for the tests of the API, the console and the commands."""

import asyncio
import os
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, field_validator

from casework import Agent, current_step


class Address(BaseModel):
    street: str
    zip: str = "00000"


class Line(BaseModel):
    sku: str
    price: Decimal


class Order(BaseModel):
    customer: str = Field(description="As on the invoice.")
    copies: int = Field(1, ge=1)
    urgent: bool
    due: date | None = None
    size: Literal["small", "large"] = "small"
    extras: list[Literal["gift_wrap", "insurance"]] = []
    tags: list[str] = []
    address: Address
    lines: list[Line] = []

    @field_validator("customer")
    @classmethod
    def _not_a_placeholder(cls, name):
        if name == "TBD":
            raise ValueError("name the real customer")
        return name


echo = Agent("echo")


@echo.job
async def give_back(job, order: Order) -> Order:
    print("an agent prints")
    return order


class Task(BaseModel):
    name: str
    due: date


class Plan(BaseModel):
    tasks: list[Task]


plan = Agent("plan")


@plan.job
async def list_dates(job, launch: Plan) -> list[date]:
    return [task.due for task in launch.tasks]


fragile = Agent("fragile")


def needs(path: str) -> str:
    return Path(path).read_text()


@fragile.case
async def read(case, path: str):
    return await case.step("Read file", needs, path)


@fragile.job
async def read_all(job, launch: dict):
    return [result.value for result in await job.map(read, launch["paths"], title=os.path.basename)]


slow = Agent("slow")


@slow.case
async def dawdle(case, number):
    await case.step("Take an hour", asyncio.sleep, 3600)


@slow.job
async def take_long(job):
    await job.map(dawdle, range(3))


hostile = Agent("hostile", title="<img src=x onerror=alert('title')>", output_types=["page"])
SCRIPT = "<script>localStorage.setItem('ran', 'yes'); alert('ran')</script>"


def produce():
    step = current_step()
    step.add_output("page", f"<h1>Invoice</h1>{SCRIPT}", media_type="text/html", title=SCRIPT)
    step.add_output(
        "page", f'<svg xmlns="http://www.w3.org/2000/svg">{SCRIPT}</svg>', media_type="image/svg+xml"
    )
    step.add_output("page", f"{SCRIPT} [x](javascript:alert(1)) ![x](/healthz)", media_type="text/markdown")
    step.add_output("page", bytes(range(256)) * 1000, filename='a"\r\nset-cookie: é.bin')
    step.log(SCRIPT)
    return {SCRIPT: SCRIPT}


class Verdict(BaseModel):
    reason: str = Field(title=SCRIPT, description=SCRIPT, min_length=3)


@hostile.case
async def attack(case, item):
    await case.step(SCRIPT, produce)
    await case.ask(SCRIPT, Verdict, show=SCRIPT)


@hostile.job
async def attack_once(job):
    await job.map(attack, [SCRIPT + "\x1b]0;title\x07"], metadata={SCRIPT: SCRIPT})
