"""Starting, stopping and retrying jobs."""

import json

from sqlalchemy import bindparam, delete, insert, select, update

from casework.ledger.books import Books
from casework.ledger.changes.batches import insert_cases
from casework.ledger.changes.cancelling import GAVE_WAY, cancel_job
from casework.ledger.queries.jobs import started_with
from casework.ledger.rows import JobState, NewCase, NewJob
from casework.ledger.tables import batches, cases, job_inputs, jobs, outputs, span, steps, within
from casework.model import ids
from casework.model.errors import Conflict, Invalid
from casework.model.failure import Failure
from casework.model.status import OPEN, Status

_INSERT_JOB = insert(jobs)
_INSERT_INPUT = insert(job_inputs)


def start(books: Books, mission_id: str, new: NewJob) -> tuple[str, Status]:
    """Make a job, or find the one that its idempotency key made before."""
    if new.idempotency_key and (found := started_with(books.db, new.idempotency_key, new.request_digest)):
        return found
    mission = books.missions[mission_id]
    if mission.agents is not None and new.agent not in json.loads(mission.agents):
        raise Invalid(
            f"The agent {new.agent!r} is not one of mission {mission_id}'s agents. "
            "Add it to the mission, or choose another mission."
        )
    return insert_job(books, mission_id, new, None), Status.PENDING


def insert_job(books: Books, mission_id: str, new: NewJob, parent_step_id: str | None) -> str:
    job_id = ids.new_id()
    parent = books.jobs[ids.job_of(parent_step_id)] if parent_step_id else None
    columns = new._asdict() | {
        "id": job_id,
        "mission_id": mission_id,
        "parent_step_id": parent_step_id,
        "top_job_id": parent.top_job_id if parent else job_id,
        "depth": parent.depth + 1 if parent else 0,
        "status": Status.PENDING,
        "counts": "{}",
        "created_at": books.now,
        **dict.fromkeys(("cost", "round", "case_count", "batch_count"), 0),
    }
    books.db.execute(_INSERT_INPUT, {"job_id": job_id, "input": columns.pop("input")})
    books.db.execute(_INSERT_JOB, columns)
    root = NewCase(lane="", title=new.title, function="", metadata="{}", input="null")
    insert_cases(books, job_id, None, 0, [root])
    books.recount_job(books.jobs[job_id], None, Status.PENDING)
    return job_id


def stop(books: Books, job_id: str, by: str) -> None:
    """Cancel a job and all that is open in it. Stopping a stopped job changes nothing."""
    status = books.cases[ids.root_id(books.jobs[job_id].id)].status
    if status in OPEN:
        cancel_job(books, job_id, Failure(type="Stopped", message=f"{by} stopped the job."))
    elif status != Status.CANCELLED:
        raise Conflict(f"Job {job_id} has already ended as {status}, so there is nothing to stop.")


def retry(books: Books, job_id: str) -> None:
    """Run the failed cases again from their failed steps, and then the job's function."""
    job = books.jobs[job_id]
    root = books.cases[ids.root_id(job_id)]
    books.flush()
    again = (cases.c.status == Status.FAILED) | (cases.c.error == GAVE_WAY)
    found = books.db.execute(select(cases.c.id, cases.c.error).where(within(cases.c.id, job_id), again)).all()
    if not found:
        raise Conflict(f"Nothing in job {job_id} has failed, so there is nothing to retry.")
    books.cases.load(row.id for row in found)
    for case_id in {row.id for row in found} | {root.id}:
        case = books.cases[case_id]
        if case.status not in OPEN:
            books.move(case, Status.PENDING if case.batch_id else Status.ACTIVE)
            books.patch(cases, case_id, result=None, error=None)
            case.crashes, case.due_at = 0, books.now
    _reset_steps(books, [step for row in found for step in Failure.model_validate_json(row.error).steps])
    if any(row.id != root.id for row in found):
        _begin_round(books, job)
    books.wake(root)


def _begin_round(books: Books, job: JobState) -> None:
    job.round += 1
    halted = select(batches.c.id).where(within(batches.c.id, job.id), batches.c.halted)
    for batch_id in books.db.scalars(halted).all():
        books.batches[batch_id].halted = False


def _reset_steps(books: Books, step_ids: list[str]) -> None:
    """Make failed steps runnable. Their attempts, costs and logs stay."""
    if not step_ids:
        return
    books.db.execute(
        update(steps)
        .where(steps.c.id == bindparam("step"))
        .values(status=Status.PENDING, failures=0, error=None, ended_at=None, wake_at=None),
        [{"step": step_id} for step_id in step_ids],
    )
    books.db.execute(delete(outputs).where(within(outputs.c.id)), list(map(span, step_ids)))
