"""Make jobs, configure drafts and start them."""

import json
from collections.abc import Sequence

from sqlalchemy import update

from casework.core.ledger import bulk
from casework.core.ledger.changes import audit, files
from casework.core.ledger.changes.batches import insert_cases
from casework.core.ledger.changes.cancelling import cancel_job
from casework.core.ledger.queries.jobs import started_with
from casework.core.ledger.rows import NEW, NewCase, NewJob
from casework.core.ledger.states import JobState
from casework.core.ledger.tables import cases, job_inputs, jobs
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.ledger.working_set import DESCRIPTION_CHARS
from casework.core.model import ids
from casework.core.model.errors import Conflict, Invalid
from casework.core.model.failure import Failure
from casework.core.model.status import Status


def create(uow: UnitOfWork, mission_id: str, new: NewJob, file_ids: Sequence[str] = ()) -> tuple[str, Status]:
    """Make a job, or find the one that its idempotency key made before."""
    # The key's unique index catches a job that is being made at the same time.
    key, db = new.idempotency_key, uow.transaction.committed
    if key and (found := started_with(db(), key, new.request_digest)):
        return found
    check_agent(uow, mission_id, new.agent)
    job_id = insert_job(uow, mission_id, new, None)
    files.use(uow, file_ids, job_id, mission_id)
    action = "job.draft" if new.draft else "job.start"
    audit.record(uow, audit.AuditEntry(new.started_by, action, job_id, mission_id, {"agent": new.agent}))
    return job_id, Status.PENDING


def check_agent(uow: UnitOfWork, mission_id: str, agent: str) -> None:
    mission = uow.mission(mission_id)
    if mission.agents is not None and agent not in json.loads(mission.agents):
        raise Invalid(
            f"The agent {agent!r} is not one of the agents of the mission {mission.name!r}. "
            "Add it to the mission, or choose another mission."
        )


def insert_job(uow: UnitOfWork, mission_id: str, new: NewJob, parent_step_id: str | None) -> str:
    job_id = ids.new_id()
    parent = uow.jobs[ids.job_of(parent_step_id)] if parent_step_id else None
    job = JobState(
        id=job_id,
        mission_id=mission_id,
        agent=new.agent,
        title=new.title,
        started_by=new.started_by,
        source=new.source,
        parent_step_id=parent_step_id,
        top_job_id=parent.top_job_id if parent else job_id,
        depth=parent.depth + 1 if parent else 0,
        draft=new.draft,
        paused=parent.paused if parent else False,
    )
    fixed = {it: getattr(new, it) for it in ("idempotency_key", "request_digest", "start_at", "owner")}
    uow.job_rows.add_job(job, fixed | {"created_at": uow.now})
    if not (new.draft or new.start_at) and len(new.input) <= DESCRIPTION_CHARS:
        uow.job_rows.kept(job_id).input = new.input
    bulk.insert(uow.transaction, job_inputs, {"job_id": job_id, "input": new.input, "timing": new.timing})
    root = NewCase(lane="", title=new.title, function="", metadata="{}", input="null")
    insert_cases(uow, job_id, None, 0, [root])
    if new.draft or new.start_at:
        uow.cases[ids.root_id(job_id)].due_at = None if new.draft else new.start_at
    uow.recount_job(uow.jobs[job_id], None, Status.PENDING)
    uow.jobs_to_update.add(job_id)
    return job_id


def configure(
    uow: UnitOfWork,
    job_id: str,
    revision: int,
    input: str,
    title: str | None,
    file_ids: Sequence[str],
    timing: str | None,
) -> None:
    job = _not_begun(uow, job_id, revision)
    if not job.draft:
        raise Conflict(f"Job {job_id} has been started, so its input is fixed. Run it again as a new job.")
    job.revision += 1
    uow.db_of(job_id).execute(update(job_inputs).where(job_inputs.c.job_id == job_id).values(input=input))
    if timing is not None:
        uow.db_of(job_id).execute(
            update(job_inputs).where(job_inputs.c.job_id == job_id).values(timing=timing)
        )
    if title is not None:
        job.title = title
        uow.patch(cases, ids.root_id(job_id), title=title)
    files.use(uow, file_ids, job_id, job.mission_id)
    uow.jobs_to_update.add(job_id)


def start(uow: UnitOfWork, job_id: str, revision: int, input: str, start_at: int | None, by: str) -> None:
    """Start a draft, or give a job that waits for its time another."""
    job = _not_begun(uow, job_id, revision)
    job.draft, job.started_by = False, by
    uow.db_of(job_id).execute(update(job_inputs).where(job_inputs.c.job_id == job_id).values(input=input))
    uow.patch(jobs, job_id, start_at=start_at)
    uow.cases[ids.root_id(job_id)].due_at = start_at or NEW
    uow.changes.woken.add(job_id)
    uow.jobs_to_update.add(job_id)


def close_draft(uow: UnitOfWork, job_id: str, revision: int, why: str) -> None:
    if not _not_begun(uow, job_id, revision).draft:
        raise Conflict(f"Job {job_id} has been started meanwhile. Look at it.")
    cancel_job(uow, job_id, Failure(type="Stopped", message=why))


def _not_begun(uow: UnitOfWork, job_id: str, revision: int) -> JobState:
    job = uow.jobs[job_id]
    if (status := uow.cases[ids.root_id(job_id)].status) != Status.PENDING:
        raise Conflict(f"Job {job_id} is no longer pending: it is {status}. Run it again as a new job.")
    if revision != job.revision:
        raise Conflict(
            f"Somebody has saved revision {job.revision} of this job, and you had {revision}, so nothing "
            "was changed. Look at theirs, and send yours again."
        )
    return job
