"""The extension point for something that may answer a question in a person's place."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from casework.core.ledger.rows import Lease, QuestionRow, StepRow
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.runtime.execution.passes import Pass

Asking = Callable[[UnitOfWork, Lease, StepRow, QuestionRow], None]


class Deputy(ABC):
    @abstractmethod
    async def asking(self, run: Pass, step: StepRow, question: QuestionRow, usual: Asking) -> Asking:
        """Return the change that records a question which has `initial` values. That may also answer it."""

    @abstractmethod
    def answered(self, uow: UnitOfWork, step_id: str, has_changed: bool) -> None:
        """Learn that a person has answered a question with a suggestion."""
