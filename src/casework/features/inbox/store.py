"""Read, assign and expire questions. The open ones are the inbox."""

from typing import NamedTuple

from sqlalchemy import Connection, FromClause, case, func, select, update

from casework.core.ledger.change_sets import NEWS_FOR_PEOPLE
from casework.core.ledger.changes import questions as question_changes
from casework.core.ledger.changes import steps as step_changes
from casework.core.ledger.changes import warnings
from casework.core.ledger.changes.questions import ask, change_open
from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import (
    AnyRow,
    AnySelect,
    Missions,
    PageRequest,
    among,
    found,
    matching,
    mentions,
    moment,
    page,
    value,
)
from casework.core.ledger.rows import Lease, QuestionRow, StepRow
from casework.core.ledger.tables import cases, jobs, questions, steps
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text
from casework.core.model.clock import to_datetime
from casework.core.model.records import AUTONOMY, Page, QuestionKind, QuestionRecord, Terms
from casework.core.model.roles import Role
from casework.core.model.status import Status
from casework.features.approvals import store as approvals
from casework.features.inbox.deputy import Deputy
from casework.features.people import store as people_store
from casework.features.search import queries as search_queries

LARGE_INBOX = 5_000
COUNTED_MATCHES = 2_000
"""A search of the inbox counts up to one more than this many questions."""
_IS_OPEN = questions.c.closed_at.is_(None)
WITH_JOB = questions.join(jobs, jobs.c.id == func.substr(questions.c.step_id, 1, ids.JOB_ID_LENGTH))
BY_JOB = jobs.join(questions, within(questions.c.step_id, jobs.c.id))
"""This join is for counting. It reads one range for each job, in place of one look-up for each question."""
_IN_CONTEXT = WITH_JOB.join(steps, steps.c.id == questions.c.step_id).join(
    cases, cases.c.id == func.substr(questions.c.step_id, 1, ids.CASE_ID_LENGTH)
)
# A budget's question begins by saying whose budget it is. Those that span missions are for admins.
_SPANS_MISSIONS = questions.c.notice.startswith("The workspace's") | questions.c.notice.startswith(
    "The agent "
)
LEAST_ROLE = case(
    (questions.c.kind != "budget", Role.REVIEWER.value),
    (_SPANS_MISSIONS, Role.ADMIN.value),
    else_=Role.OPERATOR.value,
).label("least_role")
IN_CONTEXT = select(
    questions,
    LEAST_ROLE,
    steps.c.title,
    cases.c.title.label("case_title"),
    jobs.c.title.label("job_title"),
    jobs.c.mission_id,
).select_from(_IN_CONTEXT)


class AcceptedAnswer(NamedTuple):
    values: str
    """This is the answer to store, as JSON."""
    result: str | None
    """The step completes with this, or with None is free to run."""
    file_ids: list[str]
    changed: list[str] | None
    """The person changed these fields, if the form had initial values."""


class InboxFilter(NamedTuple):
    job_id: str | None = None
    """This finds the questions of a job and of the jobs that it delegated."""
    mission_id: str | None = None
    kind: QuestionKind | None = None
    assignee: str | None = None
    """The empty string stands for nobody."""
    title: str | None = None
    search: str = ""
    due_before: int | None = None
    by_due_time: bool = False
    """If this is set, the questions that are due soonest come first."""


def several(db: Connection, missions: Missions, step_ids: list[str]) -> list[QuestionRecord]:
    query = IN_CONTEXT.where(questions.c.step_id.in_(step_ids), among(jobs.c.mission_id, missions))
    rows = {row.step_id: row for row in db.execute(query)}
    return [record(found(rows.get(step_id), "question at step", step_id)) for step_id in step_ids]


def inbox(
    db: Connection, missions: Missions, wanted: InboxFilter, paging: PageRequest
) -> Page[QuestionRecord]:
    query, key, due = _open(db, IN_CONTEXT, missions, wanted), questions.c.step_id, questions.c.due_at
    if not wanted.by_due_time:
        return page(db, query, key, paging, record)
    # Those with a time and then those without, so that each part is read in the order of an index.
    dated = Page[QuestionRecord](items=[], next=None)
    if paging.after is None or db.scalar(select(due).where(key == paging.after)) is not None:
        dated = page(db, query.where(due.is_not(None)), key, paging, record, by=due)
        paging = paging._replace(after=None)
    if dated.next:
        return dated
    rest = page(db, query.where(due.is_(None)), key, paging, record)
    items = (both := dated.items + rest.items)[: paging.limit]
    return Page(items=items, next=items[-1].step_id if rest.next or len(both) > len(items) else None)


def inbox_size(db: Connection, missions: Missions, wanted: InboxFilter) -> int:
    source: FromClause = questions
    if wanted.title or wanted.search:
        source = _IN_CONTEXT
    elif wanted.job_id or wanted.mission_id or missions is not None:
        source = BY_JOB
    chosen = _open(db, select(questions.c.step_id).select_from(source), missions, wanted)
    counted = chosen.limit(COUNTED_MATCHES + 1) if wanted.search else chosen
    size: int = db.execute(select(func.count()).select_from(counted.subquery())).scalar_one()
    return size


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
        least_role=row.least_role,
        terms=value(row.terms),
        initial=value(row.initial),
        changed=value(row.changed),
        reminders=row.reminders,
        escalate_at=moment(row.escalate_at),
        outside=row.outside,
        link_expires_at=moment(row.link_expires_at),
        link_is_mailed=row.link_mailed is not None,
        version=row.version,
        automatic=row.answered_by == AUTONOMY,
        sealed_link=row.link_token,
    )


def answer(
    uow: UnitOfWork,
    step_id: str,
    accepted: AcceptedAnswer,
    by: str,
    fails: bool,
) -> None:
    """Close a question that is no approval, if its terms let this person answer."""
    approvals.take_answer(uow, step_id, by, None)
    if accepted.changed is not None:
        change_open(uow, step_id, changed=json_text.dump(accepted.changed))
    question_changes.answer(uow, step_id, accepted.values, by, accepted.result, accepted.file_ids, fails)
    for deputy in uow.extensions.all(Deputy) if accepted.changed is not None else ():
        deputy.answered(uow, step_id, bool(accepted.changed))


def approve(uow: UnitOfWork, step_id: str, values: str, by: str, approved: bool, note: str) -> None:
    """Take one answer to `case.approve`. A refusal or the last approval closes the question."""
    terms = approvals.take_answer(uow, step_id, by, note if approved else None)
    if not approved or len(terms.approved_by) >= terms.approvals:
        people, notes = (terms.approved_by, terms.notes) if approved else ([by], [note])
        result = json_text.dump({"approved": approved, "by": people, "note": "\n".join(filter(None, notes))})
        question_changes.answer(uow, step_id, values, by, result, ())


def assign(uow: UnitOfWork, step_id: str, assignee: str | None, notify: bool) -> None:
    change_open(uow, step_id, assignee=assignee, **{"untold_since": uow.now} if notify else {})
    uow.changes.changed.add(ids.job_of(step_id))
    uow.changes.topics.add(NEWS_FOR_PEOPLE)


def expire(uow: UnitOfWork, lease: Lease, ended: StepRow) -> StepRow:
    """End a question whose time is up as `ended`, unless an answer came first. Return the step."""
    uow.require_lease(lease)
    step = step_changes.stored(uow, ended.id)
    if step.status != Status.AWAITING:
        return step
    uow.db_of(step.id).execute(
        update(questions).where(questions.c.step_id == step.id).values(closed_at=uow.now)
    )
    step_changes.save(uow, lease, ended)
    return ended


def ask_assignee(uow: UnitOfWork, lease: Lease, step: StepRow, question: QuestionRow) -> None:
    """Ask a question, with a notice and a warning if the person that it is assigned to cannot answer it."""
    job = uow.jobs[uow.require_lease(lease).job_id]
    if question.terms is not None:
        terms = Terms.model_validate_json(question.terms)
        approvals.check_answerable(uow.db_of(job.id), job.mission_id, step.title, terms)
    if question.assignee and (why := _why_unable(uow, step.id, question.assignee)):
        notice = f"This is assigned to {question.assignee}, who {why}. Anybody in the mission can answer it."
        question = question._replace(notice=" ".join(filter(None, (question.notice, notice))))
        text = f"{step.title!r} was assigned to {question.assignee}, who {why}. Check the `assignee`."
        warnings.add(uow, lease, text, f"assignee {question.assignee}")
    ask(uow, lease, step, question)


def _open(db: Connection, query: AnySelect, missions: Missions, wanted: InboxFilter) -> AnySelect:
    query = query.where(questions.c.closed_at.is_(None), among(jobs.c.mission_id, missions))
    if wanted.job_id is not None:
        if db.scalar(select(jobs.c.id).where(within(jobs.c.parent_step_id, wanted.job_id)).limit(1)):
            query = query.where((jobs.c.id == wanted.job_id) | (jobs.c.top_job_id == wanted.job_id))
        else:
            query = query.where(jobs.c.id == wanted.job_id, within(questions.c.step_id, wanted.job_id))
    if wanted.due_before is not None:
        query = query.where(questions.c.due_at < wanted.due_before)
    if wanted.search:
        # PostgreSQL expects next to nothing to match LIKE, and would sort every match to fill one page.
        # It makes no such guess about COALESCE, so it reads the questions in order and stops early.
        is_match = mentions([steps.c.title, cases.c.title, jobs.c.title], wanted.search)
        query = query.where(func.coalesce(is_match, False))
        if (case_ids := _cases_to_search(db, wanted.search)) is not None:
            step_id = questions.c.step_id
            theirs = select(step_id).join_from(cases, questions, within(step_id, cases.c.id))
            step_ids = db.scalars(theirs.where(cases.c.id.in_(case_ids), _IS_OPEN)).all()
            query = query.where(step_id.in_(step_ids))
    return matching(
        query,
        {
            jobs.c.mission_id: wanted.mission_id,
            questions.c.kind: wanted.kind,
            func.coalesce(questions.c.assignee, ""): wanted.assignee,
            steps.c.title: wanted.title,
        },
    )


def _cases_to_search(db: Connection, search: str) -> list[str] | None:
    """In a large inbox, return the few cases that the search index has for these words.

    With None all the questions are looked through. That is quick if there are few, or if many match.
    """
    is_large = db.scalar(select(questions.c.step_id).where(_IS_OPEN).offset(LARGE_INBOX).limit(1))
    return search_queries.cases_with_questions(db, search, COUNTED_MATCHES) if is_large else None


def _why_unable(uow: UnitOfWork, step_id: str, assignee: str) -> str | None:
    if assignee == "owner":
        return None
    if people_store.account(uow.db_of(step_id), assignee) is None:
        return "has no account here"
    mission_id = uow.jobs[ids.job_of(step_id)].mission_id
    return (
        None
        if people_store.can_answer(uow.db_of(step_id), mission_id, assignee)
        else "cannot answer in this mission"
    )
