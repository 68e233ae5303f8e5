"""What the engine should be driving, according to the ledger."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from casework.ledger.tables import cases


class Runnable(NamedTuple):
    shifts: list[str]
    """The shifts that hold a case."""
    due: dict[str, int]
    """For each job that has one, the time at which a case next needs a pass."""


def runnable(db: Connection, before: int | None) -> Runnable:
    """With `before`, leave out the timers that run out later."""
    shifts = db.scalars(select(cases.c.holder).where(cases.c.holder.is_not(None)).distinct()).all()
    due = cases.c.due_at.is_not(None) if before is None else cases.c.due_at < before
    # Grouping by an expression keeps SQLite on the small index of due cases.
    job_id = cases.c.job_id.concat("").label("job")
    earliest = select(job_id, func.min(cases.c.due_at)).where(due).group_by("job")
    return Runnable(list(shifts), dict(db.execute(earliest).tuples().all()))
