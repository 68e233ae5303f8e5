"""Deletes what replays hold of a job together with the job."""

from sqlalchemy import delete, select

from casework.core.ledger.columns import within
from casework.core.ledger.hooks import JobHook
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.features.replays import store
from casework.features.replays.tables import replay_cases


class ReplayCleanup(JobHook):
    def delete_job(self, uow: UnitOfWork, job_id: str) -> None:
        of_job = within(replay_cases.c.case_id, job_id)
        affected = uow.db.scalars(select(replay_cases.c.replay_id).where(of_job).distinct()).all()
        uow.db.execute(delete(replay_cases).where(of_job))
        for replay_id in affected:
            if (
                uow.db.execute(select(replay_cases.c.case_id).filter_by(replay_id=replay_id).limit(1)).first()
                is None
            ):
                store.remove(uow, replay_id)
