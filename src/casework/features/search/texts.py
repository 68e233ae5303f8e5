"""Read the texts of cases that a search looks at."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Text, bindparam, case, false, func, select

from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import AnyRow, ErrorMessage
from casework.core.ledger.tables import cases, job_inputs, jobs, questions, steps
from casework.core.model import ids, limits
from casework.core.model.status import Status
from casework.features.search.terms import unescaped


class CaseText(NamedTuple):
    case_id: str
    place: str
    text: str
    is_open_question: bool = False


def _cut(column: ColumnElement[str]) -> ColumnElement[str]:
    return func.substr(column, 1, limits.SEARCHED_VALUE_CHARS, type_=Text)


_CHOSEN = cases.c.id.in_(bindparam("ids", expanding=True))
_IS_ROOT = cases.c.batch_id.is_(None)
STATUS = case((_IS_ROOT, jobs.c.status), else_=cases.c.status)
"""A root case stands for its job, and so has the job's status."""
_DESCRIPTIONS = select(
    cases.c.id,
    cases.c.title,
    STATUS.label("status"),
    func.coalesce(cases.c.started_at, jobs.c.created_at).label("at"),
    jobs.c.title.label("job_title"),
    jobs.c.mission_id,
    jobs.c.agent,
    jobs.c.owner,
).join_from(cases, jobs, jobs.c.id == cases.c.job_id)
_OWN_VALUES = select(
    cases.c.id,
    case((_IS_ROOT, jobs.c.title), else_=cases.c.title),
    cases.c.metadata,
    _cut(
        case(
            (_IS_ROOT, select(job_inputs.c.input).filter_by(job_id=jobs.c.id).scalar_subquery()),
            else_=cases.c.input,
        )
    ),
    _cut(cases.c.result),
    ErrorMessage(cases.c.error),
).join_from(cases, jobs, jobs.c.id == cases.c.job_id)
_STEP_VALUES = select(
    steps.c.id,
    steps.c.title,
    false(),
    # A result that a rule still holds back is left out.
    _cut(case((steps.c.status == Status.COMPLETED, steps.c.result))),
    ErrorMessage(steps.c.error),
).join_from(cases, steps, within(steps.c.id, cases.c.id))
# Questions have a query of their own, since PostgreSQL would read them all to join them to the steps.
_QUESTION_VALUES = select(
    questions.c.step_id,
    select(steps.c.title).where(steps.c.id == questions.c.step_id).scalar_subquery(),
    questions.c.closed_at.is_(None),
    _cut(questions.c.show),
    _cut(questions.c.initial),
    # The limit that answers for a budget is left out.
    _cut(case((questions.c.kind != "budget", questions.c.answer))),
).join_from(cases, questions, within(questions.c.step_id, cases.c.id))


def descriptions_of(db: Connection, case_ids: Sequence[str]) -> Sequence[AnyRow]:
    return db.execute(_DESCRIPTIONS.where(_CHOSEN).order_by(cases.c.id), {"ids": case_ids}).all()


def texts_of(db: Connection, case_ids: Sequence[str]) -> Iterator[CaseText]:
    """Yield the cases' own values, and then their steps' and questions'. Few are in memory at a time."""
    given, streamed = {"ids": case_ids}, {"yield_per": 200}
    for case_id, title, *values in db.execute(_OWN_VALUES.where(_CHOSEN), given, execution_options=streamed):
        yield CaseText(case_id, "Title", title)
        for place, stored in zip(("Metadata", "Item", "Result", "Error"), values, strict=True):
            if stored not in (None, "null", "{}"):
                yield CaseText(case_id, place, unescaped(stored))
    for query in (_STEP_VALUES, _QUESTION_VALUES):
        for step_id, title, is_open, *values in db.execute(
            query.where(_CHOSEN), given, execution_options=streamed
        ):
            text = unescaped(" ".join(it for it in values if it and it != "null"))
            yield CaseText(ids.case_of(step_id), title, text, bool(is_open))
