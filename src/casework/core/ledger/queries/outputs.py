"""Read outputs."""

from sqlalchemy import Connection, select

from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import AnyRow, PageRequest, found, page
from casework.core.ledger.rows import OutputRow
from casework.core.ledger.tables import outputs
from casework.core.model.records import OutputRecord, Page

SUMMARIES = select(*(column for column in outputs.c if column.name not in ("blob", "content")))


def record(row: AnyRow | OutputRow) -> OutputRecord:
    return OutputRecord(**row._asdict(), loaded=row.reference is None)


def summary(db: Connection, output_id: str) -> OutputRecord:
    return record(found(db.execute(SUMMARIES.where(outputs.c.id == output_id)).first(), "output", output_id))


def of_job(db: Connection, job_id: str, paging: PageRequest) -> Page[OutputRecord]:
    return page(db, SUMMARIES.where(within(outputs.c.id, job_id)), outputs.c.id, paging, record)


def one(db: Connection, output_id: str) -> OutputRow:
    row = db.execute(select(outputs).where(outputs.c.id == output_id)).first()
    return OutputRow(*found(row, "output", output_id))
