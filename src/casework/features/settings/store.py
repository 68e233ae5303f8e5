"""Save settings."""

from collections.abc import Collection, Sequence

from sqlalchemy import delete, select

from casework.core.ledger.change_sets import NEWS_FOR_PEOPLE
from casework.core.ledger.rows import SettingRow
from casework.core.ledger.tables import settings
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.features.notifications.channel import Channel
from casework.features.notifications.store import notify_of_everything_open


def save(
    uow: UnitOfWork, agent: str, mission_id: str, rows: Sequence[SettingRow], cleared: Collection[str]
) -> None:
    uow.flush()
    had = set(uow.db.scalars(select(settings.c.name).filter_by(agent=agent, mission_id=mission_id)))
    switches = {channel.switch for channel in uow.extensions.all(Channel)}
    if not agent and switches & ({row.name for row in rows} - had):
        notify_of_everything_open(uow)
    uow.db.execute(
        delete(settings).filter_by(agent=agent, mission_id=mission_id).where(settings.c.name.in_(cleared))
    )
    for row in rows:
        uow.put(settings, row)
    uow.changes.topics.add(NEWS_FOR_PEOPLE)
