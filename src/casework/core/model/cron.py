"""Work out when a schedule next runs."""

from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from casework.core.model import limits
from casework.core.model.clock import to_datetime, to_micros
from casework.core.model.errors import FieldError, Invalid
from casework.core.model.text import suggest

_EXAMPLE = "Write five fields, such as `0 7 * * 1-5` for 07:00 on weekdays."


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        fault = FieldError("timezone", f"There is no zone {name!r}. {suggest(name, available_timezones())}")
        raise Invalid.listing("The time is not valid", [fault]) from None


def next_run(cron: str, timezone: str, after: int) -> int:
    """Return the first time of a cron expression after `after`.

    A time of day that daylight saving skips runs after the gap, and one that it repeats runs once.
    """
    start = to_datetime(after).astimezone(zone_named(timezone))
    try:
        if len(cron.split()) != 5:
            raise CronSimError("Wrong number of fields")
        if len(cron) > limits.TITLE_CHARS:
            raise CronSimError(f"It is over {limits.TITLE_CHARS} characters")
        # From within a repeated hour, the next time on the clock can be one that has passed.
        return next(moment for moment in map(to_micros, CronSim(cron, start)) if moment > after)
    except (CronSimError, StopIteration) as error:
        fault = FieldError("cron", f"{str(error) or 'It never comes'}. {_EXAMPLE}")
        raise Invalid.listing("The schedule is not valid", [fault]) from None
