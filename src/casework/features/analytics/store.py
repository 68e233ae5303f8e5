"""Work out the figures of a job or a mission.

Of a large one only the latest cases are read, unless all are asked for.
"""

from bisect import bisect_left
from collections import Counter
from itertools import accumulate
from typing import NamedTuple

from sqlalchemy import BigInteger, Column, ColumnElement, Connection, case, cast, func, select

from casework.core.ledger.columns import span, within
from casework.core.ledger.queries.common import AnySelect, all_statuses, value
from casework.core.ledger.tables import cases, jobs, missions, questions, steps
from casework.core.model import ids, limits
from casework.core.model.clock import SECOND, to_datetime
from casework.core.model.failure import Failure
from casework.core.model.money import to_dollars
from casework.core.model.status import Status
from casework.features.analytics.models import Analytics, Cause, Period, StepFigures, WaitFigures

_PERIODS = (1, 5, 15, 60, 300, 900, 3_600, 21_600, 86_400, 604_800, 2_592_000)
_MOST_PERIODS = 40
_TOP = 10
_CAUSES = 50
_UNPRICED = select(missions.c.unpriced)
_LAST_STEP = select(func.max(steps.c.id)).where(within(steps.c.id))


class _Stretch(NamedTuple):
    """The cases from the id `first` to the id `last`."""

    first: str
    last: str
    cases: int = 0


def figures(db: Connection, mission_id: str, job_id: str | None, now: int, whole: bool) -> Analytics:
    """Return the figures of one job, or without `job_id` those of all the jobs of the mission."""
    chosen = jobs.c.mission_id == mission_id if job_id is None else jobs.c.id == job_id
    latest = None if whole else _latest(db, chosen)
    of_cases = _inside(cases.c.id, chosen, latest).where(cases.c.batch_id.is_not(None))
    of_steps = _inside(steps.c.id, chosen, latest)
    if job_id is None:  # A delegated job's own steps already have its cost.
        of_steps = of_steps.where(steps.c.activity == "operation")

    counts: Counter[str] = Counter()
    for stored, alike in db.execute(
        select(jobs.c.counts, func.count()).where(chosen).group_by(jobs.c.counts)
    ):
        for lane in value(stored).values():
            counts.update({status: number * alike for status, number in lane.items()})
    mean, most, first, last, ended = db.execute(
        of_cases.add_columns(
            func.avg(cases.c.cost),
            func.max(cases.c.cost),
            func.min(cases.c.started_at),
            func.max(cases.c.ended_at),
            func.count(case((cases.c.status.in_((Status.COMPLETED, Status.FAILED)), 1))),
        )
    ).one()
    began = first if latest else None
    by_title, (period, periods) = _steps(db, of_steps), _periods(db, chosen, of_cases, of_steps, began, now)
    paying = chosen if job_id else chosen & jobs.c.parent_step_id.is_(None)
    cost = to_dollars(int(db.scalar(select(func.sum(jobs.c.cost)).where(paying)) or 0))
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
        waits=_waits(db, _inside(questions.c.step_id, chosen, latest), now),
        failures=_failures(db, chosen if job_id else chosen & jobs.c.owner.is_(None)),
        of_latest=latest and latest.cases,
    )


def _inside(column: Column[str], chosen: ColumnElement[bool], only: _Stretch | None = None) -> AnySelect:
    low: ColumnElement[str] = jobs.c.id + "-"
    high: ColumnElement[str] = jobs.c.id + "."
    if only is not None:  # With more than one bound on a side, SQLite would scan from whichever came first.
        first, last = ids.job_of(only.first), ids.job_of(only.last)
        low = case((jobs.c.id == first, only.first), else_=low)
        high = case((jobs.c.id == last, f"{only.last}."), else_=high)
        chosen &= (jobs.c.id >= first) & (jobs.c.id <= last)
    return select().select_from(jobs.join(column.table, (column >= low) & (column < high))).where(chosen)


def _latest(db: Connection, chosen: ColumnElement[bool]) -> _Stretch | None:
    """Return the last cases that have begun, if there are more than can be read quickly."""
    recent = select(jobs.c.id, jobs.c.case_count).where(chosen).order_by(jobs.c.id.desc())
    listed, room = db.execute(recent.limit(limits.ANALYTICS_CASES + 1)).all(), limits.ANALYTICS_CASES
    for job_id, size in listed:
        if size > room:  # Its last cases may not have begun.
            size = ids.number_of(ids.case_of(db.scalar(_LAST_STEP, span(job_id)) or ids.root_id(job_id)))
        if (room := room - max(size, 1)) < 0:
            break
    if not listed:
        return None
    about = _Stretch(ids.case_id(job_id, min(size, 1 - room) if room < 0 else 0), listed[0].id)
    begun = _inside(cases.c.id, chosen, about).where(cases.c.step_count > 0, cases.c.batch_id.is_not(None))
    rows = db.execute(begun.add_columns(cases.c.id, cases.c.step_count).order_by(cases.c.id.desc())).all()
    taken = bisect_left(list(accumulate(it.step_count for it in rows)), limits.ANALYTICS_STEPS) + 1
    if not rows or (room >= 0 and taken >= len(rows)):
        return None
    return _Stretch(rows[:taken][-1].id, rows[0].id, len(rows[:taken]))


def _steps(db: Connection, of_steps: AnySelect) -> list[tuple[StepFigures, bool]]:
    """Return the figures of each title, and whether its steps run a function as opposed to waiting."""
    # Without `run_time`, the two times of a step that ran more than once include the waits between its runs.
    took = func.coalesce(
        steps.c.run_time, case((steps.c.attempts <= 1, steps.c.ended_at - steps.c.started_at))
    )
    runs = case((steps.c.attempts > 1, steps.c.attempts), else_=1)
    query = of_steps.add_columns(
        steps.c.title,
        func.count().label("steps"),
        func.sum(steps.c.attempts).label("runs"),
        func.sum(steps.c.cost).label("cost"),
        func.sum(took).label("took"),
        func.sum(case((took.is_not(None), runs))).label("timed_runs"),
        func.max(took // runs).label("most"),
        func.max(case((steps.c.key.startswith("step"), 1), else_=0)).label("works"),
    )
    return [
        (
            StepFigures(
                title=row.title,
                count=row.steps,
                runs=int(row.runs),
                cost=to_dollars(int(row.cost)),
                mean_seconds=int(row.took or 0) / int(row.timed_runs or 1) / SECOND,
                most_seconds=int(row.most or 0) / SECOND,
            ),
            bool(row.works) and row.took is not None,
        )
        for row in db.execute(query.group_by(steps.c.title))
    ]


def _periods(
    db: Connection,
    chosen: ColumnElement[bool],
    of_cases: AnySelect,
    of_steps: AnySelect,
    began: int | None,
    now: int,
) -> tuple[int, list[Period]]:
    times = select(func.min(jobs.c.started_at), func.max(func.coalesce(jobs.c.ended_at, now)))
    first, last = db.execute(times.where(chosen, jobs.c.started_at.is_not(None))).one()
    first = began or first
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


def _waits(db: Connection, of_questions: AnySelect, now: int) -> list[WaitFigures]:
    total = func.sum((func.coalesce(questions.c.closed_at, now) - questions.c.asked_at) / float(SECOND))
    query = (
        of_questions.add_columns(steps.c.title, func.count(), func.count(questions.c.closed_at), total)
        .join_from(questions, steps, steps.c.id == questions.c.step_id)
        .group_by(steps.c.title)
    )
    return [
        WaitFigures(title=title, count=n, open=n - closed, mean_seconds=waited / n, total_seconds=waited)
        for title, n, closed, waited in db.execute(query.order_by(total.desc()).limit(_TOP))
    ]


def _failures(db: Connection, chosen: ColumnElement[bool]) -> list[Cause]:
    of_cases = _inside(cases.c.id, chosen).where(cases.c.batch_id.is_not(None))
    query = of_cases.add_columns(cases.c.cause, func.count(), func.min(cases.c.id))
    grouped = query.where(cases.c.cause.is_not(None)).group_by(cases.c.cause)
    rows = db.execute(grouped.order_by(func.count().desc()).limit(_CAUSES)).all()
    errors = dict(
        db.execute(select(cases.c.id, cases.c.error).where(cases.c.id.in_([it[2] for it in rows]))).all()
    )
    return [
        Cause(
            cause=cause,
            count=count,
            example_case_id=case_id,
            example=str(Failure.model_validate_json(errors[case_id])),
        )
        for cause, count, case_id in rows
    ]
