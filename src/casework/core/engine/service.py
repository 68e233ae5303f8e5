"""Define our Restate endpoint and its main service, which has one virtual object for each job loop.

Restate makes sure that a job loop runs to its end, starts it again after a crash, and starts new ones when
timers run out. The journal holds only that the loop ran and when the next timer is, so agent code can change
freely.
"""

from collections.abc import Sequence
from datetime import timedelta

import restate
from restate.server_types import RestateAppT

from casework.core.engine.retry_policy import AS_LONG_AS_IT_TAKES, FOR_A_WHILE, PERSISTENT
from casework.core.model import ids
from casework.core.runtime.runner import Runner, job_loop_name

RestateService = restate.Service | restate.VirtualObject | restate.Workflow

SERVICE, HANDLER = "CaseworkShift", "work"

ONCE = "shift"
"""Every send has this idempotency key, so a job loop that is sent again while it lives is dropped."""


def job_loop_service_name(runner_id: str) -> str:
    """Return the name of a runner's own service."""
    return f"{SERVICE}_{runner_id}" if runner_id else SERVICE


def endpoint(runner: Runner, shared: Sequence[RestateService], identity_key: str) -> RestateAppT:
    return restate.app([_job_loop_service(runner), *shared], identity_keys=[identity_key])


def job_loop_endpoint(runner: Runner) -> RestateAppT:
    return restate.app([_job_loop_service(runner)])


def shared_endpoint(shared: Sequence[RestateService]) -> RestateAppT:
    return restate.app(shared)


def _job_loop_service(runner: Runner) -> restate.VirtualObject:
    job_loops = restate.VirtualObject(
        job_loop_service_name(runner.id),
        inactivity_timeout=AS_LONG_AS_IT_TAKES,
        abort_timeout=AS_LONG_AS_IT_TAKES,
        journal_retention=timedelta(0),
        idempotency_retention=timedelta(0),
        invocation_retry_policy=FOR_A_WHILE if runner.id else PERSISTENT,
    )

    async def run_job_loop(name: str) -> list[int]:
        due_at = await runner.work(name)
        return [] if due_at is None else [due_at, max(due_at - runner.ledger.clock.now(), 0)]

    @job_loops.handler(name=HANDLER)
    async def work(ctx: restate.ObjectContext) -> None:
        if timer := await ctx.run_typed("shift", run_job_loop, name=ctx.key()):
            due_at, delay = timer
            following = job_loop_name(ids.job_of(ctx.key()), due_at)
            ctx.generic_send(
                job_loops.name,
                HANDLER,
                b"",
                key=following,
                send_delay=timedelta(microseconds=delay),
                idempotency_key=ONCE,
            )

    return job_loops
