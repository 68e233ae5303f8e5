"""Write to the terminal. Results go to standard output, and all else to standard error."""

import json
import logging
import os
import sys
from datetime import UTC, datetime
from typing import Any

from rich.console import Console
from rich.text import Text

from casework.core.model.errors import SetupError
from casework.core.model.log_levels import has_own_level
from casework.core.model.masking import without_any_secret
from casework.core.model.text import clean

_OPTIONS: dict[str, Any] = {"markup": False, "emoji": False, "highlight": False, "soft_wrap": True}
_LONGEST = 10_000

# Bound now: while agents run in this process, what they print is sent to standard error.
out = Console(file=sys.stdout, **_OPTIONS)
err = Console(file=sys.stderr, **_OPTIONS)

STYLES = {"completed": "green", "failed": "red", "awaiting": "yellow", "active": "blue"}


def plain(value: object, style: str = "") -> Text:
    """Return text that is safe to print, without the control codes that a terminal would obey."""
    return Text(clean(str(value), _LONGEST).replace("\r", ""), style)


def complain(message: str) -> None:
    err.print(Text.assemble(("Error: ", "bold red"), plain(message)))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2), file=out.file, flush=True)


def has_person() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and err.file.isatty()


def _formatted(handler: logging.Handler, record: logging.LogRecord, with_traceback: bool = True) -> str:
    try:
        return without_any_secret(handler.format(record) if with_traceback else record.getMessage())
    except (TypeError, ValueError) as error:
        return f"The line at {record.filename}:{record.lineno} could not be logged: {error}"


def _is_worth_showing(record: logging.LogRecord) -> bool:
    """Return whether a record is a warning, or its logger has a level of its own.

    The root logger lets INFO through only for the sake of the steps' logs.
    """
    return (
        record.levelno >= logging.WARNING or has_own_level(record.name) or logging.root.level < logging.INFO
    )


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        style = (
            "red" if record.levelno >= logging.ERROR else "yellow" if record.levelno > logging.INFO else "dim"
        )
        err.print(plain(_formatted(self, record), style))


class _JsonHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _formatted(self, record, with_traceback=False),
            **{
                name: getattr(record, name)
                for name in ("job_id", "case_id", "status")
                if hasattr(record, name)
            },
        }
        if record.exc_info:
            line["exception"] = without_any_secret(logging.Formatter().formatException(record.exc_info))
        print(json.dumps(line), file=err.file, flush=True)


def show_logs() -> None:
    if (style := os.environ.get("CASEWORK_LOG_FORMAT", "").strip() or "text") not in ("text", "json"):
        raise SetupError(f"CASEWORK_LOG_FORMAT is {style!r}. Write text or json.")
    handler = _JsonHandler() if style == "json" else _Handler()
    handler.addFilter(_is_worth_showing)
    logging.basicConfig(level=logging.WARNING, format="%(message)s", handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("casework").setLevel(logging.INFO)
    # It reports each job loop that a restart cut off. Those are tried again, and we report the restart.
    logging.getLogger("restate").setLevel(logging.CRITICAL)
