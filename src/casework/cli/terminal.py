"""Writing to the terminal. Results go to standard output, and all else to standard error."""

import json
import logging
import sys
from typing import Any

from rich.console import Console
from rich.text import Text

from casework.model.text import clean

_OPTIONS: dict[str, Any] = {"markup": False, "emoji": False, "highlight": False, "soft_wrap": True}
_LONGEST = 10_000

# Bound now: while agents run in this process, what they print is sent to standard error.
out = Console(file=sys.stdout, **_OPTIONS)
err = Console(file=sys.stderr, **_OPTIONS)

STYLES = {"completed": "green", "failed": "red", "awaiting": "yellow", "active": "blue"}


def plain(value: object, style: str = "") -> Text:
    """Anyone's text, without the control codes that a terminal would obey."""
    return Text(clean(str(value), _LONGEST).replace("\r", ""), style)


def complain(message: str) -> None:
    err.print(Text.assemble(("Error: ", "bold red"), plain(message)))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2), file=out.file, flush=True)


def has_person() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and err.file.isatty()


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        style = (
            "red" if record.levelno >= logging.ERROR else "yellow" if record.levelno > logging.INFO else "dim"
        )
        err.print(plain(self.format(record), style))


def show_logs() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(message)s", handlers=[_Handler()])
    logging.getLogger("casework").setLevel(logging.INFO)
    # It reports each shift that a restart cut off. Those are tried again, and we report the restart.
    logging.getLogger("restate").setLevel(logging.CRITICAL)
