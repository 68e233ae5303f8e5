"""Record uploads, and the jobs, schedules and missions that use them."""

from collections.abc import Iterable

from sqlalchemy import insert, literal, select

from casework.core.ledger import bulk
from casework.core.ledger.rows import FileRow
from casework.core.ledger.tables import file_uses, files
from casework.core.ledger.unit_of_work import UnitOfWork

_COLUMNS = ("file_id", "holder_id", "mission_id")


def add(uow: UnitOfWork, row: FileRow) -> None:
    bulk.insert(uow.transaction, files, row._asdict() | {"created_at": uow.now})


def add_for_job(uow: UnitOfWork, row: FileRow, job_id: str, mission_id: str) -> None:
    """Add a file that a step has received, and keep it for as long as its job exists."""
    add(uow, row)
    use(uow, [row.id], job_id, mission_id)


def use(uow: UnitOfWork, file_ids: Iterable[str], holder_id: str, mission_id: str) -> None:
    """Keep files for as long as the holder exists, and let its mission's people see them."""
    if rows := [(file_id, holder_id, mission_id) for file_id in set(file_ids)]:
        bulk.upsert(uow.transaction, file_uses, _COLUMNS, rows)


def share(uow: UnitOfWork, holder_id: str, with_id: str) -> None:
    uses = select(file_uses.c.file_id, literal(with_id), file_uses.c.mission_id).filter_by(
        holder_id=holder_id
    )
    uow.db.execute(insert(file_uses).from_select(_COLUMNS, uses))
