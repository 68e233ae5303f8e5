"""Read controllers, and what is known of the jobs that run elsewhere."""

import json
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import AnyRow, PageRequest, found, matching, page, value
from casework.core.ledger.tables import jobs, questions, steps
from casework.core.model import ids
from casework.core.model.clock import to_datetime
from casework.core.model.records import Page
from casework.features.budgets.tables import holds
from casework.kinds.controllers.report_models import AnswerRecord
from casework.kinds.controllers.tables import (
    ControllerRow,
    OutboxRow,
    ReportedJob,
    controllers,
    outbox,
    reported_cases,
    reported_jobs,
)


class OutboxItem(NamedTuple):
    row: OutboxRow
    step_status: str
    wake_at: int | None
    is_behind_others: bool
    answer: str | None
    answered_by: str | None
    answered_at: int | None


def all_controllers(db: Connection) -> list[ControllerRow]:
    return [ControllerRow(*row) for row in db.execute(select(controllers).order_by(controllers.c.id))]


def controller(db: Connection, controller_id: str) -> ControllerRow:
    row = db.execute(select(controllers).filter_by(id=controller_id)).first()
    return ControllerRow(*found(row, "controller", controller_id))


def job_known_as(db: Connection, origin: str, their_id: str) -> str | None:
    """Find a job by the id that its agent gives it, or else by ours."""
    own = select(reported_jobs.c.id).filter_by(origin=origin)
    job_id: str | None = db.scalar(own.filter_by(their_id=their_id)) or db.scalar(own.filter_by(id=their_id))
    return job_id


def reported_job(db: Connection, job_id: str) -> ReportedJob | None:
    row = db.execute(select(reported_jobs).filter_by(id=job_id)).first()
    return None if row is None else ReportedJob(*row)


def their_case_id(db: Connection, case_id: str) -> str | None:
    their_id: str | None = db.scalar(select(reported_cases.c.their_id).filter_by(id=case_id))
    return their_id


def outbox_of(db: Connection, job_id: str) -> list[OutboxItem]:
    step_id = func.substr(outbox.c.id, 1, ids.STEP_ID_LENGTH)
    query = (
        select(outbox, steps.c.status, steps.c.wake_at, holds.c.step_id.is_not(None))
        .add_columns(questions.c.answer, questions.c.answered_by, questions.c.closed_at)
        .join_from(outbox, steps, steps.c.id == step_id)
        .outerjoin(holds, holds.c.step_id == steps.c.id)
        .outerjoin(questions, questions.c.step_id == steps.c.id)
        .where(within(outbox.c.id, job_id))
    )
    own = len(OutboxRow._fields)
    return [OutboxItem(OutboxRow(*row[:own]), *row[own:]) for row in db.execute(query.order_by(outbox.c.id))]


def answers(
    db: Connection, job_id: str, their_case_id: str | None, their_step_id: str | None, paging: PageRequest
) -> Page[AnswerRecord]:
    def record(row: AnyRow) -> AnswerRecord:
        known, number = json.loads(row.known)["steps"], ids.number_of(row.step_id)
        return AnswerRecord(
            case_id=row.their_id,
            step_id=next(name for name, step in known.items() if step["number"] == number),
            answer=value(row.answer),
            answered_by=row.answered_by,
            answered_at=to_datetime(row.closed_at),
        )

    case_id = func.substr(questions.c.step_id, 1, ids.CASE_ID_LENGTH)
    query = (
        select(questions, reported_cases.c.their_id, reported_cases.c.known)
        .join_from(questions, reported_cases, reported_cases.c.id == case_id)
        .where(
            within(questions.c.step_id, job_id),
            questions.c.kind == "question",
            questions.c.answer.is_not(None),
        )
    )
    of_case = {reported_cases.c.their_id: their_case_id}
    if their_step_id is not None:
        named = select(reported_cases).where(within(reported_cases.c.id, job_id))
        known = {it.id: json.loads(it.known).get("steps", {}) for it in db.execute(matching(named, of_case))}
        step_ids = [
            ids.step_id(it, own[their_step_id]["number"]) for it, own in known.items() if their_step_id in own
        ]
        query = query.where(questions.c.step_id.in_(step_ids))
    return page(db, matching(query, of_case), questions.c.step_id, paging, record)


def has_job_in(db: Connection, origin: str, mission_id: str) -> bool:
    own = select(reported_jobs.c.id).join(jobs, jobs.c.id == reported_jobs.c.id)
    return (
        db.execute(
            own.where(reported_jobs.c.origin == origin, jobs.c.mission_id == mission_id).limit(1)
        ).first()
        is not None
    )
