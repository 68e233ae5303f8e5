"""An agent with one of everything that the console draws."""

from datetime import date
from decimal import Decimal

from pydantic import BaseModel, SecretStr

from casework import Agent, Chart, Document, File, Metric, Table, Text, current_step

PDF = (
    b"%PDF-1.1\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Kids[]/Count 0>>endobj\n%%EOF"
)


class Settings(BaseModel):
    greeting: str = "Hello"
    api_key: SecretStr | None = None


class Part(BaseModel):
    code: str
    name: str = ""
    price: Decimal = Decimal(0)
    due: date | None = None


class Launch(BaseModel):
    letters: list[str] = ["First letter"]
    wait: bool = False
    enclosure: File | None = None


class Review(BaseModel):
    letter: Document
    approved: bool
    scans: list[File] = []


class Receipt(BaseModel):
    signed_by: str


class Stamp(BaseModel):
    colour: str


agent = Agent("office", output_types=["letter"], settings=Settings, configure=True)
parts = agent.resource("parts", Part, key="code")


def draft(title, enclosure):
    step = current_step()
    step.add_cost("0.25")
    step.add_output("letter", PDF, filename="../../letter.pdf")
    enclosed = enclosure.read().decode() if enclosure else ""
    return step.add_output(
        "letter", f"{step.settings.greeting}, {title}{enclosed}", media_type="text/markdown"
    )


@agent.case
async def write(case, item: tuple[str, Launch]):
    title, launch = item
    if launch.wait:
        return (await case.wait_for("Wait for the receipt", "receipt", Receipt)).signed_by
    review = await case.ask(
        "Review", Review, document=await case.step("Draft", draft, title, launch.enclosure), due=0
    )
    scans = await case.step("Read scans", lambda: [scan.read().decode() for scan in review.scans])
    return {"letter": review.letter, "scans": scans}


@agent.job
async def run(job, launch: Launch):
    results = await job.map(write, [(title, launch) for title in launch.letters], title=lambda item: item[0])
    return [result.value for result in results]


@agent.action(on="draft")
async def stock_up(case, launch):
    await case.step("Stock", parts.put, Part(code="stocked"))


@agent.action
async def archive(case, launch):
    return len(launch.letters)


@agent.action(on=write)
async def stamp(case, subject, form: Stamp):
    await case.step("Stamp", lambda: current_step().add_cost(1))
    return f"{subject.title} in {form.colour}"


@agent.action(mutating=False)
def count_letters(view, launch):
    return Metric("Letters", len(launch.letters))


@agent.action(on="case", mutating=False)
def look(view, subject):
    return f"{subject.title} is {subject.status}"


@agent.dataset
def letters(view):
    return [{"letter": case.title, "cost": case.cost} for case in view.cases(write)]


@agent.dashboard
def overview(view):
    encoding = {"x": {"field": "cost", "type": "quantitative"}, "y": {"field": "letter"}}
    return [
        Metric("Parts", len(parts.all())),
        Chart("Cost by letter", "letters", {"mark": "bar", "encoding": encoding}),
        Table("Letters", "letters"),
        Text(f"For **{view.mission.name}**"),
    ]
