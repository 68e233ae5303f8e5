"""The smallest agent: a card for each name, sent once a person approves it."""

from pydantic import BaseModel

from casework import Agent, Case, Job, current_step


class Launch(BaseModel):
    names: list[str]


class Review(BaseModel):
    approved: bool
    note: str = ""


agent = Agent("greeter", output_types={"greeting_card": "Greeting card"})


def write_card(name: str) -> str:
    text = f"Hello, {name}!"
    current_step().add_cost(0.1)
    current_step().add_output("greeting_card", text, title=text)
    return text


def send(text: str) -> None:
    """An agent of your own would call its mail service here."""
    current_step().log(f"Would send: {text}")


@agent.case
async def greet(case: Case, name: str) -> bool:
    text = await case.step("Write card", write_card, name, estimate=0.1)
    review = await case.ask("Send it?", Review, show=text)
    if review.approved:
        await case.step("Send", send, text, effect="send_email", retries=3)
    return review.approved


@agent.job
async def run(job: Job, launch: Launch) -> int:
    """Writes a card for each name, and asks a person before it sends one."""
    results = await job.map(greet, launch.names, title=lambda name: f"Hello {name}", concurrency=20)
    return sum(result.value for result in results if result.ok)
