"""Read, stop, pause, retry and delete jobs."""

import asyncio
import contextlib
from collections.abc import Iterable

from casework.core.ledger.changes import control, deleting
from casework.core.ledger.ledger import Ledger
from casework.core.ledger.queries import files
from casework.core.ledger.queries import jobs as queries
from casework.core.ledger.queries.common import PageRequest
from casework.core.ledger.queries.jobs import JobFilter
from casework.core.model.records import JobDetail, JobRecord, JobState, MissionRecord, Page, WarningRecord
from casework.core.model.roles import Role
from casework.core.model.status import Status
from casework.core.workspace.actor import Actor
from casework.features.inbox.redaction import redact_steps
from casework.features.jobs import store
from casework.features.jobs.case_queries import CaseFilter


async def stop(actor: Actor, job_id: str) -> JobRecord:
    """Interrupt the job's running steps and cancel all that waits."""
    ownership = await actor.find_job("job", job_id, Role.OPERATOR)
    await actor.write(
        actor.audit_entry("job.stop", job_id, ownership.mission_id),
        control.stop,
        job_id,
        actor.who.email,
        "job",
    )
    return await actor.job(job_id)


async def resume_stopped(actor: Actor, job_id: str) -> JobRecord:
    """Let a stopped job go on from where it was stopped."""
    ownership = await actor.find_job("job", job_id, Role.OPERATOR)
    audit_entry = actor.audit_entry("job.resume", job_id, ownership.mission_id, was="stopped")
    await actor.write(audit_entry, control.resume_stopped, job_id)
    return await actor.job(job_id)


async def pause(actor: Actor, job_id: str, paused: bool) -> JobRecord:
    """Let the steps in flight finish and begin no more, or go on again."""
    ownership = await actor.find_job("job", job_id, Role.OPERATOR)
    if paused:
        actor.workspace.registry.check_can_hold(ownership.agent)
    audit_entry = actor.audit_entry("job.pause" if paused else "job.resume", job_id, ownership.mission_id)
    await actor.write(audit_entry, control.pause, job_id, paused)
    return await actor.job(job_id)


async def retry(actor: Actor, job_id: str) -> JobRecord:
    """Run the failed cases again from their failed steps, and then the job's function."""
    ownership = await actor.find_job("job", job_id, Role.OPERATOR)
    await actor.write(actor.audit_entry("job.retry", job_id, ownership.mission_id), control.retry, job_id)
    return await actor.job(job_id)


async def delete(actor: Actor, job_id: str) -> None:
    """Delete a draft or an ended job, with its cases, steps, outputs, files and delegated jobs."""
    ownership = await actor.find_job("job", job_id, Role.ADMIN, unread=True)
    audit_entry = actor.audit_entry("job.delete", job_id, ownership.mission_id, agent=ownership.agent)
    left = await actor.write(audit_entry, deleting.delete_job, job_id)
    await discard_unused(actor.ledger, left)


async def discard_unused(ledger: Ledger, left: deleting.OrphanedBlobs) -> None:
    def discard() -> None:
        for name in ledger.read_now(files.unused_blobs, left.blobs):
            ledger.blobs.discard(name, left.last_used)

    await asyncio.to_thread(discard)


async def at_rest(actor: Actor, job_id: str, seconds: float) -> JobRecord:
    """Return the job once it has ended or needs a person, or as it is after `seconds`."""
    rested = actor.workspace.watch(
        lambda changes: job_id in changes.status_changed and job_id not in changes.busy
    )
    with rested as changed, contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while (job := await actor.job(job_id)).status in (Status.PENDING, Status.ACTIVE):
                await changed.wait()
                changed.clear()
            return job
    return await actor.job(job_id)


async def detail(actor: Actor, job_id: str) -> JobDetail:
    await actor.check_can_see("job", job_id)
    job = await actor.ledger.read(store.detail, job_id)
    redact_steps(actor, job.steps)
    return job


async def state(actor: Actor, job_id: str, wanted: CaseFilter, paging: PageRequest) -> JobState:
    await actor.check_can_see("job", job_id)
    found = await actor.ledger.read(store.state, job_id, wanted, paging)
    redact_steps(actor, [*found.job.steps, *(step for case in found.cases for step in case.steps)])
    return found


async def listing(actor: Actor, wanted: JobFilter, paging: PageRequest) -> Page[JobRecord]:
    return await actor.ledger.read(queries.many, actor.missions, actor.who.id, wanted, paging)


async def counts_with_paused(actor: Actor, missions: Iterable[MissionRecord]) -> dict[str, dict[str, int]]:
    """Return each mission's job counts, with the paused jobs apart from the status that they have."""
    paused, counts = await actor.ledger.read(queries.paused_counts), {}
    for mission in missions:
        own = {status: paused.get((mission.id, status), 0) for status in Status}
        others = {str(status): max(mission.counts[status] - own[status], 0) for status in Status}
        counts[mission.id] = others | {"paused": sum(own.values())}
    return counts


async def warnings_about(actor: Actor, case_id: str) -> list[WarningRecord]:
    ownership = await actor.find_job("case", case_id)
    return [
        it for it in await actor.ledger.read(store.warnings_of, ownership.job_id) if it.case_id == case_id
    ]
