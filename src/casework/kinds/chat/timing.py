"""The time of a turn and of its workers."""

from collections.abc import Iterable

from casework.core.model.clock import SECOND
from casework.core.model.errors import CaseworkError
from casework.core.model.status import OPEN, Status
from casework.core.runtime.execution.delegation import EFFECT as DELEGATE
from casework.core.runtime.execution.passes import Pass
from casework.kinds.chat.models import ASK_USER
from casework.kinds.chat.store import queries

_MOST_KEPT_BACK = 90 * SECOND


class TimedOut(CaseworkError):
    """A turn's or a worker's time is up."""


async def end_of_turn(run: Pass, seconds: float) -> int:
    """Return when a turn's time is up.

    Its clock starts with its first step, and stands still while it waits for a person or a workflow.
    """
    now, steps = run.now(), run.steps.values()
    began = min((step.started_at or now for step in steps), default=now)
    waits = [(it.started_at or now, it.ended_at) for it in steps if it.effect in (ASK_USER, DELEGATE)]
    waits += await run.read(queries.times_asked, run.claim.lease.case_id) if steps else []
    return began + round(seconds * SECOND) + _covered((since, until or now) for since, until in waits)


def is_standing(run: Pass) -> bool:
    return any(
        step.status == Status.AWAITING or (step.effect == DELEGATE and step.status in OPEN)
        for step in run.steps.values()
    )


def kept_back(seconds: float) -> int:
    """Return how much of a turn's time its workers leave for the agent's reply."""
    return min(round(seconds * SECOND / 4), _MOST_KEPT_BACK)


def _covered(spans: Iterable[tuple[int, int]]) -> int:
    total = reached = 0
    for since, until in sorted(spans):
        total, reached = total + max(until - max(since, reached), 0), max(reached, until)
    return total
