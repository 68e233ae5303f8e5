"""Define the states of undoing a case, and the plan that says what follows it."""

from enum import StrEnum

from pydantic import BaseModel

from casework.core.model.status import Status

RETIRED = "retired "
"""The key of a step's record begins with this once the record is only history."""


class CaseUndo(StrEnum):
    POSSIBLE = "possible"
    """The case has a step that must be undone if the case fails or is stopped."""
    ENDING = "ending"
    """It has failed or was stopped, and stays open until its steps are undone."""
    REDOING = "redoing"
    """Its later steps are being undone, so that it can run again from an earlier one."""


UNDOING = (CaseUndo.ENDING, CaseUndo.REDOING)


class StepUndo(StrEnum):
    POSSIBLE = "possible"
    """The step has an undo that has not run."""
    UNDONE = "undone"
    SET_ASIDE = "set_aside"
    """A redo has left the step's record behind, without undoing the step."""


class Redo(BaseModel):
    """An operator's request to run a case again from a step, or with `result` from just after it."""

    step_id: str
    by: str
    result: str | None = None
    later: list[str] = []
    """These are the ids of the steps that came after it."""

    def repeated(self) -> set[str]:
        """Return the ids of the steps that the case leaves behind."""
        return {*self.later, *([self.step_id] if self.result is None else [])}


class UndoPlan(BaseModel):
    status: Status
    """The case ends with this status. For a redo, this is the status that it had before."""
    redo: Redo | None = None
