"""Keeping an output's content once it has been fetched."""

from sqlalchemy import update

from casework.core.ledger.rows import OutputRow
from casework.core.ledger.tables import outputs
from casework.core.ledger.unit_of_work import Books
from casework.core.model import ids


def keep(books: Books, output: OutputRow) -> None:
    books.flush()
    books.db.execute(update(outputs).filter_by(id=output.id).values(output._asdict()))
    books.notice.changed.add(ids.job_of(output.id))
