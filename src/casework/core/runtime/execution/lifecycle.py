"""Loads a pass's records, runs the agent's function, and records the outcome."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from casework.core.ledger.changes import endings
from casework.core.ledger.queries import replay, settings
from casework.core.ledger.rows import SettingRow
from casework.core.model.status import OPEN
from casework.core.runtime.execution import case_updates
from casework.core.runtime.execution.kept_passes import KeptPasses
from casework.core.runtime.execution.leased_writer import retry_while_storage_fails
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.supervisor import WaitReason
from casework.core.runtime.values import failures
from casework.core.runtime.values.codec import Stored
from casework.core.runtime.values.settings import Settings

PassFunction = Callable[[Pass], Awaitable[Stored]]


async def load_pass(run: Pass) -> None:
    """Read the agent's settings, and what the earlier passes of the case have recorded."""
    job, registry = run.claim.job, run.registry
    if (current := registry.agents.get(job.agent)) and current.version == job.version:
        run.agent = current
    else:
        run.agent = await retry_while_storage_fails(registry.recall, job.agent, job.version)
    run.settings_rows = await _read_settings(run)
    if run.agent.settings is not None:
        run.settings = Settings(run.agent.settings, run.settings_rows, run.vault)
    if run.claim.lease.epoch > 1:
        step_rows, call_rows = await run.read(replay.records_of, run.claim.lease.case_id)
        run.steps.update((row.key, row) for row in step_rows)
        run.calls.load(call_rows)
        case_updates.rewind(run)


async def _read_settings(run: Pass) -> list[SettingRow]:
    if run.agent.settings is None:
        return []
    return await run.read(settings.in_force, run.agent.slug, run.claim.job.mission_id)


async def run_pass(run: Pass, function: PassFunction, kept_passes: KeptPasses) -> None:
    """Run `function`, and record its result, its failure or what it waits for."""
    run.supervisor.start(partial(call_agent_code, run, function))
    await _finish(run, kept_passes)


async def resume_pass(run: Pass, kept_passes: KeptPasses) -> None:
    """Let a kept pass go on from its wait. If it cannot, hand the case back for a new pass at once."""
    if await _read_settings(run) == run.settings_rows and run.can_resume:
        run.supervisor.resume()
    else:
        run.leave(at_once=False)
    await _finish(run, kept_passes)


async def _finish(run: Pass, kept_passes: KeptPasses) -> None:
    """Wait until the code is at rest and record why. Then the pass is either kept or unwound."""
    try:
        waits = await run.supervisor.come_to_rest()
        next_timer = run.calls.suspend() if run.ending is None and not run.is_lost else None
        if not (is_kept := kept_passes.wants(run, waits)):
            run.unwind()
        if not run.is_lost:
            await _record_outcome(run, waits, next_timer)
    except BaseException:
        run.unwind()
        raise
    if is_kept and run.can_resume:
        kept_passes.keep(run)
    elif is_kept:
        run.unwind()


def _has_open_steps(run: Pass) -> bool:
    return any(step.status in OPEN for step in run.steps.values())


async def _record_outcome(run: Pass, waits: list[WaitReason], next_timer: int | None) -> None:
    run.on_ending()
    if isinstance(result := run.ending, Stored):
        if result.warning:
            run.warn(result.warning)
        await run.write(
            endings.complete, result.json, result.exact, _has_open_steps(run), run.claim.job.round
        )
    elif isinstance(error := run.ending, BaseException):
        failure = failures.describe(error, run.mask)
        failure.steps = run.failure_tracker.steps_behind(error)
        to_forget = run.failure_tracker.calls_behind(error) if run.calls.has_rows else None
        await run.write(endings.fail, failure, _has_open_steps(run), to_forget)
    elif run.is_leaving:
        await run.write(endings.wait, False, run.now())
    else:
        run.goes_on()
        times = run.alarm(), next_timer, *(wait.until for wait in waits)
        until = min((it for it in times if it is not None), default=None)
        await run.write(endings.wait, any(wait.for_person for wait in waits), until)


async def call_agent_code(run: Pass, function: PassFunction) -> None:
    if run.supervisor.closed:
        return
    task, loop = asyncio.current_task(), asyncio.get_running_loop()
    run.calls.watch_timers()
    try:
        run.end(await function(run))
    except BaseException as error:  # This includes `sys.exit()`, which must not end the runner.
        if isinstance(error, GeneratorExit) and asyncio.current_task(loop) is not task:
            raise  # The garbage collector is closing the coroutine.
        run.end(error)
