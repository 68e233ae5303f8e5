"""Read what processes that share a ledger know of each other."""

from sqlalchemy import Connection, select

from casework.core.ledger.rows import RunnerRow
from casework.core.ledger.tables import proofs, runners


def all_runners(db: Connection) -> list[RunnerRow]:
    """Return the runners, beginning with the one that has been there longest."""
    return [
        RunnerRow(*row) for row in db.execute(select(runners).order_by(runners.c.joined_at, runners.c.id))
    ]


def proof(db: Connection, name: str) -> str | None:
    value: str | None = db.scalar(select(proofs.c.value).filter_by(name=name))
    return value
