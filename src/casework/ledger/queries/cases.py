"""Reading cases."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Connection, Text, func, null, select

from casework.ledger.queries.common import (
    AnyRow,
    AnySelect,
    Window,
    found,
    matching,
    mentions,
    page,
    progress,
    value,
)
from casework.ledger.queries.steps import steps_of
from casework.ledger.tables import cases, steps
from casework.model import ids
from casework.model.records import CaseDetail, CaseRow, Page
from casework.model.status import Status

T = TypeVar("T")


Sort = Literal["number", "-number", "title", "-title", "cost", "-cost", "duration", "-duration"]

_CAUSE = func.coalesce(cases.c.cause, "")
_ORDERS: dict[str, ColumnElement[Any]] = {
    "title": func.lower(cases.c.title, type_=Text),
    "cost": cases.c.cost,
    "duration": func.coalesce(cases.c.ended_at - cases.c.started_at, 0),
}


class CaseFilter(NamedTuple):
    lane: str | None = None
    status: Status | None = None
    search: str = ""
    """In titles, metadata and causes of failure."""
    cause: str | None = None
    sort: Sort = "number"


def one(db: Connection, case_id: str) -> CaseDetail:
    case = _detail(found(db.execute(select(cases).where(cases.c.id == case_id)).first(), "case", case_id))
    case.steps = steps_of(db, [case_id])[case_id]
    return case


def details(db: Connection, job_id: str, wanted: CaseFilter, window: Window) -> Page[CaseDetail]:
    """Cases with all their steps."""
    part = without_steps(db, job_id, wanted, window)
    steps_by_case = steps_of(db, [case.id for case in part.items])
    for case in part.items:
        case.steps = steps_by_case[case.id]
    return part


def without_steps(db: Connection, job_id: str, wanted: CaseFilter, window: Window) -> Page[CaseDetail]:
    return _page(db, select(cases), job_id, wanted, window, _detail)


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
    exact = {cases.c.lane: wanted.lane, cases.c.status: wanted.status, cases.c.cause: wanted.cause}
    query = matching(query, exact).where(mentions([cases.c.title, cases.c.metadata, _CAUSE], wanted.search))
    if wanted.lane is not None:
        query = query.where(cases.c.job_id == job_id)  # for its index
    query = query.where(cases.c.id < f"{job_id}.")
    if wanted.sort == "number":
        # One lower bound, not two: SQLite would start its scan from whichever came first.
        window = window._replace(after=max(window.after or "", ids.root_id(job_id)))
    else:
        query = query.where(cases.c.id > ids.root_id(job_id))
    by, descending = _ORDERS.get(wanted.sort.lstrip("-")), wanted.sort.startswith("-")
    return page(db, query, cases.c.id, window, build, by=by, descending=descending)


def _fields(row: AnyRow) -> dict[str, Any]:
    own = {
        "job_id": row.job_id,
        "function": row.function,
        "lane": row.lane,
        "metadata": value(row.metadata),
        "step_count": row.step_count,
    }
    return progress(row) | own


def _detail(row: AnyRow) -> CaseDetail:
    return CaseDetail(**_fields(row), input=value(row.input), steps=[])
