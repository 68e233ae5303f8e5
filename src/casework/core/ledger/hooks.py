"""The extension points inside a commit.

Every method runs on the writer's thread, in the transaction of the change that it is told about. A method
that refuses raises a `CaseworkError` before it changes anything.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Executable

from casework.core.ledger.rows import ExchangeRow, Lease, RowEdit, StepRow
from casework.core.ledger.states import CaseState
from casework.core.ledger.unit_of_work import Payer, UnitOfWork
from casework.core.model.costs import ChargeRow, MaxCost, Tokens

IdFilter = Callable[[ColumnElement[str]], ColumnElement[bool]]
"""This turns a column of ids into a condition that picks the rows of some steps."""


class GateRequest(NamedTuple):
    """What a step brings to the gate when it asks to begin an attempt."""

    rules_revision: int
    ruling: object | None
    """This is what the mission's rulebook decided. Only the gate hook of the rules reads it."""
    max_cost: MaxCost
    was: str | None
    """This is the step's status so far, or None if it has no record."""
    exchange: ExchangeRow | None = None


class GateHook:
    """A check that every attempt of a step has to pass, such as the rules or the budgets."""

    def check(self, uow: UnitOfWork, step: StepRow, gate_request: GateRequest) -> None:
        """Raise an error if the step can never pass, so that it fails and does not wait."""

    def hold_before(
        self, uow: UnitOfWork, lease: Lease, step: StepRow, gate_request: GateRequest
    ) -> StepRow | None:
        """Return None to let the attempt begin. Otherwise record the step as held back, and return it."""
        return None

    def hold_after(
        self, uow: UnitOfWork, lease: Lease, step: StepRow, ruling: object | None
    ) -> StepRow | None:
        """Return None to let the case have the outcome. Otherwise record and return the held step."""
        return None

    def attempt_began(self, uow: UnitOfWork, step: StepRow, gate_request: GateRequest) -> None:
        """Take what the attempt needs, now that every hook has let it through."""

    def attempt_ended(self, uow: UnitOfWork, step: StepRow, reserved: bool) -> None:
        """Give back what the attempt took. `reserved` says whether it had an estimate of its cost."""

    def stop_holding(self, uow: UnitOfWork, step_id: str) -> None:
        """Forget a step that may have been held back, and that waits no longer."""

    def cancel_statements(self, chosen: IdFilter, now: ColumnElement[int]) -> list[Executable]:
        """Return the statements to run when the chosen steps are cancelled."""
        return []

    def steps_retried(self, uow: UnitOfWork, step_ids: Sequence[str]) -> None:
        """Prepare for failed steps to come to the gate again, after a person has asked for a retry."""

    def passes_lost(self, uow: UnitOfWork, job_id: str, case_ids: Collection[str]) -> None:
        """Give back what the running attempts of these cases had taken, since their runner is gone."""


class JobHook:
    """What a feature has to do, or may refuse, when a job is retried or deleted."""

    def check_retry(self, uow: UnitOfWork, job_id: str) -> None:
        """Raise `Conflict` if nothing in the job may be retried."""

    def allows_bulk_retry(self, uow: UnitOfWork, job_id: str) -> bool:
        """Return whether a retry of one cause across the whole mission includes this job."""
        return True

    def case_reopened(self, uow: UnitOfWork, case: CaseState) -> None:
        """Prepare for a case to go on after a retry, a resumed stop or a redo."""

    def check_delete(self, uow: UnitOfWork, job_id: str) -> None:
        """Raise `Conflict` if the job may not be deleted yet."""

    def delete_job(self, uow: UnitOfWork, job_id: str) -> None:
        """Delete the feature's rows that belong to the job."""

    def delete_expired(self, uow: UnitOfWork) -> None:
        """Delete the feature's rows that have outlived their use. This is called every hour."""


class CommitListener(ABC):
    """Something that reacts to all of a commit's changes at once, such as to the cases that have ended."""

    @abstractmethod
    def before_commit(self, uow: UnitOfWork) -> None:
        """Make the changes that follow. The statuses of the jobs are worked out after this."""


class CostChange(NamedTuple):
    """What a new or a corrected charge adds to the totals. A correction may add negative amounts."""

    payer: Payer
    charge: ChargeRow
    cost: int
    unpriced: int
    is_new: bool

    @property
    def tokens(self) -> Tokens:
        return self.charge.tokens if self.is_new else Tokens()


class ChargeListener:
    """Something that keeps totals of what is spent."""

    def count(self, uow: UnitOfWork, change: CostChange) -> None:
        """Add the change to the totals."""

    def refunded(self, uow: UnitOfWork, payers: Collection[Payer], by: str) -> None:
        """React to a correction, made by the person `by`, that has lowered what these payers spent."""


class ResourceStorage(ABC):
    """Where the rows of a mission's resources are kept, as steps see it."""

    @abstractmethod
    def read(self, db: Connection, mission_id: str, resource: str, key: str | None) -> dict[str, str]:
        """Return the JSON of each row by its key: of the row `key`, or with None of all the rows."""

    @abstractmethod
    def write(
        self, uow: UnitOfWork, mission_id: str, resource: str, edits: Sequence[RowEdit], by: str
    ) -> None:
        """Apply the edits that a step has made."""
