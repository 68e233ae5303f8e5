"""Define the error of a tool."""

from casework.core.model import limits
from casework.core.model.errors import CaseworkError


class ToolFailed(CaseworkError):
    """A tool could not do what it was asked. Another attempt may help after `retry_after` seconds."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = None if (retry_after or 0) > limits.RETRY_AFTER_SECONDS else retry_after
