"""Our Restate endpoint, and its main service: one virtual object for each shift.

Restate sees to it that a shift is run to its end, again after a crash, and that timers start new ones.
The journal holds only "the shift ran, and this is the next timer", so agent code can change freely.
"""

from datetime import timedelta

import restate
from restate.server_types import RestateAppT

from casework.engine import test_runs
from casework.model import ids
from casework.runtime.runner import Runner, shift_name
from casework.workflows.library import Library

SERVICE, HANDLER = "CaseworkShift", "work"

ONCE = "shift"
"""Every send has this idempotency key, so a shift that is sent again while it lives is dropped."""

_AS_LONG_AS_IT_TAKES = timedelta(days=365)


def endpoint(runner: Runner, library: Library, identity_key: str) -> RestateAppT:
    shifts = restate.VirtualObject(
        SERVICE,
        inactivity_timeout=_AS_LONG_AS_IT_TAKES,
        abort_timeout=_AS_LONG_AS_IT_TAKES,
        journal_retention=timedelta(0),
        idempotency_retention=timedelta(0),
        invocation_retry_policy=restate.InvocationRetryPolicy(
            initial_interval=timedelta(milliseconds=50),
            max_interval=timedelta(seconds=1),
            # If it does give up, the sweep sends the shift again. A paused one would block that.
            max_attempts=100_000,
            on_max_attempts="kill",
        ),
    )

    async def run_shift(name: str) -> list[int]:
        due_at = await runner.work(name)
        return [] if due_at is None else [due_at, max(due_at - runner.ledger.clock.now(), 0)]

    @shifts.handler(name=HANDLER)
    async def work(ctx: restate.ObjectContext) -> None:
        if timer := await ctx.run_typed("shift", run_shift, name=ctx.key()):
            due_at, delay = timer
            following = shift_name(ids.job_of(ctx.key()), due_at)
            ctx.generic_send(
                SERVICE,
                HANDLER,
                b"",
                key=following,
                send_delay=timedelta(microseconds=delay),
                idempotency_key=ONCE,
            )

    return restate.app([shifts, test_runs.service(library)], identity_keys=[identity_key])
