"""Read a job's warnings: those that its passes recorded, and those about events that no step has taken."""

from sqlalchemy import Connection, func, select

from casework.ledger.queries.events import unclaimed_event_warning
from casework.ledger.tables import events, warnings, within
from casework.model.records import WarningRecord

_SHOWN = 20


def of_job(db: Connection, job_id: str) -> list[WarningRecord]:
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
