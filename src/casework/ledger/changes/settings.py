"""Saving settings."""

from collections.abc import Collection, Sequence

from sqlalchemy import delete, select

from casework.features.notifications.channel import Channel
from casework.ledger.books import Books
from casework.ledger.changes.messages import tell_of_everything
from casework.ledger.notices import NEWS_FOR_PEOPLE
from casework.ledger.rows import SettingRow
from casework.ledger.tables import settings


def save(
    books: Books, agent: str, mission_id: str, rows: Sequence[SettingRow], cleared: Collection[str]
) -> None:
    books.flush()
    had = set(books.db.scalars(select(settings.c.name).filter_by(agent=agent, mission_id=mission_id)))
    switches = {channel.switch for channel in books.extensions.all(Channel)}
    if not agent and switches & ({row.name for row in rows} - had):
        tell_of_everything(books)
    books.db.execute(
        delete(settings).filter_by(agent=agent, mission_id=mission_id).where(settings.c.name.in_(cleared))
    )
    for row in rows:
        books.put(settings, row)
    books.notice.topics.add(NEWS_FOR_PEOPLE)
