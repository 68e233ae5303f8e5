"""Keep an output's content once it has been fetched."""

from sqlalchemy import update

from casework.core.ledger.rows import OutputRow
from casework.core.ledger.tables import outputs
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids


def keep(uow: UnitOfWork, output: OutputRow) -> None:
    uow.flush()
    uow.db.execute(update(outputs).filter_by(id=output.id).values(output._asdict()))
    uow.changes.changed.add(ids.job_of(output.id))
