"""Reading cases."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection, null, select

from casework.ledger.queries.common import AnyRow, AnySelect, Window, found, matching, page, progress, value
from casework.ledger.queries.steps import steps_of
from casework.ledger.tables import cases, steps
from casework.model import ids
from casework.model.records import CaseDetail, CaseRow, Page
from casework.model.status import Status

T = TypeVar("T")


class CaseFilter(NamedTuple):
    lane: str | None = None
    status: Status | None = None


def one(db: Connection, case_id: str) -> CaseDetail:
    case = _detail(found(db.execute(select(cases).where(cases.c.id == case_id)).first(), "case", case_id))
    case.steps = steps_of(db, [case_id])[case_id]
    return case


def details(db: Connection, job_id: str, wanted: CaseFilter, window: Window) -> Page[CaseDetail]:
    """Cases with all their steps."""
    part = _page(db, select(cases), job_id, wanted, window, _detail)
    steps_by_case = steps_of(db, [case.id for case in part.items])
    for case in part.items:
        case.steps = steps_by_case[case.id]
    return part


def rows(db: Connection, job_id: str, wanted: CaseFilter, window: Window) -> Page[CaseRow]:
    """Cases without their inputs, results and steps."""
    light = select(*(c for c in cases.c if c.name not in ("input", "result")), null().label("result"))
    part = _page(db, light, job_id, wanted, window, lambda row: CaseRow(**_fields(row), latest_step=None))
    latest = {ids.step_id(case.id, case.step_count): case for case in part.items}
    for step_id, title in db.execute(select(steps.c.id, steps.c.title).where(steps.c.id.in_(latest))):
        latest[step_id].latest_step = title
    return part


def _page(
    db: Connection,
    query: AnySelect,
    job_id: str,
    wanted: CaseFilter,
    window: Window,
    build: Callable[[AnyRow], T],
) -> Page[T]:
    query = matching(query, {cases.c.lane: wanted.lane, cases.c.status: wanted.status})
    # One lower bound, not two: SQLite would start its scan from whichever came first.
    after = max(window.after or "", ids.root_id(job_id))
    return page(db, query.where(cases.c.id < f"{job_id}."), cases.c.id, window._replace(after=after), build)


def _fields(row: AnyRow) -> dict[str, Any]:
    own = {
        "job_id": row.job_id,
        "lane": row.lane,
        "metadata": value(row.metadata),
        "step_count": row.step_count,
    }
    return progress(row) | own


def _detail(row: AnyRow) -> CaseDetail:
    return CaseDetail(**_fields(row), input=value(row.input), steps=[])
