"""Record which runner owns each slice of a job. Restate chooses it, and this record keeps out others."""

import json

from casework.core.ledger.hooks import GateHook
from casework.core.ledger.rows import Owner
from casework.core.ledger.states import JobState
from casework.core.ledger.unit_of_work import UnitOfWork

CRASHES_BEFORE_QUARANTINE = 3
"""After this many crashes a case runs apart from other such cases, and only those runs count against it."""


def set_owners(uow: UnitOfWork, job: JobState, owners: dict[int, Owner]) -> None:
    stored = json.dumps({number: it.runner_id for number, it in sorted(owners.items())}) if owners else None
    if stored != job.owners:
        job.owners = stored
        uow.changes.owner_changed.add(job.id)


def ask_for_owners(uow: UnitOfWork) -> None:
    """Ask for an owner for each job that this commit has woken, unless it has one."""
    for job in uow.jobs.several(sorted(uow.changes.woken)):
        if job.owners is None:
            uow.changes.slices_wanted.add(Owner(job.id, 0, "").name)


def release_crashed(uow: UnitOfWork, job_id: str, case_ids: set[str]) -> None:
    """Make cases due again whose passes were lost with their runner."""
    if not case_ids:
        return
    for case in uow.cases.several(sorted(case_ids)):
        case.holder, case.due_at = None, uow.now
        if case.crashes < CRASHES_BEFORE_QUARANTINE:
            case.crashes += 1
    for hook in uow.extensions.all(GateHook):
        hook.passes_lost(uow, job_id, case_ids)
    uow.changes.woken.add(job_id)
