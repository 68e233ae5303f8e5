"""Keep the line of cases at each lock.

A lock belongs to its case and to no process, so no crash can leak it.
"""

from collections import defaultdict

from sqlalchemy import Connection, delete, func, insert, or_, select, update

from casework.core.ledger.changes import steps as step_changes
from casework.core.ledger.columns import within
from casework.core.ledger.hooks import IdFilter
from casework.core.ledger.rows import Lease, StepRow
from casework.core.ledger.tables import cases, steps
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.errors import Deadlock
from casework.core.model.status import OPEN, Status
from casework.features.locks.tables import locks

WATCHER = "locks"
_CASE_ID = func.substr(locks.c.step_id, 1, ids.CASE_ID_LENGTH)


def acquire(uow: UnitOfWork, lease: Lease, step: StepRow, key: str) -> StepRow:
    """Put a step at the end of a lock's line, and return it. It is completed if it has the lock."""
    job = uow.jobs[uow.require_lease(lease).job_id]
    line = select(func.max(locks.c.position)).filter_by(mission_id=job.mission_id, key=key)
    if (last := uow.db.scalar(line)) is not None:
        _refuse_deadlock(uow, lease.case_id, job.mission_id, key)
    uow.db.execute(
        insert(locks).values(step_id=step.id, mission_id=job.mission_id, key=key, position=(last or 0) + 1)
    )
    if WATCHER not in job.watched_by.split():
        job.watched_by = f"{job.watched_by} {WATCHER}".strip()
    step = step._replace(status=Status.ACTIVE, attempts=step.attempts + 1, ended_at=None, error=None)
    if last is None:
        step = step._replace(status=Status.COMPLETED, ended_at=uow.now)
    step_changes.save(uow, lease, step)
    return step


def release(uow: UnitOfWork, lease: Lease, step: StepRow, lock_step_id: str) -> None:
    step_changes.save(uow, lease, step)
    leave(uow, lock_step_id)


def give_up(uow: UnitOfWork, lease: Lease, step_id: str) -> None:
    """Leave the line because of a cancellation or an exception, whether or not the step has the lock."""
    uow.require_lease(lease)
    leave(uow, step_id)


def leave(uow: UnitOfWork, step_id: str) -> None:
    """Take a step out of its line, and give the lock to whoever is first now."""
    if (row := uow.db.execute(select(locks).filter_by(step_id=step_id)).first()) is None:
        return
    uow.db.execute(delete(locks).filter_by(step_id=step_id))
    uow.flush()
    line = select(steps.c.id, steps.c.status).join(locks, locks.c.step_id == steps.c.id)
    line = line.where(locks.c.mission_id == row.mission_id, locks.c.key == row.key).order_by(locks.c.position)
    while (first := uow.db.execute(line.limit(1)).first()) is not None and first.status != Status.COMPLETED:
        if first.status == Status.ACTIVE:
            uow.complete_step(first.id, "null")
            uow.wake(uow.cases[ids.case_of(first.id)])
            return
        uow.db.execute(delete(locks).filter_by(step_id=first.id))


def release_for_ended_cases(uow: UnitOfWork, job_id: str) -> None:
    uow.flush()
    ended = select(locks.c.step_id).join(cases, cases.c.id == _CASE_ID)
    ended = ended.where(within(locks.c.step_id, job_id), cases.c.status.not_in(OPEN))
    for step_id in uow.db_of(job_id).scalars(ended.order_by(locks.c.position.desc())).all():
        leave(uow, step_id)


def take_again(uow: UnitOfWork, case_id: str) -> None:
    """Have a case that is reopened take its locks again, so that no step of it runs outside them."""
    uow.flush()
    for step_id in uow.db.scalars(select(locks.c.step_id).where(within(locks.c.step_id, case_id))).all():
        leave(uow, step_id)
    of_locks = steps.c.key.startswith("lock") | steps.c.key.startswith("unlock")
    uow.db.execute(update(steps).where(within(steps.c.id, case_id), of_locks).values(status=Status.PENDING))


def holders(db: Connection, wanted: IdFilter) -> dict[str, str]:
    """Return, for each of the wanted steps that waits for a lock, the case that holds it."""
    other = locks.alias()
    first = select(other.c.step_id).where(
        other.c.mission_id == locks.c.mission_id, other.c.key == locks.c.key
    )
    holder = first.order_by(other.c.position).limit(1).scalar_subquery()
    rows = db.execute(select(locks.c.step_id, holder).where(wanted(locks.c.step_id)))
    return {step_id: ids.case_of(holder_id) for step_id, holder_id in rows if holder_id != step_id}


def _refuse_deadlock(uow: UnitOfWork, case_id: str, mission_id: str, key: str) -> None:
    """Raise `Deadlock` if a case ahead in this line waits for ours, directly or through other cases."""
    waiting_for_us = _with_delegators(uow, case_id)
    if not uow.db.scalar(
        select(locks.c.step_id).where(or_(*(within(locks.c.step_id, it) for it in waiting_for_us)))
    ):
        return
    lines: defaultdict[str, list[str]] = defaultdict(list)
    for row in uow.db.execute(select(locks).filter_by(mission_id=mission_id).order_by(locks.c.position)):
        lines[row.key].append(ids.case_of(row.step_id))
    # Each of these cases cannot go on before ours does, for lack of the locks on its path.
    paths = {it: list[str]() for it in waiting_for_us}
    unseen = list(paths)
    while unseen:
        blocked = unseen.pop()
        for other_key, line in lines.items():
            if blocked not in line:
                continue
            if other_key == key:
                raise Deadlock(_explain(key, paths[blocked], blocked == case_id))
            for behind in line[line.index(blocked) + 1 :]:
                for it in set(_with_delegators(uow, behind)) - paths.keys():
                    paths[it] = [*paths[blocked], other_key]
                    unseen.append(it)


def _with_delegators(uow: UnitOfWork, case_id: str) -> list[str]:
    """Return a case, and the cases that wait for it because they delegated its job."""
    step_id = uow.jobs[ids.job_of(case_id)].parent_step_id
    return [case_id, *(_with_delegators(uow, ids.case_of(step_id)) if step_id else ())]


def _explain(key: str, path: list[str], is_own: bool) -> str:
    if not path:
        who = "This case" if is_own else "The case that delegated this job"
        return f"{who} already has the lock {key!r}, so this would wait for ever. Take each lock once."
    awaited = " and ".join(map(repr, path))
    return (
        f"The lock {key!r} would never be free: a case ahead of this one waits for {awaited}, "
        "which this one has to give up first. Take locks in the same order everywhere."
    )
