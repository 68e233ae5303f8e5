"""Lets steps read and write the rows that the ledger keeps for a mission's resources."""

from collections.abc import Sequence

from sqlalchemy import Connection

from casework.core.ledger.hooks import ResourceStorage
from casework.core.ledger.rows import RowEdit
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.features.resources import store


class LedgerResourceStorage(ResourceStorage):
    def read(self, db: Connection, mission_id: str, resource: str, key: str | None) -> dict[str, str]:
        if key is None:
            return store.everything(db, mission_id, resource)
        return {it: data for it, (data, _) in store.stored_rows(db, mission_id, resource, [key]).items()}

    def write(
        self, uow: UnitOfWork, mission_id: str, resource: str, edits: Sequence[RowEdit], by: str
    ) -> None:
        store.apply(uow, mission_id, resource, edits, by)
