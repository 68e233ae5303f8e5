"""Keeping an output's content once it has been fetched."""

from sqlalchemy import update

from casework.ledger.books import Books
from casework.ledger.rows import OutputRow
from casework.ledger.tables import outputs
from casework.model import ids


def keep(books: Books, output: OutputRow) -> None:
    books.flush()
    books.db.execute(update(outputs).filter_by(id=output.id).values(output._asdict()))
    books.notice.changed.add(ids.job_of(output.id))
