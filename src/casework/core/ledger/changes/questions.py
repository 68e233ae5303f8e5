"""Asking people and taking their answers."""

from collections.abc import Sequence

from sqlalchemy import bindparam, select, update

from casework.core.ledger.change_sets import NEWS_FOR_PEOPLE
from casework.core.ledger.changes import cancelling, files, steps
from casework.core.ledger.rows import Lease, QuestionRow, StepRow
from casework.core.ledger.tables import questions
from casework.core.ledger.tables import steps as steps_table
from casework.core.ledger.unit_of_work import Books
from casework.core.model import ids
from casework.core.model.errors import Conflict
from casework.core.model.status import Status

CLOSE_QUESTION = update(questions).where(
    questions.c.step_id == bindparam("step"), questions.c.closed_at.is_(None)
)


def ask(books: Books, lease: Lease, step: StepRow, question: QuestionRow) -> None:
    steps.save(books, lease, step)
    books.put(questions, question._replace(untold_since=books.now))
    books.notice.topics.add(NEWS_FOR_PEOPLE)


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
    change_open(books, step_id, closed_at=books.now, answer=values, answered_by=by)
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


def change_open(books: Books, step_id: str, **columns: object) -> None:
    books.flush()
    this = questions.c.step_id == step_id
    if not books.db.execute(
        update(questions).where(this, questions.c.closed_at.is_(None)).values(columns)
    ).rowcount:
        raise already_closed(books.db.scalar(select(questions.c.answered_by).where(this)))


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
