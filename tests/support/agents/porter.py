"""An agent with a webhook, and with a question for somebody outside."""

import io

from PIL import Image
from pydantic import BaseModel

from casework import Agent, File, Webhook, current_step

agent = Agent("porter")


class Delivery(BaseModel):
    complete: bool = True
    photo: File | None = None


def scan() -> File:
    Image.new("L", (60, 80), "grey").save(written := io.BytesIO(), "PDF")
    return current_step().add_file("note.pdf", written.getvalue())


@agent.case(on=Webhook("deliveries", signature="token", mission="Confidential mission"))
async def receive(case, item: dict[str, str]):
    note = await case.step("Scan", scan)
    return await case.ask(
        "Was it all there?", Delivery, outside="driver@carrier.example", document=note, show=item
    )


@agent.job
async def run(job):
    await job.map(receive, [{"order": "7"}])
