"""Read cases, and stop or retry some of a job's cases."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from casework.core.ledger.changes import control
from casework.core.ledger.queries import conversations
from casework.core.ledger.queries.common import PageRequest
from casework.core.model import conversation, ids
from casework.core.model.errors import NotFound
from casework.core.model.records import CaseDetail, CaseRow, Line, Page, Said, Selection
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.features.inbox.redaction import redact_steps
from casework.features.jobs import case_queries
from casework.features.jobs.case_queries import CaseFilter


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


async def get(actor: Actor, case_id: str) -> CaseDetail:
    await actor.check_can_see("case", case_id)
    if ids.is_root(case_id):
        raise NotFound(f"There is no case {case_id!r}. The steps of a job's own function are in its state.")
    case = await actor.ledger.read(case_queries.one, case_id)
    redact_steps(actor, case.steps)
    return case


async def rows(actor: Actor, job_id: str, wanted: CaseFilter, paging: PageRequest) -> Page[CaseRow]:
    await actor.find_job("job", job_id)
    return await actor.ledger.read(case_queries.rows, job_id, wanted, paging)


async def conversation_at(actor: Actor, step_id: str) -> list[Said]:
    await actor.check_can_see("step", step_id)
    return list(conversation.as_said(await actor.ledger.read(conversations.history, step_id)))


async def stop(actor: Actor, job_id: str, chosen: Chosen) -> Affected:
    """Stop some cases. The job goes on, and gets these cases' results as cancelled."""
    ownership = await actor.find_job("job", job_id, Role.OPERATOR)
    actor.workspace.registry.check_can_hold(ownership.agent)
    audit_entry = actor.audit_entry("case.stop", job_id, ownership.mission_id, case_ids=chosen.case_ids)
    return Affected(
        cases=await actor.write(audit_entry, control.stop_cases, job_id, chosen.case_ids, actor.who.email)
    )


async def retry(actor: Actor, job_id: str, chosen: Retry) -> Affected:
    ownership = await actor.find_job("job", job_id, Role.OPERATOR)
    audit_entry = actor.audit_entry(
        "case.retry", job_id, ownership.mission_id, case_ids=chosen.case_ids or "of one cause"
    )
    return Affected(
        cases=await actor.write(audit_entry, control.retry, job_id, chosen.case_ids, chosen.cause)
    )


async def retry_in_mission(actor: Actor, mission_id: str, cause: str) -> Affected:
    await actor.mission(mission_id, Role.OPERATOR)
    audit_entry = actor.audit_entry("case.retry", mission_id, mission_id, case_ids="of one cause")
    return Affected(cases=await actor.write(audit_entry, control.retry_in_mission, mission_id, cause))
