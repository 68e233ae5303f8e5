"""Its cases wait in each way there is."""

from decimal import Decimal

from pydantic import BaseModel, SecretStr

from casework import Agent, current_step


class Settings(BaseModel):
    api_key: SecretStr


class Claim(BaseModel):
    number: str
    amount: Decimal


class Review(BaseModel):
    approved: bool


agent = Agent("claims", output_types=["letter"], settings=Settings)
claims = agent.resource("claims", Claim, key="number")


def prepare(kind: str) -> Claim:
    current_step().add_cost("0.25")
    current_step().add_output("letter", "Zoë\n" * (14_000 if kind == "question" else 1))
    claims.put(claim := Claim(number=kind, amount="120.50"))
    return claim


def pay(claim: Claim) -> int:
    return len(current_step().settings.api_key.get_secret_value())


@agent.case
async def settle(case, kind: str) -> list:
    claim = await case.step("Prepare", prepare, kind)
    if kind == "question":
        await case.ask("Pay?", Review)
    elif kind == "event":
        await case.wait_for("Wait for the receipt", "receipt", Review)
    elif kind == "timer":
        await case.sleep("Rest", 20)
    return [claim.amount, await case.step("Pay", pay, claim, effect=kind, once=True)]


@agent.job
async def run(job) -> list:
    results = await job.map(settle, ["done", "question", "event", "timer", "rule"], title=str)
    return [it.value for it in results]
