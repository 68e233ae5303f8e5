"""Open, change and resolve alerts, and queue the messages about them."""

from functools import partial

from sqlalchemy import Connection, delete, insert, select, update

from casework.core.ledger.queries.common import AnyRow, Missions, PageRequest, among, as_record, found, page
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.errors import Conflict
from casework.core.model.records import Page
from casework.core.model.roles import Role
from casework.core.model.text import clean, clean_title
from casework.features.alerts.models import KINDS, AlertRecord, Group, Kind, Trouble
from casework.features.alerts.tables import alerts, subscriptions
from casework.features.notifications import store as outbox
from casework.features.people import store as people_store

_IS_OPEN = alerts.c.resolved_at.is_(None)
_TEXT_CHARS = 1_000


def one(db: Connection, missions: Missions, alert_id: str) -> AlertRecord:
    row = db.execute(
        select(alerts).where(alerts.c.id == alert_id, among(alerts.c.mission_id, missions))
    ).first()
    return as_record(AlertRecord, found(row, "alert", alert_id))


def many(db: Connection, missions: Missions, is_open: bool | None, paging: PageRequest) -> Page[AlertRecord]:
    query = select(alerts).where(among(alerts.c.mission_id, missions))
    if is_open is not None:
        query = query.where(_IS_OPEN if is_open else ~_IS_OPEN)
    return page(db, query, alerts.c.id, paging, partial(as_record, AlertRecord), descending=True)


def open_alerts(db: Connection) -> dict[Group, AnyRow]:
    return {
        Group(it.kind, it.mission_id, it.agent, it.cause): it
        for it in db.execute(select(alerts).where(_IS_OPEN))
    }


def columns_of(trouble: Trouble) -> dict[str, object]:
    title, text = clean_title(trouble.title), clean(trouble.text, _TEXT_CHARS)
    return {"title": title, "text": text, "path": trouble.path, "count": trouble.number}


def raise_alert(
    uow: UnitOfWork, channels: outbox.Channels, group: Group, trouble: Trouble, job_ids: str = ""
) -> None:
    alert_id, times = ids.new_id(), {"opened_at": uow.now, "changed_at": uow.now}
    uow.db.execute(
        insert(alerts).values(id=alert_id, job_ids=job_ids, **group._asdict(), **columns_of(trouble), **times)
    )
    _tell(uow, channels, "alert.opened", one(uow.db, None, alert_id))


def change(uow: UnitOfWork, alert: AnyRow | AlertRecord, **columns: object) -> None:
    uow.db.execute(update(alerts).filter_by(id=alert.id).values(columns))
    uow.changes.missions.update(filter(None, [alert.mission_id]))


def resolve(uow: UnitOfWork, channels: outbox.Channels, alert: AnyRow) -> None:
    change(uow, alert, resolved_at=uow.now)
    _tell(uow, channels, "alert.resolved", one(uow.db, None, alert.id))


def dismiss(uow: UnitOfWork, alert_id: str, by: str) -> None:
    """Take an alert off the home page. One about failed jobs ends, so that the next failure is told again."""
    if (alert := one(uow.db, None, alert_id)).resolved_at or alert.dismissed_by:
        raise Conflict("This alert is over, or somebody has dismissed it already.")
    change(uow, alert, dismissed_by=by, resolved_at=uow.now if alert.kind == "job_failed" else None)


def kinds_of(db: Connection, subscriber: str, by_default: bool) -> list[Kind]:
    stored = db.scalar(select(subscriptions.c.kinds).filter_by(subscriber=subscriber))
    return [it for it in KINDS if (by_default if stored is None else it in stored.split())]


def subscribe(uow: UnitOfWork, subscriber: str, kinds: list[Kind]) -> None:
    uow.db.execute(delete(subscriptions).filter_by(subscriber=subscriber))
    uow.db.execute(insert(subscriptions).values(subscriber=subscriber, kinds=" ".join(kinds)))


def _tell(uow: UnitOfWork, channels: outbox.Channels, type: str, alert: AlertRecord) -> None:
    least_role = Role.ADMIN if alert.mission_id is None else Role.VIEWER
    is_over = alert.resolved_at is not None
    data = {
        "mission_id": alert.mission_id,
        "least_role": least_role,
        "subject": f"Over: {alert.title}" if is_over else alert.title,
        "text": f"This is over. {alert.text}" if is_over else alert.text,
        "path": alert.path,
        "alert": alert.model_dump(mode="json"),
    }
    addresses = [
        person.email
        for person in people_store.wanting_messages(uow.db, alert.mission_id or "", least_role)
        if alert.kind in kinds_of(uow.db, person.id, Role(person.role).covers(Role.OPERATOR))
    ]
    for channel in channels:
        if alert.kind in kinds_of(uow.db, channel.name, True):
            for recipient in addresses if channel.is_personal else [channel.name]:
                outbox.post(uow, channel.name, recipient, type, data)
    uow.changes.missions.update(filter(None, [alert.mission_id]))
