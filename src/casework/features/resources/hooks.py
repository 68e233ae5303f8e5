"""Lets steps read and write the rows that the ledger keeps for a mission's resources."""

from collections.abc import Sequence

from sqlalchemy import Connection

from casework.core.ledger.hooks import ResourceStorage
from casework.ledger.books import Books
from casework.ledger.changes import resources as changes
from casework.ledger.queries import resources as queries
from casework.ledger.rows import RowEdit


class LedgerResourceStorage(ResourceStorage):
    def read(self, db: Connection, mission_id: str, resource: str, key: str | None) -> dict[str, str]:
        if key is None:
            return queries.everything(db, mission_id, resource)
        return {it: data for it, (data, _) in queries.stored_rows(db, mission_id, resource, [key]).items()}

    def write(self, books: Books, mission_id: str, resource: str, edits: Sequence[RowEdit], by: str) -> None:
        changes.apply(books, mission_id, resource, edits, by)
