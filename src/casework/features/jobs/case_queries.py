"""Read cases."""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any, Literal, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Connection, Text, func, null, select

from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import (
    AnyRow,
    AnySelect,
    ErrorMessage,
    PageRequest,
    found,
    matching,
    mentions,
    page,
    progress,
    value,
)
from casework.core.ledger.tables import cases, exchanges, logs, questions, steps
from casework.core.model import ids, limits
from casework.core.model.records import CaseDetail, CaseRow, Page
from casework.core.model.status import Status
from casework.core.model.undo import UNDOING
from casework.features.jobs.step_queries import steps_of

T = TypeVar("T")


Sort = Literal["number", "-number", "title", "-title", "cost", "-cost", "duration", "-duration"]

_CAUSE = func.coalesce(cases.c.cause, "")
_ORDERS: dict[str, ColumnElement[Any]] = {
    "title": func.lower(cases.c.title, type_=Text),
    "cost": cases.c.cost,
    "duration": func.coalesce(cases.c.ended_at - cases.c.started_at, 0),
}


_LARGE = ("input", "result", "exact_input", "exact_result")


def _length(*columns: ColumnElement[str]) -> ColumnElement[int]:
    return reduce(add, (func.coalesce(func.length(it), 0) for it in columns))


def _length_in_case(step_id: ColumnElement[str], *columns: ColumnElement[str]) -> ColumnElement[int]:
    inside = within(step_id, cases.c.id)
    total = select(func.coalesce(func.sum(_length(step_id, *columns)), 0))
    return total.where(inside).scalar_subquery()


_SIZE = _length(cases.c.input, cases.c.result, cases.c.metadata, cases.c.error)
_SIZE_OF_STEPS = (
    _length_in_case(steps.c.id, steps.c.result, steps.c.arguments, steps.c.error)
    + _length_in_case(logs.c.step_id, logs.c.text)
    + _length_in_case(exchanges.c.step_id, exchanges.c.messages)
    + _length_in_case(questions.c.step_id, questions.c.show, questions.c.answer, questions.c.form_schema)
)


class CaseFilter(NamedTuple):
    lane: str | None = None
    status: Status | None = None
    search: str = ""
    """These words are looked for in titles, metadata and errors."""
    cause: str | None = None
    sort: Sort = "number"


def one(db: Connection, case_id: str) -> CaseDetail:
    case = _detail(found(db.execute(select(cases).where(cases.c.id == case_id)).first(), "case", case_id))
    case.steps = steps_of(db, [case_id])[case_id]
    return case


def details(db: Connection, job_id: str, wanted: CaseFilter, paging: PageRequest) -> Page[CaseDetail]:
    """Return cases with all their steps. The page ends early if it would be over `PAGE_BYTES`."""
    part = _page_within_limit(db, job_id, wanted, paging, _SIZE + _SIZE_OF_STEPS)
    steps_by_case = steps_of(db, [case.id for case in part.items])
    for case in part.items:
        case.steps = steps_by_case[case.id]
    return part


def without_steps(db: Connection, job_id: str, wanted: CaseFilter, paging: PageRequest) -> Page[CaseDetail]:
    return _page_within_limit(db, job_id, wanted, paging, _SIZE)


def _page_within_limit(
    db: Connection, job_id: str, wanted: CaseFilter, paging: PageRequest, size: ColumnElement[int]
) -> Page[CaseDetail]:
    """Measure the cases in the database before reading them. A page always has at least one case."""
    case_ids = _page(db, select(cases.c.id), job_id, wanted, paging, lambda row: str(row.id)).items
    room, fitting = limits.PAGE_BYTES, 0
    while room >= 0 and (some := case_ids[fitting : 4 * fitting + 8]):
        sizes = dict(db.execute(select(cases.c.id, size).where(cases.c.id.in_(some))).all())
        for case_id in some:
            room -= sizes[case_id]
            fitting += room >= 0
    return _page(db, select(cases), job_id, wanted, paging._replace(limit=max(fitting, 1)), _detail)


def rows(db: Connection, job_id: str, wanted: CaseFilter, paging: PageRequest) -> Page[CaseRow]:
    """Return a page of cases without their inputs, results and steps."""
    light = select(*(it for it in cases.c if it.name not in _LARGE), null().label("result"))
    part = _page(db, light, job_id, wanted, paging, lambda row: CaseRow(**_fields(row), latest_step=None))
    latest = {ids.step_id(case.id, case.step_count): case for case in part.items}
    for step_id, title in db.execute(select(steps.c.id, steps.c.title).where(steps.c.id.in_(latest))):
        latest[step_id].latest_step = title
    return part


def _page(
    db: Connection,
    query: AnySelect,
    job_id: str,
    wanted: CaseFilter,
    paging: PageRequest,
    build: Callable[[AnyRow], T],
) -> Page[T]:
    exact = {cases.c.lane: wanted.lane, cases.c.status: wanted.status, cases.c.cause: wanted.cause}
    searched = [cases.c.title, cases.c.metadata, _CAUSE, ErrorMessage(cases.c.error)]
    query = matching(query, exact).where(mentions(searched, wanted.search))
    if wanted.lane is not None:
        # This condition lets the database use the index on the job.
        query = query.where(cases.c.job_id == job_id)
    query = query.where(cases.c.id < f"{job_id}.")
    if wanted.sort == "number":
        # One lower bound, not two: SQLite would start its scan from whichever came first.
        paging = paging._replace(after=max(paging.after or "", ids.root_id(job_id)))
    else:
        query = query.where(cases.c.id > ids.root_id(job_id))
    by, descending = _ORDERS.get(wanted.sort.lstrip("-")), wanted.sort.startswith("-")
    return page(db, query, cases.c.id, paging, build, by=by, descending=descending)


def _fields(row: AnyRow) -> dict[str, Any]:
    own = {
        "job_id": row.job_id,
        "function": row.function,
        "lane": row.lane,
        "metadata": value(row.metadata),
        "step_count": row.step_count,
        "erased": row.erased is not None,
    }
    return progress(row) | own


def _detail(row: AnyRow) -> CaseDetail:
    return CaseDetail(**_fields(row), input=value(row.input), undoing=row.undo in UNDOING, steps=[])
