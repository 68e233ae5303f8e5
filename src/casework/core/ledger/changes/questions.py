"""Ask people and take their answers."""

from collections.abc import Sequence

from sqlalchemy import bindparam, select, update

from casework.core.ledger.change_sets import NEWS_FOR_PEOPLE
from casework.core.ledger.changes import cancelling, files, steps
from casework.core.ledger.rows import Lease, QuestionRow, StepRow
from casework.core.ledger.tables import questions
from casework.core.ledger.tables import steps as steps_table
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.errors import Conflict
from casework.core.model.status import Status

CLOSE_QUESTION = update(questions).where(
    questions.c.step_id == bindparam("step"), questions.c.closed_at.is_(None)
)


def ask(uow: UnitOfWork, lease: Lease, step: StepRow, question: QuestionRow) -> None:
    steps.save(uow, lease, step)
    uow.put(questions, question._replace(untold_since=uow.now))
    uow.changes.topics.add(NEWS_FOR_PEOPLE)


def answer(
    uow: UnitOfWork,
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
    change_open(uow, step_id, closed_at=uow.now, answer=values, answered_by=by)
    job = uow.jobs[ids.job_of(step_id)]
    files.use(uow, file_ids, job.id, job.mission_id)
    uow.patch(steps_table, step_id, answered_by=by)
    if fails:
        uow.patch(steps_table, step_id, status=Status.FAILED, ended_at=uow.now)
    elif result is None:
        uow.patch(steps_table, step_id, status=Status.PENDING, error=None)
    else:
        uow.patch(steps_table, step_id, error=None)
        uow.complete_step(step_id, result)
    uow.wake(uow.cases[ids.case_of(step_id)])


def supersede(uow: UnitOfWork, lease: Lease, step_id: str) -> None:
    """Note that a renamed step has taken the place of this `once` step, and withdraw its question."""
    uow.require_lease(lease)
    uow.patch(steps_table, step_id, once=None)
    cancelling.cancel_step(uow, step_id)


def change_open(uow: UnitOfWork, step_id: str, **columns: object) -> None:
    uow.flush()
    this = questions.c.step_id == step_id
    if (
        not uow.db_of(step_id)
        .execute(update(questions).where(this, questions.c.closed_at.is_(None)).values(columns))
        .rowcount
    ):
        raise already_closed(uow.db_of(step_id).scalar(select(questions.c.answered_by).where(this)))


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
