"""Read a job with its steps, its cases and its warnings."""

from sqlalchemy import Connection, func, select

from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import PageRequest
from casework.core.ledger.queries.jobs import one
from casework.core.ledger.tables import warnings
from casework.core.model import ids
from casework.core.model.records import JobCost, JobDetail, JobInformation, JobState, WarningRecord
from casework.features.events.store import unclaimed_event_warning
from casework.features.events.tables import events
from casework.features.jobs import case_queries
from casework.features.jobs.step_queries import steps_of

_SHOWN = 20


def warnings_of(db: Connection, job_id: str) -> list[WarningRecord]:
    recorded = select(warnings.c.text, warnings.c.case_id).where(within(warnings.c.id, job_id))
    found = [
        WarningRecord(text=text, case_id=case_id)
        for text, case_id in db.execute(recorded.order_by(warnings.c.id).limit(_SHOWN))
    ]
    unclaimed = select(events.c.name, func.min(events.c.case_id)).where(
        within(events.c.id, job_id), events.c.step_id.is_(None)
    )
    for name, case_id in db.execute(
        unclaimed.group_by(events.c.name).order_by(events.c.name).limit(_SHOWN)
    ).all():
        found.append(
            WarningRecord(text=unclaimed_event_warning(db, case_id or job_id, name), case_id=case_id)
        )
    return found


def detail(db: Connection, job_id: str) -> JobDetail:
    job, root_id = one(db, job_id), ids.root_id(job_id)
    information = JobInformation(cost=JobCost(total_cost=job.cost))
    steps = steps_of(db, [root_id])[root_id]
    return JobDetail(**dict(job), information=information, steps=steps, warnings=warnings_of(db, job_id))


def state(db: Connection, job_id: str, wanted: case_queries.CaseFilter, paging: PageRequest) -> JobState:
    job, part = detail(db, job_id), case_queries.details(db, job_id, wanted, paging)
    return JobState(job=job, cases=part.items, next=part.next)
