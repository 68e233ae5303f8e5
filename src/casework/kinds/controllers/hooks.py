"""Plugs the jobs that run elsewhere into commits, into retry and deletion, and into the console's pages."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import delete

from casework.core.ledger.columns import within
from casework.core.ledger.hooks import CommitListener, JobHook
from casework.core.ledger.states import CaseState
from casework.core.ledger.unit_of_work import CaseDriver, UnitOfWork
from casework.core.model import ids, limits
from casework.core.model.clock import SECOND
from casework.core.model.errors import Conflict
from casework.core.model.status import Status
from casework.core.workspace.actor import Actor
from casework.kinds.controllers import configuring, service
from casework.kinds.controllers.report_models import REPORTED
from casework.kinds.controllers.store.commit_state import RemoteJobs
from casework.kinds.controllers.tables import outbox, reported_cases, reported_jobs
from casework.web.extensions import PageExtension

_LONGEST_CALL = limits.ACTION_SECONDS * SECOND


class ReportedCases(CaseDriver, CommitListener):
    """Tells a job's controller soon when an answer, a stop or a pause has come for its cases."""

    key = REPORTED

    def wake(self, uow: UnitOfWork, case: CaseState) -> None:
        RemoteJobs.of(uow).to_sync.add(case.job_id)

    def before_commit(self, uow: UnitOfWork) -> None:
        remote = RemoteJobs.of(uow)
        roots = uow.cases.several([ids.root_id(it) for it in uow.changes.woken])
        woken = {root.job_id for root in roots if root.lane == REPORTED}
        interrupted = {it for it in uow.changes.interrupted if remote.may_be_followed(it)}
        for job in remote.next_calls.several(sorted(remote.to_sync | woken | interrupted)):
            if job.follow_at is not None:
                remote.call_at(job.id, uow.now)


class ReportedJobHooks(JobHook):
    def allows_bulk_retry(self, uow: UnitOfWork, job_id: str) -> bool:
        return RemoteJobs.of(uow).reported.get(job_id) is None

    def check_delete(self, uow: UnitOfWork, job_id: str) -> None:
        remote, job = RemoteJobs.of(uow), uow.jobs[job_id]
        if job.status != Status.CANCELLED or remote.next_calls[job_id].follow_at is None:
            return
        known = remote.reported[job_id]
        # A stop is counted before it is sent, and taken back if it did not arrive.
        may_be_taken_back = job.trouble and uow.now < (known.stopped_at or 0) + _LONGEST_CALL
        if not known.stops or may_be_taken_back:
            raise Conflict(f"The controller of job {job_id} has not yet been told to stop. Delete it later.")

    def delete_job(self, uow: UnitOfWork, job_id: str) -> None:
        for table in (reported_cases, outbox):
            uow.db.execute(delete(table).where(within(table.c.id, job_id)))
        uow.db.execute(delete(reported_jobs).filter_by(id=job_id))


class ControllersOnPages(PageExtension):
    """Lists the controllers on the settings page, and gives a job the tab of its configurator."""

    settings_section = "controller_settings.html"

    async def values(self, actor: Actor, template: str, context: Mapping[str, Any]) -> dict[str, Any]:
        if template == "settings.html":
            return {"controllers": service.listing(actor)}
        if context.get("frame") == "in_job.html" and configuring.is_offered(actor, context["job"]):
            tabs = {path: "Input" if path == "/configure" else it for path, it in context["tabs"].items()}
            return {"tabs": tabs | {"/configurator": "Configure"}}
        return {}
