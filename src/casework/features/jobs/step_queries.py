"""Read steps, with all that belongs to them."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from sqlalchemy import ColumnElement, Connection, func, select

from casework.core.ledger.queries import outputs as output_queries
from casework.core.ledger.queries.common import as_record, moment, progress, value
from casework.core.ledger.tables import charges, exchanges, jobs, logs, outputs, questions, steps
from casework.core.model import conversation, ids
from casework.core.model.clock import to_datetime
from casework.core.model.money import to_dollars
from casework.core.model.records import AwaitedEvent, DecisionRecord, LogLine, StepRecord
from casework.core.model.undo import RETIRED
from casework.features.budgets.tables import holds
from casework.features.claims import store as claims
from casework.features.costs.store import charge_record
from casework.features.events.store import OPEN_WAITS
from casework.features.events.tables import waits
from casework.features.inbox import store as inbox_store
from casework.features.locks import store as locks
from casework.features.rules.tables import decisions


def steps_of(db: Connection, case_ids: Sequence[str]) -> defaultdict[str, list[StepRecord]]:
    """Return the steps of each case, in the order in which they began."""
    by_case: defaultdict[str, list[StepRecord]] = defaultdict(list)
    if not case_ids:
        return by_case

    def wanted(column: ColumnElement[str]) -> ColumnElement[bool]:
        span = (column > f"{min(case_ids)}-") & (column < f"{max(case_ids)}.")
        return span & func.substr(column, 1, ids.CASE_ID_LENGTH).in_(case_ids)

    by_id, has_keys = {}, False
    for row in db.execute(select(steps).where(wanted(steps.c.id)).order_by(steps.c.id)):
        by_id[row.id] = StepRecord(
            **progress(row),
            activity=row.activity,
            effect=row.effect,
            arguments=value(row.arguments),
            estimate=None if row.estimate is None else to_dollars(row.estimate),
            attempts=row.attempts,
            wake_at=moment(row.wake_at),
            outputs=[],
            logs=[],
            question=None,
            event=None,
            child_job_id=None,
            charges=[],
            decisions=[],
            messages=[],
            held_by=None,
            undo=row.undo,
            correction=value(row.correction),
        )
        has_keys |= row.key.startswith(("claim", "lock", RETIRED))
        by_case[ids.case_of(row.id)].append(by_id[row.id])
    for row in db.execute(output_queries.SUMMARIES.where(wanted(outputs.c.id)).order_by(outputs.c.id)):
        if step := by_id.get(ids.step_of(row.id)):  # A thread's uploads belong to no step.
            step.outputs.append(output_queries.record(row))
    for row in db.execute(select(logs).where(wanted(logs.c.step_id)).order_by(*logs.primary_key)):
        by_id[row.step_id].logs.append(LogLine(attempt=row.attempt, at=to_datetime(row.at), text=row.text))
    for row in db.execute(inbox_store.IN_CONTEXT.where(wanted(questions.c.step_id))):
        by_id[row.step_id].question = inbox_store.record(row)
    for row in db.execute(OPEN_WAITS.where(wanted(waits.c.step_id))):
        by_id[row.step_id].event = AwaitedEvent(name=row.name, form_schema=value(row.form_schema))
    children = select(jobs.c.parent_step_id, jobs.c.id).where(wanted(jobs.c.parent_step_id))
    for step_id, job_id in sorted(db.execute(children)):
        by_id[step_id].child_job_id = job_id
    if has_keys:
        for step_id, case_id in (claims.winners(db, wanted) | locks.holders(db, wanted)).items():
            by_id[step_id].other_case_id = case_id
    _add_controls(db, by_id, wanted)
    return by_case


def _add_controls(
    db: Connection, by_id: dict[str, StepRecord], wanted: Callable[[ColumnElement[str]], ColumnElement[bool]]
) -> None:
    for row in db.execute(select(charges).where(wanted(charges.c.id)).order_by(charges.c.id)):
        by_id[ids.step_of(row.id)].charges.append(charge_record(row))
    for row in db.execute(
        select(decisions).where(wanted(decisions.c.id)).order_by(decisions.c.at, decisions.c.id)
    ):
        by_id[ids.step_of(row.id)].decisions.append(as_record(DecisionRecord, row))
    for row in db.execute(select(exchanges).where(wanted(exchanges.c.step_id))):
        by_id[row.step_id].messages = list(conversation.as_said(conversation.load(row.messages)))
    for row in db.execute(select(holds).where(wanted(holds.c.step_id))):
        by_id[row.step_id].held_by = row.budget_id
