"""Find the states that are an alert for as long as they last."""

from collections.abc import Iterator
from urllib.parse import urlencode

from sqlalchemy import Connection, func, select, text

from casework.core.ledger.rows import NEW
from casework.core.ledger.tables import IS_PENDING, cases, jobs, questions
from casework.core.model.clock import SECOND
from casework.core.model.text import count, percent
from casework.features.alerts.hooks import RATE_WINDOW
from casework.features.alerts.models import AlertSettings, Group, Trouble
from casework.features.alerts.tables import ending_id, endings
from casework.features.inbox.store import WITH_JOB
from casework.features.schedules.tables import schedules
from casework.features.triggers.tables import triggers

Found = Iterator[tuple[Group, Trouble]]

_LEAST_CASES = 10
_TIME_TO_EXPIRE = 10 * SECOND
"""A question with a timeout ends by itself when it is due, and is given this long to do so."""
_PLACE = (jobs.c.mission_id, jobs.c.agent)
_IS_SHARED = jobs.c.owner.is_(None)


def current(
    db: Connection, now: int, settings: AlertSettings, declared: dict[str, str | None]
) -> dict[Group, Trouble]:
    """Return all that is wrong now. `declared` has the mission of each trigger of the project."""
    overdue = now - round(settings.alert_overdue_minutes * 60 * SECOND)
    return dict(
        [
            *_failure_rates(db, now, settings.alert_failure_percent / 100),
            *_overdue_questions(db, now),
            *_broken_schedules(db),
            *_broken_triggers(db, overdue, declared),
            *_overdue_work(db, overdue),
        ]
    )


def _failure_rates(db: Connection, now: int, highest: float) -> Found:
    place = endings.c.mission_id, endings.c.agent
    recent = select(*place, func.sum(endings.c.failed), func.sum(endings.c.completed))
    for mission_id, agent, failed, completed in db.execute(
        recent.where(endings.c.id > ending_id(now - RATE_WINDOW)).group_by(*place)
    ):
        if (ended := failed + completed) >= _LEAST_CASES and failed / ended >= highest:
            detail = f"In the last hour, {failed:,} of {ended:,} cases failed ({percent(failed / ended)})."
            path = f"/missions/{mission_id}/analytics"
            yield (
                Group("failure_rate", mission_id, agent),
                Trouble(f"Many cases of {agent} fail", detail, path, failed),
            )


def _overdue_questions(db: Connection, now: int) -> Found:
    late = select(*_PLACE, func.count()).select_from(WITH_JOB)
    late = late.where(questions.c.closed_at.is_(None), questions.c.due_at < now - _TIME_TO_EXPIRE, _IS_SHARED)
    for mission_id, agent, number in db.execute(late.group_by(*_PLACE)):
        path = f"/inbox?{urlencode({'mission_id': mission_id, 'due': 'late'})}"
        detail = f"Nobody has answered {count(number, 'question')} in time."
        yield (
            Group("question_overdue", mission_id, agent),
            Trouble(f"Questions of {agent} are overdue", detail, path, number),
        )


def _broken_schedules(db: Connection) -> Found:
    for it in db.execute(select(schedules).where(schedules.c.trouble.is_not(None))):
        trouble = Trouble(
            f"The schedule {it.title} was turned off", it.trouble, f"/missions/{it.mission_id}/schedules"
        )
        yield Group("trigger_broken", it.mission_id, it.agent, it.id), trouble


def _broken_triggers(db: Connection, overdue: int, declared: dict[str, str | None]) -> Found:
    for it in db.execute(select(triggers).where(triggers.c.problem_at <= overdue, ~triggers.c.paused)):
        if it.id in declared and it.problem:
            yield (
                Group("trigger_broken", declared[it.id], None, it.id),
                Trouble(f"The {it.id} does not work", it.problem, "/triggers"),
            )


def _overdue_work(db: Connection, overdue: int) -> Found:
    """Find the jobs that should have begun, and those with a case that should have gone on."""
    resuming = select(cases.c.job_id).where(
        cases.c.due_at > NEW, cases.c.due_at < overdue, cases.c.holder.is_(None)
    )
    not_begun = select(jobs.c.id).where(
        text(IS_PENDING),
        jobs.c.created_at < overdue,
        func.coalesce(jobs.c.start_at, 0) < overdue,
        ~jobs.c.draft,
    )
    late = select(*_PLACE, func.count(), func.min(jobs.c.id)).where(
        jobs.c.id.in_(resuming.union(not_begun)), ~jobs.c.paused, _IS_SHARED
    )
    for mission_id, agent, number, first in db.execute(late.group_by(*_PLACE)):
        detail = (
            f"{count(number, 'job')} should have begun or gone on by now. "
            "Check that the agent is loaded, and that the runners keep up."
        )
        yield (
            Group("work_overdue", mission_id, agent),
            Trouble(f"Work of {agent} is overdue", detail, f"/jobs/{first}", number),
        )
