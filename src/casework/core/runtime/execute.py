"""Run one pass of a claimed case, by calling its job, case or action function."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from functools import partial

from casework.core.ledger.changes.claims import count_crash_ahead
from casework.core.ledger.changes.owners import CRASHES_BEFORE_QUARANTINE
from casework.core.ledger.queries import jobs, replay
from casework.core.model import ids, limits
from casework.core.model.errors import RunnerCrashed, UnreadableFile
from casework.core.model.records import is_trigger
from casework.core.model.status import Status
from casework.core.runtime.api.case import Case
from casework.core.runtime.api.job import Job
from casework.core.runtime.execution.batches import Batches
from casework.core.runtime.execution.items import subject_of
from casework.core.runtime.execution.kept_passes import KeptPasses
from casework.core.runtime.execution.lifecycle import PassFunction, load_pass, resume_pass, run_pass
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.undo import undo_case
from casework.core.runtime.project.screens import ACTION_PREFIX
from casework.core.runtime.project.triggers import UNREADABLE_MAIL
from casework.core.runtime.values.codec import Stored

_QUARANTINE_SECONDS = 60
"""A case in quarantine may keep the others there waiting for this long."""


async def execute_pass(run: Pass, quarantine_lock: asyncio.Lock, kept_passes: KeptPasses) -> None:
    """Run a pass. `quarantine_lock` lets only one of the cases that keep crashing run at a time."""
    if run.was_kept:
        await resume_pass(run, kept_passes)
        return
    await load_pass(run)
    function: PassFunction = _run_job if ids.is_root(run.claim.lease.case_id) else run_case
    if run.claim.function.startswith(ACTION_PREFIX):
        function = _run_action
    if run.claim.is_undoing:
        function = partial(undo_case, function)
    if run.claim.crashes < CRASHES_BEFORE_QUARANTINE:
        await run_pass(run, function, kept_passes)
    elif run.claim.crashes < limits.CRASHES:
        async with _in_quarantine(run, quarantine_lock):
            await run_pass(run, function, kept_passes)
    else:
        can_go_on = await _fail_steps_in_flight(run) or run.claim.is_undoing
        await run_pass(run, function if can_go_on else _give_up, kept_passes)


async def _run_job(run: Pass) -> Stored:
    if is_trigger(run.claim.job.started_by):
        return Stored("null", None)  # Its trigger adds the cases, and a job's function ends only after those.
    entry, batches = run.agent.job, Batches(run)
    if run.agent.settings is not None and not (run.claim.step_count or run.claim.job.batch_count):
        _ = run.settings.filled  # A job that was scheduled or delegated has not been checked lately.
    stored = run.claim.input or await run.read(jobs.launch_input, run.claim.job.id)
    await batches.load()
    result = await entry.call(Job(run, batches), entry.form.load("The job's input", stored))
    return entry.result.store(f"The result of {entry.name}", result, run.mask)


async def run_case(run: Pass) -> Stored:
    if run.claim.function == UNREADABLE_MAIL:
        raise UnreadableFile(json.loads(run.claim.input)["reason"])
    entry = run.agent.case(run.claim.function)
    result = await entry.call(
        Case(run), entry.item.load("The case's item", run.claim.input, run.claim.exact_input)
    )
    return entry.result.store(f"The result of {entry.name}", result, run.mask)


async def _run_action(run: Pass) -> Stored:
    agent, request = run.agent, json.loads(run.claim.input)
    action = agent.find("action", run.claim.function.removeprefix(ACTION_PREFIX), agent.actions)
    if request["case_id"] is None:
        subject = agent.job.form.load("The job's input", await run.read(jobs.launch_input, run.claim.job.id))
    else:
        subject = subject_of(agent, await run.read(replay.outcome_of, request["case_id"]))
    result = await action.function(Case(run), *action.arguments(subject, json.dumps(request["values"])))
    return action.result.store(f"The result of {action.name}", result, run.mask)


@contextlib.asynccontextmanager
async def _in_quarantine(run: Pass, quarantine_lock: asyncio.Lock) -> AsyncIterator[None]:
    """Run apart from the other such cases until the first progress, so a crash counts against one case."""

    async def release() -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(run.progressed.wait(), _QUARANTINE_SECONDS)

    await quarantine_lock.acquire()
    trial = asyncio.create_task(release())
    trial.add_done_callback(lambda _: quarantine_lock.release())
    try:
        await run.write(count_crash_ahead)
        yield
    finally:
        trial.cancel()


async def _fail_steps_in_flight(run: Pass) -> bool:
    in_flight = [s for s in run.steps.values() if s.status == Status.ACTIVE and s.key.startswith("step")]
    for step in in_flight:
        error = run.error_of(_crashed(f"the step {step.title!r}"))
        await run.save(step._replace(status=Status.FAILED, error=error, ended_at=run.now()))
    return bool(in_flight)


async def _give_up(run: Pass) -> Stored:
    raise _crashed(f"the code of {run.claim.title!r} outside its steps")


def _crashed(culprit: str) -> RunnerCrashed:
    return RunnerCrashed(
        f"The runner died {limits.CRASHES} times in a row while it ran {culprit}. "
        "Look for an exit, a crash in a native library or too much memory, then retry the job."
    )
