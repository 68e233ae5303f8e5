"""Check the options that an agent's code passes."""

from datetime import timedelta
from functools import lru_cache

from casework.core.model import limits
from casework.core.model.clock import SECOND
from casework.core.model.errors import AgentError
from casework.core.model.text import clean_title

Duration = float | timedelta
"""A duration is a number of seconds or a `timedelta`."""

_LONGEST = timedelta(days=limits.WAIT_DAYS).total_seconds()
_cleaned = lru_cache(maxsize=256)(clean_title)


def whole(name: str, value: int, least: int, most: int) -> int:
    if not isinstance(value, int) or not least <= value <= most:
        raise AgentError(f"`{name}` must be a whole number from {least} to {most:,}, not {value!r}.")
    return value


def microseconds(name: str, duration: Duration) -> int:
    """Check a duration and return it in microseconds.

    A duration that is already over, such as the time until a moment that has passed, is zero.
    """
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if not isinstance(seconds, int | float) or not seconds <= _LONGEST:
        raise AgentError(
            f"`{name}` must be seconds or a timedelta, at most {limits.WAIT_DAYS:,} days, not {duration!r}."
        )
    return round(max(seconds, 0) * SECOND)


def title(text: str) -> str:
    if not isinstance(text, str) or not (cleaned := _cleaned(text)):
        raise AgentError(f"A step's first argument is its title, as text that is not empty, not {text!r}.")
    return cleaned


def shared_key(call: str, key: object) -> str:
    """Check the key of a claim or a lock. It is compared exactly as it is written."""
    if not isinstance(key, str) or not key.strip() or len(key) > limits.KEY_CHARS or not key.isprintable():
        raise AgentError(f"{call} takes one line of 1 to {limits.KEY_CHARS} characters, not {key!r:.80}.")
    return key
