"""Put what a step's function sends to `logging` into that step's log."""

import logging

from casework.core.model.log_levels import has_own_level
from casework.core.runtime.api.step import Step
from casework.core.runtime.execution.attempt_state import current_attempt


def _is_library_chatter(record: logging.LogRecord) -> bool:
    """Return whether a record is below a warning, and from an installed package that nobody has
    asked for it.
    """
    return (
        record.levelno < logging.WARNING and "-packages" in record.pathname and not has_own_level(record.name)
    )


class _StepHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        attempt_state = current_attempt.get()
        if (
            attempt_state is None
            or record.name.partition(".")[0] == "casework"
            or _is_library_chatter(record)
        ):
            return
        try:
            Step(attempt_state).log(
                f"{record.levelname}: " * (record.levelno != logging.INFO) + self.format(record)
            )
        except Exception as error:  # `logging` itself would print the record's arguments, secrets and all.
            Step(attempt_state).log(
                f"The line at {record.filename}:{record.lineno} could not be logged: {error}"
            )


_HANDLER = _StepHandler()


def capture_step_logs() -> None:
    """Add the handler to the root logger, and let INFO through unless the project has chosen
    another level.
    """
    root = logging.getLogger()
    if _HANDLER not in root.handlers:
        root.addHandler(_HANDLER)
    if root.level == logging.WARNING:
        root.setLevel(logging.INFO)
