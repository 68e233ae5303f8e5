"""Give the running step or screen access to its mission's files and resources."""

import contextvars
from dataclasses import dataclass, field

from casework.core.ledger.ledger import Ledger
from casework.core.ledger.rows import FileRow, RowEdit
from casework.core.model.errors import AgentError


@dataclass(slots=True)
class ResourceContext:
    ledger: Ledger
    mission_id: str
    edits: dict[str, dict[str, RowEdit]] | None
    """These edits, by resource and key, are committed with the step.

    This is None where nothing may be changed.
    """
    new_files: dict[str, FileRow] = field(default_factory=dict)
    """These files, by their ids, are committed with the step too."""


current_resource_context: contextvars.ContextVar[ResourceContext | None] = contextvars.ContextVar(
    "reaching", default=None
)


def require_resource_context(what: str) -> ResourceContext:
    if (resource_context := current_resource_context.get()) is None:
        raise AgentError(
            f"{what} works only inside a step's function or a surface, since other code runs again in "
            "each pass. Call it through case.step or job.step."
        )
    return resource_context
