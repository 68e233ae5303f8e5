"""Define our Restate endpoint and its main service, which has one virtual object for each slice of a job.

Restate runs one invocation of an object at a time, tries it again on another runner after a crash, and starts
a new one when a timer runs out. The journal holds only that the job loop ran and when the next timer is, so
agent code can change freely.
"""

from collections.abc import Sequence
from datetime import timedelta

import restate
from restate.server_types import RestateAppT

from casework.core.engine.retry_policy import AS_LONG_AS_IT_TAKES, PERSISTENT
from casework.core.model import ids
from casework.core.runtime.runner import Runner

RestateService = restate.Service | restate.VirtualObject | restate.Workflow

SERVICE, HANDLER = "CaseworkShift", "work"


def job_loop_service_name(pool_id: str) -> str:
    """Return the name of the service at one address, which Restate calls for the runners behind it."""
    return f"{SERVICE}_{pool_id}"


def timer_key(due_at: int) -> str:
    """Return the idempotency key of a timer, which makes all the sends for it count as one."""
    return f"timer-{due_at}"


def endpoint(runner: Runner, shared: Sequence[RestateService], identity_key: str) -> RestateAppT:
    return restate.app([_job_loop_service(runner, SERVICE), *shared], identity_keys=[identity_key])


def job_loop_endpoint(runner: Runner, pool_id: str) -> RestateAppT:
    return restate.app([_job_loop_service(runner, job_loop_service_name(pool_id))])


def shared_endpoint(shared: Sequence[RestateService]) -> RestateAppT:
    return restate.app(shared)


def _job_loop_service(runner: Runner, name: str) -> restate.VirtualObject:
    job_loops = restate.VirtualObject(
        name,
        inactivity_timeout=AS_LONG_AS_IT_TAKES,
        abort_timeout=AS_LONG_AS_IT_TAKES,
        journal_retention=timedelta(0),
        idempotency_retention=timedelta(0),
        invocation_retry_policy=PERSISTENT,
    )

    async def run_job_loop(name: str) -> list[int]:
        due_at = await runner.work(name)
        return [] if due_at is None else [due_at, max(due_at - runner.ledger.clock.now(), 0)]

    @job_loops.handler(name=HANDLER)
    async def work(ctx: restate.ObjectContext) -> None:
        if timer := await ctx.run_typed("shift", run_job_loop, name=ctx.key()):
            due_at, delay = timer
            ctx.generic_send(
                job_loops.name,
                HANDLER,
                b"",
                key=f"{ids.job_of(ctx.key())}:0",
                send_delay=timedelta(microseconds=delay),
                idempotency_key=timer_key(due_at),
            )

    return job_loops
