"""Starts the jobs of schedules, and forgets a schedule's last job when that is deleted."""

from sqlalchemy import update

from casework.core.ledger.hooks import JobHook
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.workspace.workspace import Workspace
from casework.features.schedules.store import SCHEDULES_CHANGED, run_due
from casework.features.schedules.tables import schedules
from casework.features.triggers.trigger import Trigger


class Schedules(Trigger, JobHook):
    topic = SCHEDULES_CHANGED

    async def run(self, workspace: Workspace) -> int | None:
        return await workspace.ledger.write(run_due)

    def delete_job(self, uow: UnitOfWork, job_id: str) -> None:
        uow.db.execute(update(schedules).filter_by(last_job_id=job_id).values(last_job_id=None))
