"""Reading outputs."""

from sqlalchemy import Connection, select

from casework.ledger.queries.common import AnyRow, found
from casework.ledger.rows import OutputRow
from casework.ledger.tables import outputs
from casework.model.records import OutputRecord

SUMMARIES = select(*(outputs.c[name] for name in OutputRecord.model_fields))


def record(row: AnyRow) -> OutputRecord:
    return OutputRecord(**row._asdict())


def summary(db: Connection, output_id: str) -> OutputRecord:
    return record(found(db.execute(SUMMARIES.where(outputs.c.id == output_id)).first(), "output", output_id))


def one(db: Connection, output_id: str) -> OutputRow:
    row = db.execute(select(outputs).where(outputs.c.id == output_id)).first()
    return OutputRow(*found(row, "output", output_id))
