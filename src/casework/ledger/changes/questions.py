"""Asking people and taking their answers."""

from collections.abc import Sequence

from sqlalchemy import bindparam, select, update

from casework.ledger.books import Books
from casework.ledger.changes import cancelling, files, steps, warnings
from casework.ledger.notices import NEWS_FOR_PEOPLE
from casework.ledger.queries import people
from casework.ledger.rows import Lease, QuestionRow, StepRow
from casework.ledger.tables import questions
from casework.ledger.tables import steps as steps_table
from casework.model import ids
from casework.model.errors import Conflict
from casework.model.status import Status

CLOSE_QUESTION = update(questions).where(
    questions.c.step_id == bindparam("step"), questions.c.closed_at.is_(None)
)


def ask(books: Books, lease: Lease, step: StepRow, question: QuestionRow) -> None:
    steps.save(books, lease, step)
    books.put(questions, question._replace(untold_since=books.now))
    books.notice.topics.add(NEWS_FOR_PEOPLE)


def _why_unable(books: Books, step_id: str, assignee: str) -> str | None:
    if assignee == "owner":
        return None
    if people.account(books.db, assignee) is None:
        return "has no account here"
    mission_id = books.jobs[ids.job_of(step_id)].mission_id
    return None if people.can_answer(books.db, mission_id, assignee) else "cannot answer in this mission"


def answer(
    books: Books,
    step_id: str,
    values: str,
    by: str,
    result: str | None,
    file_ids: Sequence[str],
    fails: bool = False,
) -> None:
    """Close an open question. Its step completes with `result`, or with None is free to run.

    With `fails`, a step whose outcome was in doubt fails with the error that it has.
    """
    _change_open(books, step_id, closed_at=books.now, answer=values, answered_by=by)
    job = books.jobs[ids.job_of(step_id)]
    files.use(books, file_ids, job.id, job.mission_id)
    if fails:
        books.patch(steps_table, step_id, status=Status.FAILED, ended_at=books.now)
    elif result is None:
        books.patch(steps_table, step_id, status=Status.PENDING, error=None)
    else:
        books.patch(steps_table, step_id, error=None)
        books.complete_step(step_id, result)
    books.wake(books.cases[ids.case_of(step_id)])


def supersede(books: Books, lease: Lease, step_id: str) -> None:
    """Note that a renamed step has taken the place of this `once` step, and withdraw its question."""
    books.held(lease)
    books.patch(steps_table, step_id, once=None)
    cancelling.cancel_step(books, step_id)


def assign(books: Books, step_id: str, assignee: str | None, notify: bool) -> None:
    _change_open(books, step_id, assignee=assignee, **{"untold_since": books.now} if notify else {})
    books.notice.changed.add(ids.job_of(step_id))
    books.notice.topics.add(NEWS_FOR_PEOPLE)


def _change_open(books: Books, step_id: str, **columns: object) -> None:
    books.flush()
    this = questions.c.step_id == step_id
    if not books.db.execute(
        update(questions).where(this, questions.c.closed_at.is_(None)).values(columns)
    ).rowcount:
        raise already_closed(books.db.scalar(select(questions.c.answered_by).where(this)))


def expire(books: Books, lease: Lease, ended: StepRow) -> StepRow:
    """End a question whose time is up as `ended`, unless an answer came first. Gives the step."""
    books.held(lease)
    step = steps.stored(books, ended.id)
    if step.status != Status.AWAITING:
        return step
    books.db.execute(update(questions).where(questions.c.step_id == step.id).values(closed_at=books.now))
    steps.save(books, lease, ended)
    return ended


def already_closed(answered_by: str | None) -> Conflict:
    if answered_by is None:
        return Conflict(
            "This question is closed: its time ran out or its case ended. Your answer was not used."
        )
    return Conflict(f"This question was already answered, by {answered_by}. Your answer was not used.")


def asked_anew() -> Conflict:
    return Conflict(
        "This step has been asked about again since you saw it. Your answer was not used. Look again."
    )


def ask_assignee(books: Books, lease: Lease, step: StepRow, question: QuestionRow) -> None:
    """Ask a question, with a notice and a warning if the person that it is assigned to cannot answer it."""
    books.held(lease)
    if question.assignee and (why := _why_unable(books, step.id, question.assignee)):
        notice = f"This is assigned to {question.assignee}, who {why}. Anybody in the mission can answer it."
        question = question._replace(notice=" ".join(filter(None, (question.notice, notice))))
        text = f"{step.title!r} was assigned to {question.assignee}, who {why}. Check the `assignee`."
        warnings.add(books, lease, text, f"assignee {question.assignee}")
    ask(books, lease, step, question)
