"""Find the jobs that the engine should be driving, according to the ledger."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from casework.core.ledger.rows import Owner, owners_of
from casework.core.ledger.tables import cases, jobs


class Runnable(NamedTuple):
    owners: list[Owner]
    due: dict[str, int]
    """This gives, for each job, the time at which one of its cases next needs a pass."""


def runnable(db: Connection, before: int, agents: Collection[str]) -> Runnable:
    """Return what is running, and what is due before a time.

    Paused jobs and the jobs of other agents are left out.
    """
    owned = db.execute(select(jobs.c.id, jobs.c.owners).where(jobs.c.owners.is_not(None)))
    owners = [owner for job_id, stored in owned for owner in owners_of(job_id, stored).values()]
    # Grouping by an expression keeps SQLite on the small index of due cases.
    job_id = cases.c.job_id.concat("").label("job")
    due = (
        select(job_id, func.min(cases.c.due_at).label("at"))
        .where(cases.c.due_at < before)
        .group_by("job")
        .subquery()
    )
    ours = (
        select(due.c.job, due.c.at)
        .join(jobs, jobs.c.id == due.c.job)
        .where(jobs.c.agent.in_(agents) | jobs.c.version.is_not(None), ~jobs.c.paused)
    )
    return Runnable(owners, dict(db.execute(ours).all()))
