"""Saving settings."""

from collections.abc import Collection, Sequence

from sqlalchemy import delete, select

from casework.ledger.books import Books
from casework.ledger.changes.messages import tell_of_everything
from casework.ledger.rows import SettingRow
from casework.ledger.tables import settings

_CHANNELS = {"smtp_host", "webhook_url"}
"""Each of these workspace settings turns a channel for notifications on."""


def save(
    books: Books, agent: str, mission_id: str, rows: Sequence[SettingRow], cleared: Collection[str]
) -> None:
    books.flush()
    had = set(books.db.scalars(select(settings.c.name).filter_by(agent=agent, mission_id=mission_id)))
    if not agent and _CHANNELS & ({row.name for row in rows} - had):
        tell_of_everything(books)
    books.db.execute(
        delete(settings).filter_by(agent=agent, mission_id=mission_id).where(settings.c.name.in_(cleared))
    )
    for row in rows:
        books.put(settings, row)
    books.notice.messages = True
