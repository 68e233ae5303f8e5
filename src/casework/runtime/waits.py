"""Steps that wait for a timer or for another agent's job."""

from typing import Any

from casework.ledger.changes import delegations
from casework.ledger.rows import NewJob, StepRow
from casework.model import limits
from casework.model.records import Source
from casework.model.status import Status
from casework.runtime.agent import Agent
from casework.runtime.names import Name
from casework.runtime.passes import Pass
from casework.runtime.supervisor import Wait


async def sleep(run: Pass, name: Name, step: StepRow | None, duration: int) -> None:
    if step is not None and step.status == Status.COMPLETED:
        return
    await run.check_open()
    with run.supervisor.busy():
        if step is None:
            step = run.new_step(name, "", status=Status.ACTIVE, attempts=1, wake_at=run.now() + duration)
        if run.now() >= (step.wake_at or 0):
            await run.save(step._replace(status=Status.COMPLETED, ended_at=run.now()))
            return
        if run.steps.get(name.key) is not step or step.status != Status.ACTIVE:
            await run.save(step._replace(status=Status.ACTIVE, ended_at=None))
    await run.supervisor.park(Wait(until=step.wake_at))


async def delegate(
    run: Pass, name: Name, digest: str, step: StepRow | None, agent: Agent | str, input: Any
) -> Any:
    if step is None or step.status in (Status.PENDING, Status.CANCELLED):
        await run.check_open()
        step = await _start(run, name, digest, step, agent, input)
    if step.status == Status.FAILED:
        run.raise_failure(step)
    if step.status != Status.COMPLETED:
        await run.supervisor.park(Wait(for_person=step.status == Status.AWAITING))
    with run.fatal():
        return run.roster.find(agent).job.result.load(f"The result of {name.title!r}", step.result or "null")


async def _start(
    run: Pass, name: Name, digest: str, step: StepRow | None, agent: Agent | str, input: Any
) -> StepRow:
    other, subject = run.roster.find(agent), f"The input of {name.title!r}"
    launch = run.mask.json(other.job.form.accept(subject, input))
    limits.check_size(subject, len(launch.encode()), limits.INPUT_BYTES, "Split the work into several jobs.")
    step = step or run.new_step(name, digest, activity="delegation")
    step = step._replace(status=Status.ACTIVE, attempts=step.attempts + 1, ended_at=None)
    new = NewJob(other.slug, name.title, launch, Source().model_dump_json(), f"agent {run.agent.slug}")
    with run.supervisor.busy():
        await run.gate.before(run.crossing(step, None, (input,)))
        run.steps[step.key] = step
        await run.write(delegations.delegate, step, new)
    return step
