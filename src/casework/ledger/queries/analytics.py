"""The figures of a job or a mission. These read every step in it, so they have pages of their own."""

from collections import Counter

from sqlalchemy import BigInteger, Column, ColumnElement, Connection, Join, case, cast, func, select

from casework.ledger.queries.common import AnySelect, all_statuses, value
from casework.ledger.tables import cases, jobs, missions, questions, steps
from casework.model.analytics import Analytics, Cause, Period, StepFigures, WaitFigures
from casework.model.clock import SECOND, to_datetime
from casework.model.money import to_dollars
from casework.model.status import Status

_PERIODS = (1, 5, 15, 60, 300, 900, 3_600, 21_600, 86_400, 604_800, 2_592_000)
_MOST_PERIODS = 40
_TOP = 10
_CAUSES = 50
_UNPRICED = select(missions.c.unpriced)


def figures(db: Connection, mission_id: str, job_id: str | None, now: int) -> Analytics:
    """Of one job, or without one, of all the jobs of the mission."""
    chosen = jobs.c.mission_id == mission_id if job_id is None else jobs.c.id == job_id
    of_cases = select().select_from(_inside(cases.c.id)).where(chosen, cases.c.batch_id.is_not(None))
    of_steps = select().select_from(_inside(steps.c.id)).where(chosen)
    if job_id is None:  # a delegated job's own steps already have its cost
        of_steps = of_steps.where(steps.c.activity == "operation")

    counts: Counter[str] = Counter()
    for stored in db.scalars(select(jobs.c.counts).where(chosen)):
        counts = sum(map(Counter, value(stored).values()), counts)
    mean, most, first, last, ended = db.execute(
        of_cases.add_columns(
            func.avg(cases.c.cost),
            func.max(cases.c.cost),
            func.min(cases.c.started_at),
            func.max(cases.c.ended_at),
            func.count(case((cases.c.status.in_((Status.COMPLETED, Status.FAILED)), 1))),
        )
    ).one()
    by_title, (period, periods) = _steps(db, of_steps), _periods(db, chosen, of_cases, of_steps, now)
    cost = sum((step.cost for step, _ in by_title), to_dollars(0))
    unpriced = int(
        db.scalar(select(jobs.c.unpriced).where(chosen) if job_id else _UNPRICED.filter_by(id=mission_id))
        or 0
    )
    return Analytics(
        counts=all_statuses(counts),
        cost=cost if cost or not unpriced else None,
        unpriced=unpriced,
        mean_case_cost=to_dollars(round(mean or 0)),
        most_case_cost=to_dollars(most or 0),
        cases_per_hour=ended * 3_600 * SECOND / (last - first) if ended and last > first else None,
        period_seconds=period,
        periods=periods,
        dearest_steps=sorted((s for s, _ in by_title if s.cost), key=lambda s: -s.cost)[:_TOP],
        slowest_steps=sorted((s for s, works in by_title if works), key=lambda s: -s.mean_seconds)[:_TOP],
        waits=_waits(db, chosen, now),
        failures=_failures(db, of_cases if job_id else of_cases.where(jobs.c.owner.is_(None))),
    )


def _inside(column: Column[str]) -> Join:
    return jobs.join(column.table, (column > jobs.c.id + "-") & (column < jobs.c.id + "."))


def _steps(db: Connection, of_steps: AnySelect) -> list[tuple[StepFigures, bool]]:
    """Each with whether it runs a function, as opposed to waiting."""
    took = steps.c.ended_at - steps.c.started_at
    works = func.max(case((steps.c.key.startswith("step"), 1), else_=0))
    columns = (steps.c.title, func.count(), func.sum(steps.c.cost), func.avg(took), func.max(took), works)
    return [
        (
            StepFigures(
                title=title,
                count=count,
                cost=to_dollars(int(cost)),
                mean_seconds=float(mean or 0) / SECOND,
                most_seconds=(most or 0) / SECOND,
            ),
            bool(runs) and mean is not None,
        )
        for title, count, cost, mean, most, runs in db.execute(
            of_steps.add_columns(*columns).group_by(steps.c.title)
        )
    ]


def _periods(
    db: Connection, chosen: ColumnElement[bool], of_cases: AnySelect, of_steps: AnySelect, now: int
) -> tuple[int, list[Period]]:
    span = select(func.min(jobs.c.started_at), func.max(func.coalesce(jobs.c.ended_at, now)))
    first, last = db.execute(span.where(chosen, jobs.c.started_at.is_not(None))).one()
    seconds = next(
        (s for s in _PERIODS if (last or 0) - (first or 0) < s * SECOND * _MOST_PERIODS), _PERIODS[-1]
    )
    size = seconds * SECOND

    def by_period(query: AnySelect, at: ColumnElement[int], figure: ColumnElement[int]) -> dict[int, int]:
        grouped = query.add_columns((at // cast(size, BigInteger)).label("period"), figure).group_by("period")
        return {number: int(total) for number, total in db.execute(grouped)}

    done = of_cases.where(cases.c.status.in_((Status.COMPLETED, Status.FAILED)))
    ended = by_period(done, cases.c.ended_at, func.count())
    paid_at = func.coalesce(steps.c.ended_at, steps.c.started_at)
    spent = by_period(of_steps.where(steps.c.cost > 0), paid_at, func.sum(steps.c.cost))
    return seconds, [
        Period(
            at=to_datetime(number * size), cases=ended.get(number, 0), cost=to_dollars(spent.get(number, 0))
        )
        for number in sorted({*ended, *spent})
    ]


def _waits(db: Connection, chosen: ColumnElement[bool], now: int) -> list[WaitFigures]:
    total = func.sum((func.coalesce(questions.c.closed_at, now) - questions.c.asked_at) / float(SECOND))
    query = (
        select(steps.c.title, func.count(), func.count(questions.c.closed_at), total)
        .select_from(_inside(questions.c.step_id).join(steps, steps.c.id == questions.c.step_id))
        .where(chosen)
        .group_by(steps.c.title)
    )
    return [
        WaitFigures(title=title, count=n, open=n - closed, mean_seconds=waited / n, total_seconds=waited)
        for title, n, closed, waited in db.execute(query.order_by(total.desc()).limit(_TOP))
    ]


def _failures(db: Connection, of_cases: AnySelect) -> list[Cause]:
    query = of_cases.add_columns(cases.c.cause, func.count(), func.min(cases.c.id))
    grouped = query.where(cases.c.cause.is_not(None)).group_by(cases.c.cause)
    return [
        Cause(cause=cause, count=count, example_case_id=case_id)
        for cause, count, case_id in db.execute(grouped.order_by(func.count().desc()).limit(_CAUSES))
    ]
