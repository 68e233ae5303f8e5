"""Spawn workers, and let as many run as the workspace allows.

A slot is not a thing of its own: the workers that have one are those whose cases have begun and not ended. So
the count is exact across runners, and a crash cannot leak one.
"""

from sqlalchemy import delete, insert, select, text

from casework.core.ledger.changes import attempts
from casework.core.ledger.changes.batches import add_to
from casework.core.ledger.changes.cancelling import cancel_case
from casework.core.ledger.hooks import GateRequest
from casework.core.ledger.rows import BatchPlan, Lease, NewCase, StepRow
from casework.core.ledger.tables import batches, cases, steps
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text, limits
from casework.core.model.failure import Failure
from casework.core.model.status import OPEN, Status
from casework.kinds.chat.models import TIMED_OUT, WORKERS, Governance, WorkerSpec
from casework.kinds.chat.store import queries
from casework.kinds.chat.tables import WORKERS_OPEN, governance, threads

_WITH_OPEN_WORKERS = select(batches.c.id).where(text(WORKERS_OPEN))


def spawn(
    uow: UnitOfWork, lease: Lease, step: StepRow, gate_request: GateRequest, worker_spec: WorkerSpec
) -> StepRow | attempts.RulesChanged:
    """Begin the step, and add the case of its worker, whose key is the step's id."""
    if (recorded := attempts.begin(uow, lease, step, gate_request)) is not step:
        return recorded
    job = uow.jobs[ids.job_of(step.id)]
    title = f"Worker {sum(uow.counts(job.id)[WORKERS].values()) + 1}"
    new = NewCase(WORKERS, title, "worker", "{}", worker_spec.model_dump_json(), step.id)
    plan = BatchPlan(WORKERS, limits.AGENT_JOBS)
    _, number = add_to(uow, job, ids.case_id(job.id, 2), plan, [new], False)
    uow.cases[ids.case_id(job.id, number)].due_at = None
    _admit(uow)
    return step


def time_out(uow: UnitOfWork, lease: Lease, worker_id: str) -> None:
    """Fail a worker whose time is up, whether it is running, waits for a person, or never had a slot."""
    uow.require_lease(lease)
    if (case := uow.cases[worker_id]).status in OPEN:
        why = "It had no slot in time." if case.status == Status.PENDING else "Its time ran out."
        cancel_case(uow, case, Failure(type=TIMED_OUT, message=why).to_json())
        uow.move(case, Status.FAILED)


def govern(uow: UnitOfWork, change: Governance) -> None:
    for name, value in change.model_dump(exclude_unset=True).items():
        uow.db.execute(delete(governance).filter_by(name=name))
        uow.db.execute(insert(governance).values(name=name, value=json_text.dump(value)))
    _admit(uow)


def follow_ended_workers(uow: UnitOfWork) -> None:
    """Wake the turns whose workers have ended in this commit, and give the free slots to other workers."""
    if job_ids := [job_id for job_id, key in uow.batches_with_ended_cases if key == WORKERS]:
        waiting = select(threads.c.turn_id).where(threads.c.id.in_(job_ids))
        for turn_id in uow.db.scalars(waiting).all():
            uow.wake(uow.cases[str(turn_id)])
        _admit(uow)


def _admit(uow: UnitOfWork) -> None:
    """Give the free slots to waiting workers, in the order in which they were spawned."""
    uow.flush()
    job_ids = list(map(ids.job_of, uow.db.scalars(_WITH_OPEN_WORKERS)))
    counts = {job_id: uow.counts(job_id)[WORKERS] for job_id in job_ids}
    running = sum(it[Status.ACTIVE] + it[Status.AWAITING] for it in counts.values())
    waiting = [job_id for job_id, it in counts.items() if it[Status.PENDING]]
    if waiting and (free := queries.governance_of(uow.db).agent_jobs - running) > 0:
        pending = select(cases.c.id).join(steps, steps.c.id == cases.c.key)
        pending = pending.where(
            cases.c.job_id.in_(waiting), cases.c.lane == WORKERS, cases.c.status == Status.PENDING
        )
        for case_id in uow.db.scalars(pending.order_by(steps.c.started_at, cases.c.id).limit(free)).all():
            uow.move(uow.cases[case_id], Status.ACTIVE)
            uow.wake(uow.cases[case_id])
