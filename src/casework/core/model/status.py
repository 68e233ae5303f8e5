"""The six statuses, the same for a job, a case and a step."""

from enum import StrEnum


class Status(StrEnum):
    """Where a job, case or step stands. `awaiting` means that a person is needed."""

    PENDING = "pending"
    ACTIVE = "active"
    AWAITING = "awaiting"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


OPEN = (Status.PENDING, Status.ACTIVE, Status.AWAITING)
ENDED = (Status.COMPLETED, Status.FAILED, Status.CANCELLED)
