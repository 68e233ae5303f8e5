"""Reading cases and their outputs, and stopping or retrying some of a job's cases."""

import asyncio
from pathlib import Path
from typing import Annotated, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from casework.ledger.changes import control
from casework.ledger.queries import cases, conversations, outputs
from casework.ledger.queries.cases import CaseFilter
from casework.ledger.queries.common import Window
from casework.model import conversation, ids, limits
from casework.model.errors import NotFound
from casework.model.people import Role
from casework.model.records import CaseDetail, CaseRow, Line, OutputRecord, Page, Said
from casework.operations.actor import Actor
from casework.operations.redaction import redact_steps

Selection = Annotated[list[Line], Field(min_length=1, max_length=limits.SELECTION)]


class Chosen(BaseModel):
    model_config = ConfigDict(extra="forbid")

    case_ids: Selection


class Retry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    case_ids: Selection | None = Field(default=None, description="Failed or stopped cases.")
    cause: Line | None = Field(
        default=None, description="All that failed for this cause, as analytics has it."
    )

    @model_validator(mode="after")
    def _one(self) -> Self:
        if (self.case_ids is None) == (self.cause is None):
            raise ValueError("give either `case_ids` or `cause`")
        return self


class Affected(BaseModel):
    cases: int


class Content(NamedTuple):
    output: OutputRecord
    source: bytes | Path
    """A large output is a file."""

    def read(self, most: int = -1) -> bytes:
        if isinstance(self.source, bytes):
            return self.source if most < 0 else self.source[:most]
        with self.source.open("rb") as file:
            return file.read(most)


async def get(actor: Actor, case_id: str) -> CaseDetail:
    await actor.look("case", case_id)
    if ids.is_root(case_id):
        raise NotFound(f"There is no case {case_id!r}. The steps of a job's own function are in its state.")
    case = await actor.ledger.read(cases.one, case_id)
    redact_steps(actor, case.steps)
    return case


async def rows(actor: Actor, job_id: str, wanted: CaseFilter, window: Window) -> Page[CaseRow]:
    await actor.place("job", job_id)
    return await actor.ledger.read(cases.rows, job_id, wanted, window)


async def conversation_at(actor: Actor, step_id: str) -> list[Said]:
    await actor.look("step", step_id)
    return list(conversation.as_said(await actor.ledger.read(conversations.history, step_id)))


async def outputs_of(actor: Actor, job_id: str, window: Window) -> Page[OutputRecord]:
    await actor.look("job", job_id)
    return await actor.ledger.read(outputs.of_job, job_id, window)


async def content(actor: Actor, output_id: str) -> Content:
    """What is still with its agent is fetched, and kept."""
    place, row = await actor.place("output", output_id), await actor.ledger.read(outputs.one, output_id)
    if row.reference is not None:
        if (agent := actor.workspace.roster.agents.get(place.agent)) is None:
            raise NotFound(f"The content of {row.title!r} stays with its agent, which has not sent it.")
        row = await (await actor.stage(agent, place.mission_id, place.job_id)).fetch(row)
    output = outputs.record(row)
    if row.blob is None:
        return Content(output, bytes(row.content or b""))
    if not (path := await asyncio.to_thread(actor.ledger.blobs.path, row.blob)).exists():
        raise NotFound(
            f"The file of output {output_id} is gone from {actor.ledger.blobs}. Restore it from a backup."
        )
    return Content(output, path)


async def stop(actor: Actor, job_id: str, chosen: Chosen) -> Affected:
    """The job goes on, and gets these cases' results as cancelled."""
    place = await actor.place("job", job_id, Role.OPERATOR)
    actor.workspace.roster.check_can_hold(place.agent)
    deed = actor.deed("case.stop", job_id, place.mission_id, case_ids=chosen.case_ids)
    return Affected(cases=await actor.do(deed, control.stop_cases, job_id, chosen.case_ids, actor.who.email))


async def retry(actor: Actor, job_id: str, chosen: Retry) -> Affected:
    place = await actor.place("job", job_id, Role.OPERATOR)
    deed = actor.deed("case.retry", job_id, place.mission_id, case_ids=chosen.case_ids or "of one cause")
    return Affected(cases=await actor.do(deed, control.retry, job_id, chosen.case_ids, chosen.cause))


async def retry_in_mission(actor: Actor, mission_id: str, cause: str) -> Affected:
    await actor.mission(mission_id, Role.OPERATOR)
    deed = actor.deed("case.retry", mission_id, mission_id, case_ids="of one cause")
    return Affected(cases=await actor.do(deed, control.retry_in_mission, mission_id, cause))
