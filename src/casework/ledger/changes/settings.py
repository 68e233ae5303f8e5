"""Saving settings."""

from collections.abc import Collection, Sequence

from sqlalchemy import delete

from casework.ledger.books import Books
from casework.ledger.rows import SettingRow
from casework.ledger.tables import settings


def save(
    books: Books, agent: str, mission_id: str, rows: Sequence[SettingRow], cleared: Collection[str]
) -> None:
    books.flush()
    books.db.execute(
        delete(settings).filter_by(agent=agent, mission_id=mission_id).where(settings.c.name.in_(cleared))
    )
    for row in rows:
        books.put(settings, row)
    books.notice.messages = True
