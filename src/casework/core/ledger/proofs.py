"""Store the values by which a process finds out whether it has the same settings as the others."""

from sqlalchemy import Connection, select

from casework.core.ledger import bulk
from casework.core.ledger.tables import proofs
from casework.core.ledger.unit_of_work import UnitOfWork


def proof(db: Connection, name: str) -> str | None:
    value: str | None = db.scalar(select(proofs.c.value).filter_by(name=name))
    return value


def store_proof(uow: UnitOfWork, name: str, value: str) -> str:
    """Store a value unless one is stored under that name already, and return the one that is stored."""
    if (stored := proof(uow.db, name)) is None:
        bulk.insert(uow.transaction, proofs, {"name": name, "value": value})
    return value if stored is None else stored
