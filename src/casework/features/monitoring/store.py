"""Read the figures that metrics and traces need."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, FromClause, func, select, true

from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import AnyRow, all_statuses, value
from casework.core.ledger.rows import NEW
from casework.core.ledger.runner_sessions import runners_present
from casework.core.ledger.tables import cases, charges, jobs, missions, questions, steps
from casework.core.model import ids
from casework.core.model.records import Counts
from casework.core.model.status import Status
from casework.features.alerts.tables import alerts
from casework.features.costs.tables import spending
from casework.features.inbox.store import BY_JOB

_CANCELLED = 1_000
"""This many of a job's cancelled cases get a span, and as many of its cancelled steps."""


class Figures(NamedTuple):
    jobs: Counts
    questions: int
    running: int
    due: int
    due_since: int | None
    runners: int
    spent: list[tuple[str, str, int, int, int]]
    jobs_by_agent: Sequence[AnyRow]
    questions_by_agent: Sequence[AnyRow]
    alerts: Sequence[AnyRow]


class Ended(NamedTuple):
    id: str
    parent_id: str | None
    top_job_id: str
    agent: str
    title: str
    status: str
    cost: int
    started_at: int | None
    ended_at: int
    error: str | None
    is_tool_call: bool = False
    model: str = ""
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0


def figures(db: Connection, now: int) -> Figures:
    def count(source: FromClause, *conditions: ColumnElement[bool]) -> int:
        return db.scalar(select(func.count()).select_from(source).where(*conditions)) or 0

    def counts_by(
        source: FromClause, condition: ColumnElement[bool], *by: ColumnElement[str]
    ) -> Sequence[AnyRow]:
        return db.execute(select(*by, func.count()).select_from(source).where(condition).group_by(*by)).all()

    sums = (func.sum(spending.c[it]) for it in ("cost", "input_tokens", "output_tokens"))
    spent = select(spending.c.agent, spending.c.model, *sums).group_by(spending.c.agent, spending.c.model)
    return Figures(
        all_statuses(sum((Counter(value(it)) for it in db.scalars(select(missions.c.counts))), Counter())),
        count(questions, questions.c.closed_at.is_(None)),
        count(cases, cases.c.holder.is_not(None)),
        count(cases, cases.c.due_at <= now),
        db.scalar(select(func.min(cases.c.due_at)).where(cases.c.due_at > NEW, cases.c.due_at <= now)),
        len(runners_present(db)),
        [
            (agent, model, int(cost), int(sent), int(got))
            for agent, model, cost, sent, got in db.execute(spent)
        ],
        counts_by(jobs, true(), jobs.c.agent, jobs.c.status),
        counts_by(BY_JOB, questions.c.closed_at.is_(None), jobs.c.agent),
        counts_by(alerts, alerts.c.resolved_at.is_(None), alerts.c.agent, alerts.c.kind),
    )


def ended(db: Connection, some_ids: Sequence[str]) -> list[Ended]:
    """Return the jobs, cases and steps with these ids. What was cancelled in a job comes with the job."""
    root = cases.c.id == jobs.c.id + ids.root_id("")
    of_jobs = (
        select(jobs, cases.c.error).join(cases, root).where(jobs.c.id.in_(set(map(ids.job_of, some_ids))))
    )
    known, found = {row.id: row for row in db.execute(of_jobs)}, []
    chosen = [known[it] for it in some_ids if it in known and known[it].ended_at]
    for job in chosen:
        own = job.status, job.cost, job.started_at, job.ended_at, job.error
        found.append(Ended(job.id, job.parent_step_id, job.top_job_id, job.agent, job.agent, *own))
    for table in (cases, steps):
        columns = [table.c[it] for it in ("id", "title", "status", "cost", "started_at", "ended_at", "error")]
        query = select(*columns, table.c.digest, table.c.get("effect", table.c.id).label("effect"))
        rows = db.execute(query.where(table.c.id.in_(some_ids), table.c.status != Status.CANCELLED)).all()
        for job in chosen:
            rows = [
                *rows,
                *db.execute(
                    query.where(within(table.c.id, job.id), table.c.status == Status.CANCELLED).limit(
                        _CANCELLED
                    )
                ),
            ]
        for row in (
            it for it in rows if it.ended_at and not ids.is_root(it.id) and ids.job_of(it.id) in known
        ):
            job, above = known[ids.job_of(row.id)], row.id.rpartition("-")[0]
            title = row.title if table is steps or job.owner is None else ""  # A thread's turns are private.
            one = Ended(
                row.id, job.id if ids.is_root(above) else above, job.top_job_id, job.agent, title, *row[2:7]
            )
            found.append(
                _with_usage(db, one)
                if row.effect == "llm"
                else one._replace(is_tool_call=(row.digest or "").startswith(job.id))
            )
    return found


def _with_usage(db: Connection, step: Ended) -> Ended:
    sums = (func.sum(charges.c[it]) for it in ("input_tokens", "cached_tokens", "output_tokens"))
    model, *tokens = db.execute(
        select(func.max(charges.c.model), *sums).where(within(charges.c.id, step.id))
    ).one()
    return Ended(*step[:-4], model, *map(int, tokens)) if model else step
