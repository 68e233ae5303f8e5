"""Spawning workers, and letting as many run as the workspace allows.

A slot is not a thing of its own: the workers that have one are those whose cases have begun and not
ended. So the count is exact across runners, and a crash cannot leak one.
"""

from sqlalchemy import delete, insert, select, text

from casework.core.ledger.changes import attempts
from casework.core.ledger.changes.batches import add_to
from casework.core.ledger.changes.cancelling import cancel_case
from casework.core.ledger.hooks import Ticket
from casework.core.ledger.rows import BatchPlan, Lease, NewCase, StepRow
from casework.core.ledger.tables import batches, cases, steps
from casework.core.ledger.unit_of_work import Books
from casework.core.model import ids, json_text, limits
from casework.core.model.failure import Failure
from casework.core.model.status import OPEN, Status
from casework.kinds.chat.models import TIMED_OUT, WORKERS, Charter, Governance
from casework.kinds.chat.store import queries
from casework.kinds.chat.tables import WORKERS_OPEN, governance, threads

_WITH_OPEN_WORKERS = select(batches.c.id).where(text(WORKERS_OPEN))


def spawn(
    books: Books, lease: Lease, step: StepRow, ticket: Ticket, charter: Charter
) -> StepRow | attempts.Outdated:
    """Begin the step, and add the case of its worker, whose key is the step's id."""
    if (recorded := attempts.begin(books, lease, step, ticket)) is not step:
        return recorded
    job = books.jobs[ids.job_of(step.id)]
    title = f"Worker {sum(books.counts(job.id)[WORKERS].values()) + 1}"
    new = NewCase(WORKERS, title, "worker", "{}", charter.model_dump_json(), step.id)
    plan = BatchPlan(WORKERS, limits.AGENT_JOBS)
    _, number = add_to(books, job, ids.case_id(job.id, 2), plan, [new], False)
    books.cases[ids.case_id(job.id, number)].due_at = None
    _admit(books)
    return step


def time_out(books: Books, lease: Lease, worker_id: str) -> None:
    """Whether it is running, waits for a person, or never had a slot."""
    books.held(lease)
    if (case := books.cases[worker_id]).status in OPEN:
        why = "It had no slot in time." if case.status == Status.PENDING else "Its time ran out."
        cancel_case(books, case, Failure(type=TIMED_OUT, message=why).to_json())
        books.move(case, Status.FAILED)


def govern(books: Books, change: Governance) -> None:
    for name, value in change.model_dump(exclude_unset=True).items():
        books.db.execute(delete(governance).filter_by(name=name))
        books.db.execute(insert(governance).values(name=name, value=json_text.dump(value)))
    _admit(books)


def follow_ended_workers(books: Books) -> None:
    """At the end of each commit: their turns go on, and others get their slots."""
    if job_ids := [job_id for job_id, key in books.batches_with_ended_cases if key == WORKERS]:
        waiting = select(threads.c.turn_id).where(threads.c.id.in_(job_ids))
        for turn_id in books.db.scalars(waiting).all():
            books.wake(books.cases[str(turn_id)])
        _admit(books)


def _admit(books: Books) -> None:
    """In the order in which they were spawned."""
    books.flush()
    job_ids = list(map(ids.job_of, books.db.scalars(_WITH_OPEN_WORKERS)))
    counts = {job_id: books.counts(job_id)[WORKERS] for job_id in job_ids}
    running = sum(it[Status.ACTIVE] + it[Status.AWAITING] for it in counts.values())
    waiting = [job_id for job_id, it in counts.items() if it[Status.PENDING]]
    if waiting and (free := queries.governance_of(books.db).agent_jobs - running) > 0:
        pending = select(cases.c.id).join(steps, steps.c.id == cases.c.key)
        pending = pending.where(
            cases.c.job_id.in_(waiting), cases.c.lane == WORKERS, cases.c.status == Status.PENDING
        )
        for case_id in books.db.scalars(pending.order_by(steps.c.started_at, cases.c.id).limit(free)).all():
            books.move(books.cases[case_id], Status.ACTIVE)
            books.wake(books.cases[case_id])
