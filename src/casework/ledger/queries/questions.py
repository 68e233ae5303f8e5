"""Reading questions. The open ones are the inbox."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from casework.ledger.queries.common import AnyRow, AnySelect, Window, found, matching, moment, page, value
from casework.ledger.tables import cases, jobs, questions, steps
from casework.model import ids
from casework.model.clock import to_datetime
from casework.model.records import Page, QuestionKind, QuestionRecord

_WITH_JOB = questions.join(jobs, jobs.c.id == func.substr(questions.c.step_id, 1, ids.JOB_ID_LENGTH))

IN_CONTEXT = select(
    questions,
    steps.c.title,
    steps.c.wake_at,
    cases.c.title.label("case_title"),
    jobs.c.title.label("job_title"),
    jobs.c.mission_id,
).select_from(
    _WITH_JOB.join(steps, steps.c.id == questions.c.step_id).join(
        cases, cases.c.id == func.substr(questions.c.step_id, 1, ids.CASE_ID_LENGTH)
    )
)


class InboxFilter(NamedTuple):
    job_id: str | None = None
    """A job, together with the jobs that it delegated."""
    mission_id: str | None = None
    kind: QuestionKind | None = None
    assignee: str | None = None


def one(db: Connection, step_id: str) -> QuestionRecord:
    row = db.execute(IN_CONTEXT.where(questions.c.step_id == step_id)).first()
    return record(found(row, "question at step", step_id))


def inbox(db: Connection, wanted: InboxFilter, window: Window) -> Page[QuestionRecord]:
    return page(db, _open(IN_CONTEXT, wanted), questions.c.step_id, window, record)


def inbox_size(db: Connection, wanted: InboxFilter) -> int:
    source = _WITH_JOB if wanted.job_id or wanted.mission_id else questions
    size: int = db.execute(_open(select(func.count()).select_from(source), wanted)).scalar_one()
    return size


def _open(query: AnySelect, wanted: InboxFilter) -> AnySelect:
    if wanted.job_id is not None:
        query = query.where((jobs.c.id == wanted.job_id) | (jobs.c.top_job_id == wanted.job_id))
    return matching(
        query.where(questions.c.closed_at.is_(None)),
        {
            jobs.c.mission_id: wanted.mission_id,
            questions.c.kind: wanted.kind,
            questions.c.assignee: wanted.assignee,
        },
    )


def record(row: AnyRow) -> QuestionRecord:
    return QuestionRecord(
        step_id=row.step_id,
        case_id=ids.case_of(row.step_id),
        job_id=ids.job_of(row.step_id),
        mission_id=row.mission_id,
        title=row.title,
        case_title=row.case_title,
        job_title=row.job_title,
        kind=row.kind,
        form_schema=value(row.form_schema),
        form_name=row.form_name,
        show=value(row.show),
        notice=row.notice,
        assignee=row.assignee,
        asked_at=to_datetime(row.asked_at),
        due_at=moment(row.wake_at),
        open=row.closed_at is None,
        answer=value(row.answer),
        answered_by=row.answered_by,
        answered_at=moment(row.closed_at) if row.answered_by else None,
    )
