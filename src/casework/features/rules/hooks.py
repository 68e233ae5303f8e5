"""Plugs the rules into the gate and into the deletion of jobs."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Executable, delete, update

from casework.core.ledger.columns import span, within
from casework.core.ledger.hooks import GateHook, GateRequest, IdFilter, JobHook
from casework.core.ledger.rows import Lease, StepRow
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.features.rules import enforcement
from casework.features.rules.models import Ruling
from casework.features.rules.tables import decisions


class RuleGate(GateHook, JobHook):
    """Carries out what the rules have decided about a step, and lets approvals lapse."""

    def check(self, uow: UnitOfWork, step: StepRow, gate_request: GateRequest) -> None:
        if isinstance(gate_request.ruling, Ruling):
            enforcement.check_answerable(uow, step, gate_request.ruling)

    def hold_before(
        self, uow: UnitOfWork, lease: Lease, step: StepRow, gate_request: GateRequest
    ) -> StepRow | None:
        if isinstance(gate_request.ruling, Ruling) and not enforcement.passes(
            uow, step.id, gate_request.ruling
        ):
            return enforcement.enforce(
                uow, lease, step._replace(attempts=step.attempts - 1), gate_request.ruling
            )
        return None

    def hold_after(
        self, uow: UnitOfWork, lease: Lease, step: StepRow, ruling: object | None
    ) -> StepRow | None:
        if isinstance(ruling, Ruling) and not enforcement.passes(uow, step.id, ruling):
            return enforcement.enforce(uow, lease, step, ruling)
        return None

    def cancel_statements(self, chosen: IdFilter, now: ColumnElement[int]) -> list[Executable]:
        return [update(decisions).where(chosen(decisions.c.id)).values(covers=None)]

    def steps_retried(self, uow: UnitOfWork, step_ids: Sequence[str]) -> None:
        lapse = update(decisions).where(within(decisions.c.id)).values(covers=None)
        uow.db.execute(lapse, list(map(span, step_ids)))

    def delete_job(self, uow: UnitOfWork, job_id: str) -> None:
        uow.db.execute(delete(decisions).where(within(decisions.c.id, job_id)))
