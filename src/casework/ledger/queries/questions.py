"""Reading questions. The open ones are the inbox."""

from typing import NamedTuple

from sqlalchemy import Connection, FromClause, func, select

from casework.ledger.queries.common import (
    AnyRow,
    AnySelect,
    Missions,
    Window,
    among,
    found,
    matching,
    mentions,
    moment,
    page,
    value,
)
from casework.ledger.tables import cases, jobs, questions, steps
from casework.model import ids
from casework.model.clock import to_datetime
from casework.model.records import Page, QuestionKind, QuestionRecord

_WITH_JOB = questions.join(jobs, jobs.c.id == func.substr(questions.c.step_id, 1, ids.JOB_ID_LENGTH))

_IN_CONTEXT = _WITH_JOB.join(steps, steps.c.id == questions.c.step_id).join(
    cases, cases.c.id == func.substr(questions.c.step_id, 1, ids.CASE_ID_LENGTH)
)
IN_CONTEXT = select(
    questions,
    steps.c.title,
    cases.c.title.label("case_title"),
    jobs.c.title.label("job_title"),
    jobs.c.mission_id,
).select_from(_IN_CONTEXT)


class InboxFilter(NamedTuple):
    job_id: str | None = None
    """A job, together with the jobs that it delegated."""
    mission_id: str | None = None
    kind: QuestionKind | None = None
    assignee: str | None = None
    """The empty string stands for nobody."""
    title: str | None = None
    search: str = ""
    due_before: int | None = None
    by_due_time: bool = False
    """Sort the soonest first."""


def several(db: Connection, missions: Missions, step_ids: list[str]) -> list[QuestionRecord]:
    query = IN_CONTEXT.where(questions.c.step_id.in_(step_ids), among(jobs.c.mission_id, missions))
    rows = {row.step_id: row for row in db.execute(query)}
    return [record(found(rows.get(step_id), "question at step", step_id)) for step_id in step_ids]


def inbox(db: Connection, missions: Missions, wanted: InboxFilter, window: Window) -> Page[QuestionRecord]:
    by = func.coalesce(questions.c.due_at, 2**62) if wanted.by_due_time else None
    return page(db, _open(IN_CONTEXT, missions, wanted), questions.c.step_id, window, record, by=by)


def inbox_size(db: Connection, missions: Missions, wanted: InboxFilter) -> int:
    source: FromClause = (
        _WITH_JOB if wanted.job_id or wanted.mission_id or missions is not None else questions
    )
    query = select(func.count()).select_from(_IN_CONTEXT if wanted.title or wanted.search else source)
    size: int = db.execute(_open(query, missions, wanted)).scalar_one()
    return size


def _open(query: AnySelect, missions: Missions, wanted: InboxFilter) -> AnySelect:
    query = query.where(questions.c.closed_at.is_(None), among(jobs.c.mission_id, missions))
    if wanted.job_id is not None:
        query = query.where((jobs.c.id == wanted.job_id) | (jobs.c.top_job_id == wanted.job_id))
    if wanted.due_before is not None:
        query = query.where(questions.c.due_at < wanted.due_before)
    if wanted.search:
        query = query.where(mentions([steps.c.title, cases.c.title, jobs.c.title], wanted.search))
    return matching(
        query,
        {
            jobs.c.mission_id: wanted.mission_id,
            questions.c.kind: wanted.kind,
            func.coalesce(questions.c.assignee, ""): wanted.assignee,
            steps.c.title: wanted.title,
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
        document_id=row.document_id,
        notice=row.notice,
        assignee=row.assignee,
        asked_at=to_datetime(row.asked_at),
        due_at=moment(row.due_at),
        open=row.closed_at is None,
        answer=value(row.answer),
        answered_by=row.answered_by,
        answered_at=moment(row.closed_at) if row.answered_by else None,
    )
