"""Take in the jobs and cases that have ended: group failed jobs into alerts, and queue the
webhook's events.
"""

from collections.abc import Collection

from sqlalchemy import Connection, select, update

from casework.core.ledger.queries.common import AnyRow, without_snapshot
from casework.core.ledger.tables import cases, jobs
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.clock import SECOND
from casework.core.model.failure import Failure
from casework.core.model.status import Status
from casework.core.model.text import count
from casework.features.alerts import store
from casework.features.alerts.models import Group, Trouble
from casework.features.alerts.tables import alerts, endings
from casework.features.notifications import store as outbox

_ENDINGS_AT_ONCE, _JOBS_LISTED = 200, 100
_QUIET = 300 * SECOND
"""A later job that completes ends an alert only once no job has failed for its cause for this long."""
_BETWEEN_EVENTS = SECOND // 25
"""A flood of events is spread out, so that messages for people are sent in between."""
_UNTOLD = select(endings).filter_by(untold=True).order_by(endings.c.id)
_WITH_JOB = select(
    *(cases.c[it] for it in ("id", "title", "error", "job_id")),
    *(jobs.c[it] for it in ("agent", "mission_id", "parent_step_id")),
    jobs.c.title.label("job_title"),
).join_from(cases, jobs, (jobs.c.id == cases.c.job_id) & jobs.c.owner.is_(None))


@without_snapshot
def has_news(db: Connection) -> bool:
    return db.execute(_UNTOLD.limit(1)).first() is not None


def take_in(uow: UnitOfWork, channels: outbox.Channels, event_channels: Collection[str]) -> None:
    """Deal with the oldest endings that nobody has been told of. Private threads are left out."""
    uow.flush()
    for ending in (taken := uow.db.execute(_UNTOLD.limit(_ENDINGS_AT_ONCE)).all()):
        if event_channels:
            for case in uow.db.execute(_WITH_JOB.where(cases.c.id.in_(ending.failed_case_ids.split()))).all():
                _post_event(uow, event_channels, "case.failed", case)
        if ending.job_status == Status.COMPLETED:
            of_agent = {"mission_id": ending.mission_id, "agent": ending.agent, "resolved_at": None}
            uow.db.execute(
                update(alerts).filter_by(kind="job_failed", **of_agent).values(succeeded_at=ending.at)
            )
        if not (ending.job_status == Status.FAILED or (ending.job_status and event_channels)):
            continue
        if root := uow.db.execute(_WITH_JOB.where(cases.c.id == ids.root_id(ending.job_id))).first():
            _post_event(uow, event_channels, f"job.{ending.job_status}", root)
            # The failure of a delegated job is for the case that delegated it to deal with.
            if root.error and ending.job_status == Status.FAILED and root.parent_step_id is None:
                _count_failure(uow, channels, root)
    uow.db.execute(update(endings).where(endings.c.id.in_([it.id for it in taken])).values(untold=False))


def is_over(db: Connection, alert: AnyRow, now: int) -> bool:
    """Return whether an alert's jobs have all come right or are gone, or a later job has completed."""
    if alert.succeeded_at is not None and alert.changed_at + _QUIET <= now:
        return True
    theirs = select(jobs.c.id).where(jobs.c.id.in_(alert.job_ids.split()))
    return (
        db.scalar(theirs.where(jobs.c.status.not_in([Status.COMPLETED, Status.CANCELLED])).limit(1)) is None
    )


def _count_failure(uow: UnitOfWork, channels: outbox.Channels, root: AnyRow) -> None:
    group = Group("job_failed", root.mission_id, root.agent, Failure.model_validate_json(root.error).cause())
    if (alert := store.open_alerts(uow.db).get(group)) is None:
        trouble = Trouble(f"A job of {root.agent} has failed", group.cause, f"/jobs/{root.job_id}")
        store.raise_alert(uow, channels, group, trouble, root.job_id)
        return
    job_ids = dict.fromkeys([*alert.job_ids.split(), root.job_id])
    columns: dict[str, object] = {"changed_at": uow.now, "succeeded_at": None}
    if root.job_id not in alert.job_ids:
        number, path = alert._mapping["count"] + 1, f"/missions/{root.mission_id}?status=failed"
        trouble = Trouble(f"{count(number, 'job')} of {root.agent} have failed", group.cause, path, number)
        columns |= store.columns_of(trouble) | {"job_ids": " ".join(list(job_ids)[-_JOBS_LISTED:])}
    store.change(uow, alert, **columns)


def _post_event(uow: UnitOfWork, channels: Collection[str], type: str, row: AnyRow) -> None:
    noun, _, status = type.partition(".")
    its_id, title = (row.job_id, row.job_title) if noun == "job" else (row.id, row.title)
    error = str(Failure.model_validate_json(row.error)) if row.error and status == Status.FAILED else None
    data = {
        "id": its_id,
        "job_id": row.job_id,
        "mission_id": row.mission_id,
        "agent_slug": row.agent,
        "title": title,
        "status": status,
        "error": error,
        "subject": f"The {noun} {title} has {status}",
        "text": error or "",
        "path": f"/{noun}s/{its_id}",
    } | ({"case_id": row.id} if noun == "case" else {})
    for channel in channels:
        outbox.post(uow, channel, channel, type, data, apart=_BETWEEN_EVENTS)
